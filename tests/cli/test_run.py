"""Slash commands as the prompt of `roost run`."""

import pytest

from tests.support.endpoint import call, say
from tests.support.website import website


def test_research_prints_its_report(user, endpoint, monkeypatch):
    def step(request):
        if not request.tools:
            return say("They sleep aloft [1].")
        return say("Notes") if request.results else call("web_fetch", url=site.url("/read", "127.0.0.1"))

    with website(monkeypatch) as site:
        site.page("/read", "Swifts sleep aloft.", "text/plain")
        user.configure(
            web={"searxng_url": site.url("", "127.0.0.1")}, permissions={"network_allowlist": ["127.0.0.1"]}
        )
        endpoint.play(step)
        report = user.run("run", "/research quick swifts").stdout
        assert report.startswith("They sleep aloft [1].")
        assert f"<{site.url('/read', '127.0.0.1')}>" in report


def test_an_own_command_gets_piped_input_and_attachments(user, endpoint):
    user.write(".roost/commands/judge.md", "Judge this: $ARGUMENTS")
    user.write("notes.txt", "attached words")
    user.run("/judge kindly", "--attach", "notes.txt", stdin="a diff")
    assert "Judge this: kindly\\n\\na diff" in endpoint.last.text
    assert "attached words" in endpoint.last.text


@pytest.mark.parametrize(
    ("prompt", "piped", "remark"),
    [
        ("/etc/hosts is wrong", "", False),
        ("/tmp is full", "", False),
        ("/reserch owls", "", True),
        ("!touch made", "", False),
        ("-", "/plan a party", False),
    ],
)
def test_anything_else_reaches_the_model_as_it_is(user, endpoint, prompt, piped, remark):
    done = user.run("run", prompt, stdin=piped)
    assert endpoint.last.messages[-1]["content"].endswith(piped or prompt)
    assert ("There is no command" in done.stderr) == remark
    assert not (user.work / "made").exists()


@pytest.mark.parametrize(("prompt", "way"), [("/shell touch made", "roost chat"), ("/undo", "roost undo")])
def test_a_command_that_starts_no_turn_is_refused(user, endpoint, prompt, way):
    last = user.events("run", prompt, code=2)[-1]
    assert (last["type"], way in last["data"]["error"]) == ("turn.finished", True)
    assert (endpoint.requests, user.json("sessions"), list(user.work.iterdir())) == ([], [], [])


def test_a_command_that_answers_by_itself_ends_like_a_turn(user, endpoint):
    for flags in ([], ["--quiet"]):
        assert user.run("run", "/plan", *flags).stdout.count("Plan mode") == 1
    last = user.events("run", "/plan")[-1]
    assert (last["type"], last["data"]["text"][:9], endpoint.requests) == ("turn.finished", "Plan mode", [])
