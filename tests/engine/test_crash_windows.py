"""A process that dies between two writes. The crash campaign finds such windows; these pin the known ones."""

import asyncio
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from roost.protocol.errors import StorageError
from roost.store import inbox
from roost.store.log import Log
from roost.store.runs import RunFinished, RunRequest, RunStarted
from tests.support.endpoint import call, say
from tests.support.host import eventually, open_host

DEPLOY = call("bash", command="echo once >> effects")
KILLED_BEFORE_RENAME = """
import os, sys
from roost.cli.main import main
sys.addaudithook(lambda event, args: event == "os.rename" and "new.txt" in str(args[1]) and os._exit(9))
main()
"""


async def ask(host, user):
    run = host.submit(RunRequest(prompt="go", cwd=str(user.work)))
    (waiting,) = await eventually(host.store.mailbox.unanswered)
    return run, waiting


async def die_after_the_answer(user, decision):
    """Leaves the home as a kill does, just after the answer was logged."""
    with closing(sqlite3.connect(":memory:")) as moment:
        async with open_host(user) as host:

            def keep(event):
                if event.type == "approval.resolved":
                    with closing(sqlite3.connect(user.home / "roost.db")) as database:
                        database.backup(moment)

            host.listeners.append(keep)
            run, waiting = await ask(host, user)
            inbox.answer(host.store, waiting, decision, "as I said")
            await host.wait(run.id)
        with closing(sqlite3.connect(user.home / "roost.db")) as database:
            moment.backup(database)
    (user.work / "effects").unlink(missing_ok=True)
    return run


@pytest.mark.parametrize(("decision", "status"), [("allow", "unverified"), ("deny", "blocked")])
async def test_a_logged_answer_is_not_asked_for_again(user, endpoint, decision, status):
    endpoint.play(DEPLOY, say("done"))
    run = await die_after_the_answer(user, decision)
    async with open_host(user) as host:
        assert (await asyncio.wait_for(host.wait(run.id), 30)).status == status
        assert [event.type for event in host.store.log.read(run.session_id)].count("approval.requested") == 1
    assert "as I said" in endpoint.last.text
    assert (user.work / "effects").exists() == (decision == "allow")


async def test_a_logged_answer_does_not_cover_the_same_call_made_again(user, endpoint):
    endpoint.play(DEPLOY, say("done"), DEPLOY)
    await die_after_the_answer(user, "allow")
    async with open_host(user) as host:
        await eventually(host.store.mailbox.unanswered)
    assert (user.work / "effects").read_text() == "once\n"


async def test_a_logged_answer_does_not_cover_a_file_that_has_changed_since(user, endpoint):
    endpoint.play(call("write_file", path="new.txt", content="new\n"), say("done"))
    await die_after_the_answer(user, "allow")
    user.write("new.txt", "the user's own\n")
    async with open_host(user) as host:
        await eventually(lambda: host.store.mailbox.unanswered() or host.store.runs.latest()[0].finished_at)
    assert (user.work / "new.txt").read_text() == "the user's own\n"


async def test_an_answer_whose_sender_died_before_waking_the_run_can_be_given_again(user, endpoint):
    def die(_):
        raise SystemExit

    endpoint.play(DEPLOY, say("done"))
    async with open_host(user) as host:
        run, waiting = await ask(host, user)
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(host.store.ownership, "wake", die)
            inbox.answer(host.store, waiting, "allow")
        user.run("approve", waiting.request_id)
        assert (await host.wait(run.id)).reply == "done"


@pytest.mark.parametrize(("kind", "column"), [(RunStarted, "started_at"), (RunFinished, "finished_at")])
async def test_a_run_and_its_log_change_together(user, endpoint, monkeypatch, kind, column):
    write, refused = Log.write, []

    def refuse(log, payload, *rest):
        if isinstance(payload, kind):
            refused.append(payload)
            raise StorageError("The disk is full.")
        return write(log, payload, *rest)

    monkeypatch.setattr(Log, "write", refuse)
    async with open_host(user) as host:
        run = host.submit(RunRequest(prompt="go", cwd=str(user.work)))
        await eventually(lambda: refused)
        assert getattr(host.store.runs.get(run.id), column) is None
    monkeypatch.undo()
    async with open_host(user) as host:
        await host.wait(run.id)
        assert [event.type for event in host.store.log.read(run.session_id)].count(kind.TYPE) == 1


@pytest.mark.parametrize("then", [("run", "--continue", "go on"), ("undo",)])
def test_the_temporary_file_of_a_killed_write_is_removed(user, endpoint, then):
    endpoint.play(call("write_file", path="new.txt", content="new\n"), say("done"))
    other = user.write(".roost-00000000-another.tmp")
    command = [sys.executable, "-c", KILLED_BEFORE_RENAME, "run", "--yes", "go"]
    assert subprocess.run(command, cwd=user.work, env=user.env, input=b"", check=False).returncode == 9
    user.run(*then, code=None)
    assert list(user.work.iterdir()) == [other]
