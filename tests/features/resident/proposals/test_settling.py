"""Accepting and undoing, on real files and repositories."""

import os
import subprocess
import time
from contextlib import closing

import pytest

from roost.features.resident.proposals import pruning
from roost.features.resident.proposals.branches import Branch
from roost.features.resident.proposals.settling import Desk
from roost.protocol.changes import FILE, Change, Version
from roost.protocol.errors import RoostError, UsageError
from roost.protocol.events import timestamp
from roost.settings.load import load_config
from roost.store.proposals import Proposal
from roost.store.store import Store
from roost.workspace.copies import making, tree
from roost.workspace.copies.merging import Conflict
from tests.support.staging import LINES, copies, git, repository, snapshot

EVERY_KIND = r"""
sed -i.bak 's/line 2$/two/' a.txt; rm a.txt.bak
printf '\0\2' > data.bin; chmod +x run.sh; rm gone/old.txt; ln -s a.txt link
printf 'a\r\nB\r\n' > dos.txt; rm swap; mkdir swap; echo in > swap/in; rm -r flat; echo flat > flat
echo odd > ':odd "name"'
"""


class Crash(BaseException):
    pass


@pytest.fixture
def desk(user):
    files = {
        "a.txt": LINES,
        "data.bin": b"\0\1",
        "run.sh": "true",
        "gone/old.txt": "x",
        "dos.txt": "a\r\nb\r\n",
    }
    repository(user, files | {"swap": "file", "flat/in": "in"})
    with closing(Store(user.home)) as store:
        yield Desk(store, user.env)


def store(user, desk, changes):
    proposal = Proposal(
        id="abc", root=str(user.work), prompt="Do it", summary="Did it", created_at=timestamp()
    )
    desk.table.add(proposal, changes)


def propose(user, desk, script):
    """Returns the files as the script left them. The copy is gone."""
    copy = making.make(load_config(user.work, user.env), "trial")
    subprocess.run(["sh", "-ec", script], cwd=copy.root, check=True)
    store(user, desk, making.changes_in(copy, user.env))
    result = snapshot(copy.inside(user.work))
    making.remove(copy.folder)
    return result


def test_every_kind_of_change_is_accepted_and_undone(user, desk):
    (user.work / "a.txt").chmod(0o600)
    before, result = snapshot(user.work), propose(user, desk, EVERY_KIND)
    desk.accept("abc")
    assert snapshot(user.work) == result
    assert not (user.work / "gone").exists()
    desk.undo("abc")
    assert snapshot(user.work) == before
    assert desk.table.get("abc").status == "open"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_later_edits_survive_accepting_and_undoing(user, desk, ending):
    propose(user, desk, EVERY_KIND)
    mine = LINES.replace("line 19", "mine").replace("\n", ending)
    file = user.write("a.txt", mine)
    desk.accept("abc")
    assert file.read_bytes().decode() == mine.replace(f"line 2{ending}", f"two{ending}")
    file.write_bytes(file.read_bytes().replace(b"line 10", b"later"))
    desk.undo("abc")
    assert file.read_bytes().decode() == mine.replace("line 10", "later")


@pytest.mark.parametrize(
    "mine",
    [
        "echo mine > a.txt",
        r"printf '\0\3' > data.bin",
        "echo edited > gone/old.txt",
        "echo mine > link",
        "rm dos.txt",
        "echo mine > flat/more",
        "mv gone ../outside; ln -s ../outside gone",
    ],
)
def test_a_conflict_touches_nothing(user, desk, mine):
    propose(user, desk, EVERY_KIND)
    subprocess.run(["sh", "-ec", mine], cwd=user.work, check=True)
    before = snapshot(user.work)
    with pytest.raises(Conflict):
        desk.accept("abc")
    assert snapshot(user.work) == before
    assert desk.table.get("abc").status == "open"


def test_chosen_files(user, desk):
    propose(user, desk, EVERY_KIND)
    with pytest.raises(UsageError, match="nope"):
        desk.accept("abc", ["a.txt", "nope"])
    desk.accept("abc", ["./a.txt", "gone/"])
    assert git(user, "status", "--short") == " M a.txt\n D gone/old.txt\n"


def test_a_commit_on_a_branch_leaves_the_checkout_and_its_uncommitted_work_out(user, desk):
    user.write("a.txt", LINES.replace("line 19", "uncommitted"))
    result = propose(user, desk, EVERY_KIND)
    before, index = snapshot(user.work), (user.work / ".git/index").read_bytes()
    for name, why in {
        "main": "checked out",
        "a..b": "cannot be the name",
        "-f": "cannot be the name",
    }.items():
        with pytest.raises(RoostError, match=why):
            desk.accept("abc", branch=name)
    desk.accept("abc", branch="night/fix")
    assert (snapshot(user.work), (user.work / ".git/index").read_bytes()) == (before, index)
    git(user, "clone", "-qb", "night/fix", ".", "../clone")
    mode, _ = result["a.txt"]
    assert snapshot(user.root / "clone") == result | {
        "a.txt": (mode, LINES.replace("line 2\n", "two\n").encode())
    }
    desk.undo("abc")
    assert git(user, "branch") == "* main\n"


def test_a_commit_keeps_to_the_line_endings_of_the_repository(user, desk):
    git(user, "config", "core.autocrlf", "true")
    user.write("a.txt", LINES.replace("\n", "\r\n"))
    git(user, "branch", "old")
    propose(user, desk, r"printf 'end\r\n' >> a.txt")
    desk.accept("abc", branch="old")
    assert git(user, "diff", "--numstat", "main", "old") == "1\t0\ta.txt\n"
    desk.undo("abc")
    assert git(user, "rev-parse", "old") == git(user, "rev-parse", "main")


@pytest.mark.parametrize("failure", [Crash(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("nth", [1, 4, 8])
def test_writing_that_is_cut_short_ends_whole_or_not_at_all(user, desk, monkeypatch, failure, nth):
    before, result = snapshot(user.work), propose(user, desk, EVERY_KIND)
    calls = iter(range(1, 1000))

    def sync(folder):
        if next(calls) == nth:
            raise failure

    monkeypatch.setattr(tree, "sync_folder", sync)
    with pytest.raises((Crash, RoostError)):
        desk.accept("abc")
    desk.recover()
    crashed = isinstance(failure, Crash)
    assert snapshot(user.work) == (result if crashed else before)
    assert desk.table.get("abc").status == ("accepted" if crashed else "open")


def test_the_next_run_finishes_a_half_written_accept(user, desk, monkeypatch):
    result = propose(user, desk, EVERY_KIND)

    def crash(folder):
        raise Crash

    monkeypatch.setattr(tree, "sync_folder", crash)
    with pytest.raises(Crash):
        desk.accept("abc")
    assert snapshot(user.work) != result
    user.run("run", "Look")
    assert (snapshot(user.work), desk.table.get("abc").status) == (result, "accepted")


@pytest.mark.parametrize("moved", [False, True])
def test_a_crash_around_moving_the_branch_leaves_one_commit(user, desk, monkeypatch, moved):
    propose(user, desk, "echo new > b.txt")
    move = Branch.move

    def crash(*arguments, **keywords):
        if moved:
            move(*arguments, **keywords)
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Branch, "move", crash)
        desk.accept("abc", branch="fix")
    assert "on fix" in desk.accept("abc", branch="fix")
    assert git(user, "rev-list", "--count", "main..fix") == "1\n"


@pytest.mark.parametrize("path", ["../out", "/tmp/out", ".git/hooks/pre-commit", "a/.GIT/config"])
def test_a_proposal_from_elsewhere_stays_in_the_project(user, desk, path):
    store(user, desk, [Change(path, None, Version(FILE, b"x"))])
    with pytest.raises(Conflict, match="not a path in the project"):
        desk.accept("abc")


def test_pruning_spares_an_open_proposal_and_recent_interrupted_work(user, desk):
    config, sessions = load_config(user.work, user.env), desk.store.sessions
    waiting, recent, abandoned = (sessions.create(user.work) for _ in range(3))
    for name in (waiting, recent, abandoned):
        making.make(config, name)
    os.makedirs(user.home / "copies/half-made/work")
    store(user, desk, [])
    desk.table.update("abc", session_id=waiting)
    desk.store.database.query("UPDATE sessions SET updated_at = '2020-01-01T00:00:00Z' WHERE id != ?", recent)
    assert pruning.prune(desk.store) == 2
    assert {folder.name for folder in copies(user)} == {waiting, recent}


async def test_the_slash_command(user, desk, session):
    propose(user, desk, "echo new > 'b c.txt'; echo other > d.txt")
    assert "abc  Do it" in (await session.command("/proposals")).text
    assert "+new" in (await session.command("/proposals show abc")).text
    await session.command("/proposals accept abc 'b c.txt'")
    assert git(user, "status", "--short") == '?? "b c.txt"\n'


def test_a_change_in_a_submodule_goes_into_the_working_tree_and_not_onto_a_branch(user, desk):
    git(user, "clone", "-q", ".", str(user.root / "library"))
    git(user, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(user.root / "library"), "lib")
    git(user, "commit", "-qm", "Add it")
    result = propose(user, desk, "echo more >> lib/a.txt; echo new > lib/new.txt")
    with pytest.raises(UsageError, match="in a submodule"):
        desk.accept("abc", branch="fix")
    desk.accept("abc")
    assert snapshot(user.work) == result
    assert git(user, "-C", "lib", "status", "--short") == " M a.txt\n?? new.txt\n"


def test_only_touched_files_are_compared_and_no_trick_hides_a_change(user, monkeypatch):
    repository(user, {"one/a": "1", "two/a": "2", "same": "x", "backdated": "x"})
    monkeypatch.setattr(making, "doubtful_mounts", tuple)
    copy = making.make(load_config(user.work, user.env), "trial")
    time.sleep(0.02)  # as if the copying had taken some ticks of the clock
    (copy.folder / "stamps").touch()
    script = (
        "mv one was; mv two one; mv was two; echo -n y > backdated; touch -r ../../base/backdated backdated"
    )
    subprocess.run(["bash", "-ec", script], cwd=copy.root, check=True)
    compared, same = [], making._same
    monkeypatch.setattr(making, "_same", lambda one, other: compared.append(one.name) or same(one, other))
    changed = ["backdated", "one/a", "two/a"]
    assert [change.path for change in making.changes_in(copy, user.env)] == changed
    assert "same" not in compared
    (copy.folder / "stamps").unlink()  # a copy that an earlier release made
    assert [change.path for change in making.changes_in(copy, user.env)] == changed
