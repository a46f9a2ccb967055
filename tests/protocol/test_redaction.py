import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost.protocol.redaction import HIDDEN, Redactor


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer hunter2",
        "Authorization: Basic hunter2",
        "export DB_PASSWORD='one hunter2'",
        '{"api_key": "hunter2"}',
        r'"{\"secret\":\"hunter2\"}"',
        "token = hunter2",
        "login --password hunter2",
        "Cookie: a=1; b=hunter2",
        "postgres://me:hunter2@localhost/db",
        "İİİİİİİİİİ sk-hunter2hunter2",
        r"line\nghp_hunter2hunter2",
        "AKIAhunter2AAAAAAAAA",
        "eyJhbGciOiJIUzI1NiJ9.hunter2.hunter2",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_patterns(text):
    hidden = Redactor().text(text)
    assert HIDDEN in hidden
    assert "hunter2" not in hidden


@pytest.mark.parametrize("text", ["task-management.md", "if key == 3:", 'KEY="$OTHER"', "max_tokens: 5", ""])
def test_ordinary_text_stays(text):
    assert Redactor().text(text) == text


def test_fields_are_hidden_by_name_and_counts_stay():
    value = {"a": [{"X-Api-Key": "x", "refresh_token": ["y"], "input_tokens": 3}]}
    assert Redactor().json(value) == {
        "a": [{"X-Api-Key": HIDDEN, "refresh_token": HIDDEN, "input_tokens": 3}]
    }


@given(st.integers(0, 60), st.sampled_from(["Z" * 12, "sk-" + "Z" * 30, "http://me:ZZZZZZZZ@host"]))
def test_a_cut_leaves_no_part_of_a_secret(offset, secret):
    cut = Redactor(["Z" * 12], limit=40).text(" " * offset + secret + " tail" * 20)
    assert "Z" not in cut
    assert cut.endswith("more characters]")
