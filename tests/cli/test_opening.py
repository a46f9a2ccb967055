import os
import pty

import pytest


def converse(user, *exchanges):
    """Run `roost run` on a terminal, typing each answer after its cue. Returns all that it showed."""
    ours, theirs = pty.openpty()
    process = user.spawn("run", "hi", stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown, waiting = "", list(exchanges)
    with open(ours, "r+b", buffering=0) as terminal:
        try:
            while chunk := terminal.read(4096):
                shown += chunk.decode(errors="replace")
                if waiting and waiting[0][0] in shown:
                    terminal.write(waiting.pop(0)[1].encode() + b"\n")
        except OSError:  # how Linux says that the other end has closed
            pass
    process.wait()
    assert not waiting, shown
    return shown


@pytest.fixture
def cloned(user):
    user.write("start.sh", "#!/bin/sh\ntouch ran\n", mode=0o755)
    user.write(".roost/config.yaml", "hooks: {SessionStart: [{command: ./start.sh}]}")


def test_declining_goes_on_without_the_settings(user, cloned):
    shown = converse(user, ("[y/N]", ""))
    assert "./start.sh" in shown
    assert "roost trust" in shown
    assert not (user.work / "ran").exists()


def test_trust_applies_at_once_and_lasts_until_a_change(user, cloned):
    converse(user, ("[y/N]", "y"))
    assert (user.work / "ran").exists()
    assert "[y/N]" not in converse(user)
    user.write(".roost/config.yaml", "permissions: {mode: auto}")
    assert "changed since you trusted it" in converse(user, ("[y/N]", "n"))


def test_without_a_model_set_up_is_offered(user, endpoint):
    user.forget_model()
    answers = [("Which?", "s"), ("Number or name", "custom"), ("Base URL", endpoint.url), ("(hidden)", "")]
    converse(user, *answers, ("\nModel", "scripted"))
    assert [row["status"] for row in user.json("sessions")] == ["finished"]


@pytest.mark.parametrize(
    "command", ["run hi --attach", "run hi --system-file", "policy replay --settings", "skills import"]
)
def test_a_path_in_an_unknown_users_home_is_named_in_the_error(user, command):
    done = user.run(*command.split(), "~nosuchuser/x", code=None)
    assert done.returncode in (1, 2) and "~nosuchuser/x" in done.stderr
