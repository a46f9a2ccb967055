import pytest

from roost.settings.front_matter import split


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("Use when: tests fail", "Use when: tests fail"),
        ('"Fast" mode', '"Fast" mode'),
        ("<f> [n: 1|2]", "<f> [n: 1|2]"),
        ("One line\n  and: another", "One line and: another"),
        ('"quoted: text"', "quoted: text"),
        (">\n  folded\n  text", "folded text"),
        ("[Read, Grep]", ["Read", "Grep"]),
        ("\n- Read\n- Bash(git log:*)", ["Read", "Bash(git log:*)"]),
        ("\n\t- Read", ["Read"]),
        ("false # for now", False),
        ("修复测试: 先读", "修复测试: 先读"),
    ],
)
def test_one_field_never_costs_another(written, value):
    fields, body = split(f"---\nfield: {written}\nuser-invocable: false\n---\nBody\n")
    assert (fields, body) == ({"field": value, "user-invocable": False}, "Body\n")


def test_a_file_saved_on_windows_reads_the_same():
    assert split("\ufeff---\r\nname: a\r\n--- \r\nBody\r\n") == ({"name": "a"}, "Body\n")


def test_text_without_front_matter_is_all_body():
    assert split("Title\n---\nname: a\n---\n") == ({}, "Title\n---\nname: a\n---\n")
