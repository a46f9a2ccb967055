"""A large tree is watched during a turn, and that finds all that a scan would."""

import itertools
import os
import random
import shutil
import sys
from contextlib import closing, suppress

import pytest

from roost.features.coding.undo import index, tree, versions
from roost.features.coding.undo.tracker import Tracker
from tests.features.coding.undo.trees import texts
from tests.support.endpoint import call, say
from tests.support.staging import git

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


@pytest.fixture
def scans(monkeypatch):
    """Every tree counts as large. Holds one entry for each time that git looked at a whole one."""
    seen, compare = [], index.Index.compare
    monkeypatch.setattr(tree, "LARGE", 0)
    monkeypatch.setattr(index.Index, "compare", lambda self: seen.append(self.root) or compare(self))
    return seen


async def test_a_turn_scans_once_and_still_tells_whose_change_it_is(user, session, endpoint, scans):
    for name in ("src/a", "src/b"):
        user.write(name, "old")
    git(user, "init", "-q")
    git(user, "add", ".")
    endpoint.play(
        call("bash", command="mkdir -p new/deep; echo 1 > new/deep/c"),
        lambda request: user.write("src/b", "mine") and call("bash", command="rm src/a; touch new/deep/d"),
        say("ok"),
    )
    await session.send()
    assert len(scans) == 1
    await session.command("/undo")
    assert sorted(os.listdir(user.work)) == [".git", "src"]
    assert texts(user.work / "src") == {"a": "old", "b": "mine"}


async def test_a_flood_of_changes_is_scanned_for(user, session, shell, scans):
    user.write("a", "old")
    await shell("touch b")
    await shell(
        "mkdir c; mv a c; n=$(cat /proc/sys/fs/inotify/max_queued_events); "
        "python3 -c \"for _ in range(min($n, 20000)): open('b', 'w').close()\"; echo 1 > last"
    )
    await session.command("/undo")
    assert texts(user.work) == {"a": "old", "b": ""}


@pytest.fixture
def credited(user, scans, monkeypatch):
    """Runs a function as a command, and gives the names that the command is credited with."""
    monkeypatch.setattr(tree, "_FEW_FILES", 0)
    monkeypatch.setattr(versions, "SETTLE_SECONDS", -1)
    root, numbers = os.fsencode(user.work), itertools.count()

    def run(command):
        with tracker.hold({root}):
            turn = tracker.store.begin(str(next(numbers)), "session", root)
            tracker.before_commands(turn)
            command()
            tracker.after_commands(tracker.store.turn(turn.id))
            tracker.end(turn)
            return [turn.label(change.path) for change in tracker.store.changes(turn)]

    with closing(Tracker(user.home)) as tracker:
        yield run


def test_a_workspace_that_is_made_anew_is_watched_anew(user, credited, monkeypatch):
    monkeypatch.setattr(os.path, "samestat", lambda *_: True)  # the new folder may get the old one's inode
    user.write("a", "old")
    credited(lambda: None)
    shutil.rmtree(user.work)
    user.write("mine", "1")
    assert credited(lambda: user.write("b", "new")) == ["b"]


def test_a_tracked_file_in_an_ignored_folder_is_watched_after_a_rebuild(user, credited):
    def build(text):
        shutil.rmtree(user.work / "dist", ignore_errors=True)
        user.write("dist/a", text)

    build("1")
    git(user, "init", "-q")
    git(user, "add", ".")
    user.write(".gitignore", "dist\n")
    assert credited(lambda: build("22")) == ["dist/a"]
    assert credited(lambda: user.write("dist/a", "333")) == ["dist/a"]


def test_what_an_interrupted_scan_indexed_is_watched(user, credited, monkeypatch):
    user.write("new/a", "old")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(versions, "_read", lambda *_: 1 / 0)
        credited(lambda: None)
    assert credited(lambda: user.write("new/a", "changed")) == ["new/a"]


def test_a_folder_whose_last_file_is_gone_is_still_watched(user, credited, monkeypatch):
    monkeypatch.setattr(versions, "SETTLE_SECONDS", 60)
    old = user.write("folder/a", "old")
    credited(lambda: None)
    monkeypatch.setattr(tree, "_FEW_FILES", 100)
    credited(old.unlink)
    user.write(".gitignore", "")  # so that the tree is scanned again
    assert credited(lambda: user.write("folder/b", "new")) == ["folder/b"]


@pytest.mark.parametrize("target", ["a", "other"])
def test_a_folder_that_becomes_a_link_loses_its_files(user, credited, target):
    def command():
        shutil.rmtree(user.work / "a")
        (user.work / "a").symlink_to(target)

    user.write("a/b", "old")
    user.write("other/b/c", "old")
    assert credited(command) == ["a", "a/b"]


def meddle(root, chance):
    def place():
        return root.joinpath(*chance.choices("abc", k=chance.randint(1, 3)))

    one, other, text = place(), place(), str(chance.random())
    if any(folder.is_symlink() for folder in (*one.parents, *other.parents)):
        return
    with suppress(OSError):
        match chance.randrange(10):
            case 0 | 1 | 2:
                one.parent.mkdir(parents=True, exist_ok=True)
                one = one.parent / "file" if one.is_symlink() else one
                one.write_text(text)
            case 3:
                one.unlink()
            case 4:
                shutil.rmtree(one)
            case 5:
                one.rename(other)
            case 6:
                shutil.rmtree(one, ignore_errors=True)
                one.symlink_to(other)
            case 7:
                os.link(one, other)
            case 8 if not one.is_symlink():
                one.chmod(chance.choice([0o700, 0o750]))
            case 9:
                one.mkdir(parents=True)
        if one.is_symlink() or one.is_file():  # git compares whole seconds
            os.utime(one, (chance.randrange(10**9),) * 2, follow_symlinks=False)


def state(root):
    return {
        os.fsencode(path): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.read_bytes(),
        )
        for path in root.rglob("*")
        if ".git" not in path.parts and (path.is_symlink() or path.is_file())
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("ROOST_TEST_SEEDS", "4"))))
def test_a_command_is_credited_with_exactly_what_it_changed(user, scans, monkeypatch, seed):
    chance, root = random.Random(seed), os.fsencode(user.work)
    monkeypatch.setattr(tree, "_FEW_FILES", chance.choice([0, 100]))
    monkeypatch.setattr(versions, "SETTLE_SECONDS", -1)  # or every file would be read again anyway
    for name in ("a/a", "a/b/c", "b"):
        os.utime(user.write(name, name), (1e9, 1e9))
    if seed % 2:
        git(user, "init", "-q")
        git(user, "add", ".")
    with closing(Tracker(user.home)) as tracker, tracker.hold({root}):
        for n in range(15):
            for _ in range(chance.randrange(4)):
                meddle(user.work, chance)
            before = state(user.work)
            tracker.before_commands(tracker.store.begin(str(n), "session", root))
            for _ in range(chance.randrange(6)):
                meddle(user.work, chance)
            tracker.after_commands(turn := tracker.store.turn(str(n)))
            after, changes = state(user.work), tracker.store.changes(turn)
            assert {c.path for c in changes} == {p for p in before | after if before.get(p) != after.get(p)}
            for change in changes:
                content = os.fsencode(before.get(change.path, (0, b""))[1])
                assert tracker.store.versions.content(change.old) == content
