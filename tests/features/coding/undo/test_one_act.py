"""An undo or redo finishes or is taken up again, and whatever it removes can be brought back."""

import errno
import json
import os
import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from roost.features.coding.undo import schema, store, tracker, tree, versions
from roost.protocol.errors import RoostError
from tests.features.coding.undo.trees import picture, texts
from tests.support.endpoint import call, say


async def test_redo_follows_a_rewind_and_returns_an_only_copy(user, session, shell, monkeypatch):
    user.write("../outside", "the only copy")
    await shell("mv ../outside b")
    await shell("echo 1 > c")
    assert "/fork 2" in (await session.command("/rewind 2")).text
    assert texts(user.work) == {}
    monkeypatch.setattr(store, "MAX_TOTAL_BYTES", 1)
    await shell("echo 1 > d")
    await session.command("/undo")
    await session.command("/redo")
    assert texts(user.work) == {"d": "1\n"}
    await session.command("/redo")
    assert texts(user.work) == {"b": "the only copy", "c": "1\n", "d": "1\n"}
    await session.command("/undo")
    assert texts(user.work) == {"d": "1\n"}


@pytest.mark.parametrize("few", [0, 100])
@pytest.mark.parametrize("loss", ["deleted", "emptied", "no rows", "older", "no index"])
async def test_lost_checkpoints_never_make_an_old_file_look_new(user, session, shell, monkeypatch, loss, few):
    monkeypatch.setattr(tree, "_FEW_FILES", few)
    monkeypatch.setattr(versions, "SETTLE_SECONDS", -1)  # as if every file were old
    database = user.home / "checkpoints/v1.db"
    user.write("gone", "old")
    await shell("touch one")
    older = database.read_bytes()
    user.write("mine", "mine\n")
    await shell("touch two")
    (user.work / "gone").unlink()
    if loss == "deleted":
        database.unlink()
    elif loss == "no rows":
        with closing(sqlite3.connect(database)) as db:
            db.executescript("".join(f"DELETE FROM {t};" for t in ("blobs", "trees", "files", "turns")))
    elif loss == "no index":
        shutil.rmtree(next(user.home.glob("checkpoints/*/HEAD")).parent)
    else:
        database.write_bytes(older if loss == "older" else b"")
    await shell("echo more >> mine; touch gone")
    await session.command("/undo")
    assert texts(user.work) == {"one": "", "two": "", "mine": "mine\n"}
    if loss != "no index":
        with pytest.raises(RoostError, match="lost"):
            await session.command("/undo")


async def test_a_file_is_not_removed_if_its_copy_is_damaged(user, session, shell):
    await shell("echo 1 > a")
    with closing(sqlite3.connect(user.home / "checkpoints/v1.db")) as db, db:
        db.execute("UPDATE blobs SET data = x'00'")
    assert "damaged" in (await session.command("/undo")).text
    assert texts(user.work) == {"a": "1\n"}


async def test_a_conflict_holds_undo_on_its_turn(user, session, shell):
    await shell("echo 1 > earlier")
    await shell("echo 1 > a; echo 1 > b")
    user.write("b", "mine")
    for _ in range(2):
        assert "Undid" not in (await session.command("/undo")).text
        assert texts(user.work) == {"earlier": "1\n", "b": "mine"}
    assert "Redid" in (await session.command("/redo")).text
    assert json.loads(user.run("undo", "--json", code=1).stdout)["finished"] is False
    user.run("undo", "--force")
    assert texts(user.work) == {"earlier": "1\n"}
    await session.command("/redo")
    assert texts(user.work) == {"earlier": "1\n", "a": "1\n", "b": "mine"}
    user.write("a", "mine too")
    await session.command("/undo keep")
    await session.command("/undo")
    assert texts(user.work) == {"a": "mine too"}


@pytest.mark.parametrize("command", ["/undo", "/rewind"])
async def test_a_full_disk_holds_undo_on_its_turn(user, session, shell, monkeypatch, command):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    user.write("a", "old")
    await shell("echo 1 > earlier")
    await shell("echo 1 > a; echo 1 > b")
    with monkeypatch.context() as patch:
        patch.setattr(versions.os, "chmod", full)
        said = (await session.command(command)).text
    assert "No space" in said and "Undid" not in said
    await session.command("/undo")
    assert texts(user.work) == {"earlier": "1\n", "a": "old"}


async def test_a_project_on_another_file_system_is_restored(user, session, shell, monkeypatch):
    def replace(source, target, real=os.replace):
        if os.path.dirname(source) != os.path.dirname(target):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        real(source, target)

    user.write("sub/a", "old")
    await shell("rm -r sub")
    monkeypatch.setattr(versions.os, "replace", replace)
    await session.command("/undo")
    assert texts(user.work) == {"sub/a": "old"}


def test_undo_and_redo_survive_kills_at_random_points(user, endpoint):
    dice = random.Random(15)
    files = [user.write(f"d{n % 7}/f{n:03}", "old") for n in range(400)]
    endpoint.play(call("bash", command="echo 1 > earlier"), say("ok"))
    user.run("run", "--yes", "first")
    before = picture(user.work)
    command = "rm -r d0; for f in d*/f*; do echo new > $f; done; mkdir -p n/n; touch n/n/{1..50}"
    endpoint.play(call("bash", command=command), say("ok"))
    user.run("run", "--yes", "--continue", "second")
    after = picture(user.work)
    trees, opposite = {"undo": before, "redo": after}, {"undo": "redo", "redo": "undo"}
    action, kills = "undo", 0
    for _ in range(6):
        trigger = dice.choice([file for file in files if file.parent.name != "d0"])
        was, process = trigger.read_bytes(), user.spawn(action)
        while process.poll() is None and trigger.read_bytes() == was:
            time.sleep(0.001)
        process.kill()
        told = process.communicate()[0]
        now = picture(user.work)
        assert all(entry in (before.get(path), after.get(path)) for path, entry in now.items())
        if not told:
            kills += 1
            if kills == 1:
                endpoint.play(say("an answer"))
                assert f"`roost {action} --session" in user.run("run", "a question").stderr
                assert "was interrupted" in endpoint.last.text
            action = dice.choice(["undo", "redo"])
            assert "interrupted" in user.run(action).stdout
        assert picture(user.work) == trees[action]
        action = opposite[action]
    assert kills


def test_turns_in_the_first_schema_keep_their_changes_and_order(user):
    path = os.fsencode(user.write("a", "new"))
    (user.home / "checkpoints").mkdir()
    with closing(sqlite3.connect(user.home / "checkpoints/v1.db")) as db, db:
        db.executescript(schema._STEPS[0])
        for id, state in (("1", "applied"), ("2", "undone"), ("3", "undone"), ("killed", "open")):
            sql = "INSERT INTO turns (id, root, used, state) VALUES (?, ?, 0, ?)"
            db.execute(sql, (id, os.fsencode(user.work), state))
            db.execute(
                "INSERT INTO changes VALUES (?, ?, '', ?, 1)", (id, path, "" if state == "open" else "x")
            )
    with closing(tracker.Tracker(user.home)) as tracking:
        tracking.close_dead()
        opened = tracking.store
        turns = opened.turns("1 ORDER BY moved DESC")
        found = [(turn.id, change.undone, change.caveat) for turn in turns for change in opened.changes(turn)]
    assert found == [("killed", 0, store.DOUBTFUL), ("1", 0, ""), ("2", 1, ""), ("3", 1, "")]
