import pytest

from roost.features.coaching.intent import intent_of
from roost.features.coaching.merging import restore_lost_lines
from roost.features.coaching.plugin import is_small


@pytest.mark.parametrize(
    ("intent", "text"),
    [
        ("question", "Why does test_a.py fail?"),
        ("question", 'Which file says "please remove this line"?'),
        ("question", "Find Dana's address in contacts.json."),
        ("edit", "Could you bump the port in config.ini?"),
        ("edit", "Delete the second line of notes.txt"),
        ("edit", "Copy the port from a.yaml to b.yaml"),
        ("edit", "The header says 2024, it should say 2025"),
        ("edit", "main.py crashes, sort that out"),
        ("command", "Remove old.txt"),
        ("command", "Get rid of the empty folders"),
        ("command", "How many lines does data.csv have?"),
        (None, "Remember that I like tea"),
        (None, "Read https://example.org and summarise it"),
        (None, "Do these.\n<checklist>\nRemove old.txt\n</checklist>"),
        (None, "Was steht in der Datei"),
        (None, "Fix this: " + "x" * 2000),
    ],
)
def test_a_request_is_read_by_its_wording(intent, text):
    assert intent_of(text) == intent


@pytest.mark.parametrize(
    ("model", "small"),
    [
        ("local/SmolLM2-1.7B-Instruct", True),
        ("local/smollm2-360m-q8_0", True),
        ("local/Qwen3-4B-Instruct-2507-Q4_K_M", False),
        ("local/Qwen3-30B-A3B", False),
        ("local/mine", False),
        ("custom/tiny-1b", False),
    ],
)
def test_only_a_small_local_model_is_coached_unasked(model, small):
    assert is_small(model) is small


@pytest.mark.parametrize(
    ("text", "before", "drafted", "merged"),
    [
        ("Set a to 5", "a = 1\nb = 2\nc = 3", "a = 5", "a = 5\nb = 2\nc = 3"),
        ("Remove old", "def old():\n    x\n\ndef kept():\n    y", "", "def kept():\n    y"),
        ("Delete the last line", "one\ntwo\nthree", "one\ntwo", "one\ntwo"),
        ("Simplify", "def f():\n  if a:\n    return 1\n  return 0", "def f():\n  x", "def f():\n  x"),
        ("Set b to 3", "b = 2\na = 1", "b = 3\na = 1\nb = 2", "b = 3\na = 1"),
    ],
)
def test_lines_are_lost_only_for_a_reason(text, before, drafted, merged):
    assert restore_lost_lines(before, drafted, text).strip() == merged
