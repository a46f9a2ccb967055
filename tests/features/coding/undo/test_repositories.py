"""A checkpoint borrows what a repository holds, and gives back exactly what was on the disk."""

import errno
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from roost.features.coding.undo import loan, plugin, versions, worker
from roost.features.coding.undo.store import Checkpoints
from tests.features.coding.undo.trees import picture, texts
from tests.support.endpoint import call, say
from tests.support.staging import git
from tests.support.user import ROOST, until


@pytest.fixture
def commit(user, monkeypatch):
    """Commits all files, which then count as old ones."""
    monkeypatch.setattr(versions, "SETTLE_SECONDS", -1)

    def commit(*init, folder="."):
        for path in user.work.rglob("*"):
            os.utime(path, (1e9, 1e9), follow_symlinks=False)
        git(user, "-C", folder, "init", "-q", *init)
        git(user, "-C", folder, "add", ".")
        git(user, "-C", folder, "commit", "-qm", "All")

    return commit


def files(user):
    return {path: seen for path, seen in picture(user.work).items() if ".git" not in path.parts}


def copies(user):
    with closing(sqlite3.connect(user.home / "checkpoints/v1.db")) as db:
        return db.execute("SELECT count(*) FROM blobs").fetchone()[0]


def linked(user):
    return list(user.home.glob("checkpoints/*/objects/*/*"))


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "then", ["true", "rm -rf .git", "rm .git/index .git/refs/heads/* -r .git/logs; git gc -q --prune=now"]
)
async def test_only_what_changes_is_copied_and_it_outlasts_the_repository(
    user, session, shell, commit, packed, then
):
    for n in range(20):
        user.write(f"src/{n}", f"file {n}", mode=0o600 if n % 2 else 0o775)
    (user.work / "link").symlink_to("src/0")
    commit()
    if packed:
        git(user, "gc", "-q")
    before, repository = files(user), picture(user.work / ".git")
    await shell("touch src/3; python3 -c pass")
    assert copies(user) == 1 and not session.data("files.changed")
    assert picture(user.work / ".git") == repository
    script = user.write(user.root / "change.sh", f"{then}; rm src/0 src/1 link; echo new > src/2")
    await shell(f"sh {script}")
    after = files(user)
    assert copies(user) == 6
    for path in linked(user):
        path.unlink()
    await session.command("/undo")
    assert files(user) == before
    await session.command("/redo")
    assert files(user) == after


async def test_a_file_that_differs_from_its_object_is_copied(user, session, shell, commit):
    user.write(".gitattributes", "crlf text\nscrambled filter=rot\n")
    git(user, "init", "-q")
    for way in ("clean", "smudge"):
        git(user, "config", f"filter.rot.{way}", "tr a-z n-za-m")
    names = [
        "crlf",
        "scrambled",
        "edited",
        "staged",
        "trusted",
        "skipped",
        "sub/module",
        "deleted",
        "lacking",
    ]
    for name in names:
        user.write(name, f"{name}\r\n".encode())
    commit(folder="sub")
    commit()
    git(user, "update-index", "--assume-unchanged", "trusted")
    git(user, "update-index", "--skip-worktree", "skipped")
    for name in ("edited", "staged", "trusted", "skipped", "untracked", "intended"):
        user.write(name, f"my {name}")
    git(user, "add", "staged")
    git(user, "add", "--intent-to-add", "intended")
    (user.work / "deleted").unlink()
    lacking = git(user, "rev-parse", "HEAD:lacking").strip()
    (user.work / ".git/objects" / lacking[:2] / lacking[2:]).unlink()
    before = files(user)
    await shell(f"for name in untracked intended {' '.join(names)}; do echo changed > $name; done")
    assert linked(user)
    await session.command("/undo")
    assert files(user) == before


async def test_a_change_of_mode_is_undone(user, session, shell, commit, monkeypatch):
    user.write("key", "secret", mode=0o600)
    commit()
    monkeypatch.undo()
    time.sleep(versions.SETTLE_SECONDS)
    await shell("chmod 644 key")
    assert linked(user)
    await session.command("/undo")
    assert (user.work / "key").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("place", ["deep/[a]", "../beside"])
async def test_a_subfolder_and_a_linked_worktree_borrow_too(user, endpoint, open_session, commit, place):
    user.write(".gitignore", "made\n")
    for name in ("deep/[a]/kept", "deep/[a]/gone", "deep/a/other", "kept", "gone"):
        user.write(name, name)
    commit()
    git(user, "worktree", "add", "-q", "../beside")
    user.work = (user.work / place).resolve()
    session, before = await open_session(), files(user)
    for command in ("rm gone; echo 1 > new", "rm kept", "mkdir -p a/b; touch a/b/c"):
        endpoint.play(call("bash", command=command), say("ok"))
        await session.send()
    assert linked(user)
    await session.command("/rewind 3")
    assert files(user) == before


@pytest.mark.parametrize("kind", ["sha256", "split index", "another device"])
async def test_what_cannot_be_borrowed_is_copied(user, session, shell, commit, monkeypatch, kind):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    user.write("a", "old")
    commit(*["--object-format=sha256"] * (kind == "sha256"))
    if kind == "split index":
        git(user, "update-index", "--split-index")
    elif kind == "another device":
        monkeypatch.setattr(loan.os, "link", refuse)
    await shell("rm a")
    assert not linked(user)
    await session.command("/undo")
    assert (user.work / "a").read_text() == "old"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
async def test_a_sparse_checkout_is_covered_beyond_its_cone(user, session, shell, commit, index):
    for name in ("in/a", "out/b"):
        user.write(name, "old")
    commit()
    git(user, "sparse-checkout", "set", index, "in")
    before = files(user)
    await shell("rm in/a; mkdir out; echo new > out/b")
    await session.command("/undo")
    assert files(user) == before


@pytest.mark.skipif(os.name != "posix", reason="a folder's mode does not stop reads")
@pytest.mark.parametrize("mode", [0o000, 0o100])
def test_the_files_of_a_folder_that_a_command_opens_are_not_new(user, endpoint, commit, mode):
    for name in ("a", "data/deep/tracked"):
        user.write(name, "old")
    commit()
    user.write("data/base", "mine")
    before = files(user)
    (user.work / "data").chmod(mode)
    endpoint.play(call("bash", command="chmod 755 data; rm a"), say("ok"))
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    command = [*bound_by_modes, ROOST, "run", "--yes", "go"]
    subprocess.run(command, cwd=user.work, env=user.env, input=b"", capture_output=True, check=True)
    assert not (user.work / "a").exists()
    user.run("undo")
    assert files(user).keys() == before.keys()


async def test_a_file_whose_object_was_lost_is_named_and_left(user, session, shell, commit):
    user.write("a", "old")
    commit()
    await shell("touch b")
    for path in linked(user):
        path.unlink()
    await shell("echo new > a")
    assert "conflict a" in (await session.command("/undo")).text
    assert (user.work / "a").read_text() == "new\n"


async def test_links_go_once_the_repository_has(user, endpoint, open_session, session, shell, commit):
    user.write("a", "old")
    commit()
    await shell("rm a")
    shutil.rmtree(user.work / ".git")
    work, user.work = user.work, user.root / "elsewhere"
    user.work.mkdir()
    endpoint.play(call("write_file", path="b", content="1"), say("ok"))
    await (await open_session()).send()
    assert not linked(user)
    await session.command("/undo")
    assert texts(work) == {"a": "old"}


async def test_a_large_repository_is_borrowed_while_the_model_thinks(
    user, session, endpoint, commit, monkeypatch
):
    def think(request):
        until(lambda: linked(user))
        user.write("a", "mine\n")
        return call("bash", command="echo more >> a; rm b")

    monkeypatch.setattr(worker, "LARGE", 0)
    monkeypatch.setattr(plugin, "_THINKING_SECONDS", 0)
    for name in "ab":
        user.write(name, "old")
    commit()
    git(user, "config", "core.fsmonitor", f"touch {user.root}/ran")
    user.write("private", "no part of a question")
    endpoint.play(lambda request: until(lambda: linked(user)) and say("an answer"))
    await session.send()
    assert copies(user) == 0 and not (user.root / "ran").exists()
    endpoint.play(think, say("ok"))
    await session.send()
    await session.command("/undo")
    assert [(user.work / name).read_text() for name in "ab"] == ["mine\n", "old"]


async def test_checkpoints_deleted_while_the_model_thinks_do_not_cost_the_turn_its_undo(
    user, session, endpoint, commit, monkeypatch
):
    def think(request):
        until(lambda: linked(user))
        with closing(store := Checkpoints(user.home)), store.hold([os.fsencode(user.work)]):
            shutil.rmtree(user.home / "checkpoints")
        return call("bash", command="rm a")

    monkeypatch.setattr(worker, "LARGE", 0)
    monkeypatch.setattr(plugin, "_THINKING_SECONDS", 0)
    user.write("a", "old")
    commit()
    endpoint.play(think, say("ok"))
    await session.send()
    await session.command("/undo")
    assert (user.work / "a").read_text() == "old"
