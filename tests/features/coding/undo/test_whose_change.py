"""A change made while none of the turn's calls runs is never the turn's."""

import asyncio
import os
import signal
import time
from contextlib import closing

import psutil
import pytest

from roost.features.coding.undo import tracker
from tests.features.coding.undo.trees import texts
from tests.frontends.test_mcp_server import connected
from tests.support.endpoint import call, say
from tests.support.user import until


def meanwhile(work, reply):
    """The user works while the model thinks."""
    return lambda request: (work(), reply)[1]


@pytest.mark.parametrize("command", ["/undo", "/rewind"])
async def test_the_users_work_between_calls_stays(user, session, endpoint, command):
    for name in ("edited", "removed"):
        user.write(name, "old")
    endpoint.play(
        call("bash", command="mkdir new; touch one"),
        meanwhile(lambda: user.write("edited", "mine"), call("bash", command="touch new/two")),
        meanwhile(lambda: user.write("made", "mine"), call("write_file", path="new/three", content="3")),
        meanwhile((user.work / "removed").unlink, say("ok")),
    )
    await session.send()
    await session.command(command)
    assert texts(user.work) == {"edited": "mine", "made": "mine"}
    assert not (user.work / "new").exists()


async def test_an_edit_between_two_of_the_turns_is_where_undo_stops(user, session, endpoint):
    endpoint.play(
        call("write_file", path="a", content="1\n"),
        call("write_file", path="b", content="1\n"),
        meanwhile(lambda: user.write("a", "mine\n"), call("bash", command="echo 2 >> a")),
        meanwhile(lambda: user.write("b", "mine\n"), say("ok")),
    )
    await session.send()
    said = (await session.command("/undo")).text
    assert "an edit made during the turn" in said and "conflict b" in said
    assert texts(user.work) == {"a": "mine\n", "b": "mine\n"}


async def test_a_background_job_counts_until_it_ends(user, session, endpoint):
    def after_the_job():
        user.write(user.root / "go")
        until((user.work / "built").exists)
        until(lambda: not running(user))
        user.write("made", "mine")

    job = "until [ -e ../go ]; do sleep 0.05; done; touch built"
    endpoint.play(call("bash", command=job, background=True), meanwhile(after_the_job, say("ok")))
    await session.send()
    await session.command("/undo")
    assert texts(user.work) == {"made": "mine"}


def running(user):
    with closing(tracker.Checkpoints(user.home)) as store, store.hold():
        return store.turns("state = 'open' AND tree")


async def test_what_a_hook_does_to_the_written_file_goes_with_it(user, open_session, endpoint):
    hook = user.write(user.root / "format.sh", "#!/bin/sh\necho formatted > a\n", 0o755)
    user.configure(hooks={"PostToolUse": [{"matcher": "write_file", "command": str(hook)}]})
    session = await open_session()
    endpoint.play(call("write_file", path="a", content="raw"), say("ok"))
    await session.send()
    assert texts(user.work) == {"a": "formatted\n"}
    await session.command("/undo")
    assert texts(user.work) == {}


def killed_turn(user, endpoint):
    for name in ("gone", "edited", "sub/removed"):
        user.write(name, "old")
    endpoint.play(call("bash", command="rm gone; echo 1 > theirs; sleep 20"))
    process = user.spawn("run", "--yes", "go")
    until(lambda: texts(user.work).get("theirs"))
    return process


def test_the_users_work_after_a_crash_stays(user, endpoint):
    process = killed_turn(user, endpoint)
    process.kill()
    until(lambda: not list(user.home.glob("checkpoints/*.pulse")))
    user.write("edited", "mine")
    user.write("made", "mine")
    (user.work / "sub/removed").unlink()
    assert user.json("undo")["crashed"]
    assert texts(user.work) == {"gone": "old", "edited": "mine", "made": "mine"}


def test_what_a_command_writes_as_a_crash_ends_it_is_named_and_can_be_forced_back(user, endpoint):
    user.write("report", "old")
    last_words = "trap 'sleep 0.05; echo stopped >> report; exit' TERM"
    endpoint.play(call("bash", command=f"{last_words}; echo half > report; echo 1 > theirs; sleep 20 & wait"))
    process = user.spawn("run", "--yes", "go")
    until(lambda: texts(user.work).get("theirs"))
    process.kill()
    until(lambda: "stopped" in texts(user.work)["report"] and not list(user.home.glob("checkpoints/*.pulse")))
    assert "report: perhaps changed after the crash" in user.run("undo", code=1).stdout
    assert texts(user.work) == {"report": "half\nstopped\n"}
    user.run("undo", "--force")
    assert texts(user.work) == {"report": "old"}


def test_after_a_power_cut_a_removal_is_not_guessed_at(user, endpoint, monkeypatch):
    process = killed_turn(user, endpoint)
    (pulse,) = user.home.glob("checkpoints/*.pulse")
    until(lambda: pulse.stat().st_mtime_ns > (user.work / "theirs").stat().st_ctime_ns)
    os.kill(process.pid, signal.SIGSTOP)
    for each in (*psutil.Process(process.pid).children(recursive=True), process):
        each.kill()
    process.wait()
    time.sleep(0.05)  # a file's time moves in ticks
    user.write("edited", "mine")
    (user.work / "sub/removed").unlink()
    monkeypatch.setattr(tracker, "_PROMPT_NS", 0)
    with closing(tracker.Tracker(user.home)) as tracking:
        tracking.close_dead()
    assert "sub/removed: perhaps changed after the crash" in user.run("undo", code=1).stdout
    assert texts(user.work) == {"gone": "old", "edited": "mine"}


async def test_calls_to_the_mcp_server_are_undone_one_by_one(user):
    user.configure(permissions={"mode": "bypassPermissions", "sandbox": "never"})
    user.write("kept", "old")
    async with connected(user) as client:
        await client.call_tool("write_file", {"path": "a", "content": "1"})
        user.write("made", "mine")
        await client.call_tool("bash", {"command": "rm kept"})
        await asyncio.to_thread(user.run, "undo")
        assert texts(user.work) == {"kept": "old", "a": "1", "made": "mine"}
    user.run("undo")
    assert texts(user.work) == {"kept": "old", "made": "mine"}
    assert user.json("sessions")[0]["turns"] == 2
