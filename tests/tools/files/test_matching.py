import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from roost.protocol.errors import ToolError
from roost.tools.files.diff import unified_diff
from roost.tools.files.matching import replace


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"),
        ("a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"),
        ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
        ("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nd", "a\r\nB\nc\r\nd\n"),
        ("a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"),
        ("a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"),
        ("a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"),
        ("caf\udce9 = 1\n", "caf\ufffd = 1", "caf\ufffd = 2", "caf\udce9 = 2\n"),
        ("say(“hi”, 1)\n", 'say("hi", 1)', 'say("hi", 2)', "say(“hi”, 2)\n"),
        ("x = 'a'\n", "x = ‘a’", "x = ‘b’", "x = 'b'\n"),
        ("\treturn 1\n", "    return 1", "    if b:\n        return 2", "\tif b:\n\t\treturn 2\n"),
        ("    go()\n", "\tgo()", "\tif b:\n\t\tgo()", "    if b:\n        go()\n"),
        ("    if a:\n        b\n", "if a:\n    b", "if a:\n    b\nc", "    if a:\n        b\n    c\n"),
        ("if a:\n    b\n", "if a:\n  b", "if a:\n  if c:\n    b", "if a:\n    if c:\n        b\n"),
        ("a  =  1  \nb\n", "a = 1\nb", "a = 2\nb", "a  =  2  \nb\n"),
        ("a\nb", "b\n", "c\n", "a\nc"),
        ("a\n\tb\nc\n", "    b\n", "", "a\nc\n"),
        ("a\n\tb", "    b\n", "", "a\n"),
        ("", "", "first", "first"),
    ],
)
def test_only_the_difference_is_applied(before, old, new, after):
    assert replace(before, old, new, False)[0] == after


def test_a_forgiven_slip_is_reported():
    assert "ignoring whitespace" in replace("\tx\n", "  x", "  y", False)[1]
    assert "ignoring" not in replace("\tx\n", "x", "y", False)[1]


def test_replace_all_follows_each_lines_ending():
    assert replace("x\r\nx\n", "x", "y\nz", True) == ("y\r\nz\r\ny\nz\n", "changed 2 places, from line 1.")


@pytest.mark.parametrize(
    ("text", "old", "everywhere", "message"),
    [
        ("x\ny\nx\n", "x", False, r"2 places \(line 1, 3\)"),
        ("aaa", "aa", False, "2 places"),
        ("\tx\n\t\tx\n", "  x", True, "2 places"),
        ("a\n\treturn total\n", "return totals", False, "2\t→return total"),
        ("abc\n", "zzz", False, "Nothing in it is similar"),
        ("abc\n", "1\tabc", False, "line numbers"),
        ("abc\n", "", False, "empty"),
        ("new\n", "new", False, "the same"),
    ],
)
def test_a_refusal_says_what_to_do(text, old, everywhere, message):
    with pytest.raises(ToolError, match=message):
        replace(text, old, "new", everywhere)


def test_undecodable_bytes_are_never_written_as_replacement_characters():
    with pytest.raises(ToolError, match="not UTF-8"):
        replace("caf\udce9\n", "caf\ufffd", "caf\ufffd\ncaf\ufffd", False)


PIECES = ["a", "b", " ", "\t", "\n", "\r\n", "é", "\udce9", "“", '"', "\x0c", "\u2028"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def as_read(text):
    return text.replace("\r\n", "\n").replace("\udce9", "\ufffd")


@seeded
@given(texts, texts, texts, texts)
def test_every_other_byte_survives(head, left, right, tail):
    old, new = (as_read(f"<{left}.{word}.{right}>") for word in ("OLD", "NEW"))
    before = f"{head}<{left}.OLD.{right}>{tail}"
    assert replace(before, old, new, False)[0] == before.replace("OLD", "NEW")


@seeded
@given(texts, texts, texts)
def test_an_exact_match_reads_as_a_plain_replacement(head, old, new):
    old, new = (text.replace("\r", "").replace("\udce9", "") for text in (f"<{old}>", new))
    assume(old != new)
    before = head + old.replace("\n", "\r\n")
    after = replace(before, old, new, False)[0]
    assert after.startswith(head)
    assert as_read(after) == as_read(head) + new


def test_the_diff_numbers_lines_from_the_top_of_the_file():
    before = "".join(f"{number}\n" for number in range(1, 101))
    diff = unified_diff("f", before, before.replace("50\n", "x\n"))
    assert diff == "--- a/f\n+++ b/f\n@@ -47,7 +47,7 @@\n 47\n 48\n 49\n-50\n+x\n 51\n 52\n 53\n"


def test_a_huge_diff_says_that_it_is_cut():
    assert "5,000 new lines" in unified_diff("f", "", "x\n" * 5000)
