import pytest

from benchmarks.prefix import MODELS, repeated, requests_of


@pytest.mark.parametrize("model", ["openai-chat", "openai-responses, GPT", "anthropic, Claude"])
def test_each_request_of_a_long_session_begins_with_the_last(tmp_path, model):
    share, breaks = repeated(requests_of(MODELS[model], tmp_path.resolve(), lines=2))
    assert breaks == []
    assert share >= 0.95


def test_a_changed_start_counts_as_a_break():
    assert repeated(["ab", "abcd", "aXcd"]) == (0.3, [3])
