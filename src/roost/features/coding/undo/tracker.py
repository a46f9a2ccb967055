"""Decides which changes are a turn's: those made while one of its calls runs.

A file tool's change is the difference in its file. A command's is the difference between two scans of the
tree. As a program, `HOME` closes the turns whose process has died; a turn's pulse runs that.
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from roost.features.coding.undo.pulse import end_of_commands, pulse_file, time_of_death
from roost.features.coding.undo.scan import Survey
from roost.features.coding.undo.store import DOUBTFUL, Change, Checkpoints, Turn, lineage
from roost.features.coding.undo.tree import Tree
from roost.features.coding.undo.versions import ABSENT, behind_links, is_kept
from roost.protocol.errors import RoostError
from roost.system.files import changed_at
from roost.system.paths import SEPARATOR
from roost.workspace.atomic import discard_drafts

_PROMPT_NS = 5 * 10**9  # a dead turn is closed within this time, unless the machine died with it


class Watcher(Struct, frozen=True):
    """A turn with a command running."""

    turn: Turn
    ignored: set[bytes]
    died: int | None


class Tracker:
    """For one thread. Use it inside `hold`."""

    def __init__(self, home: Path) -> None:
        self.store = Checkpoints(home)
        self._db = self.store.db
        self._trees: dict[bytes, Tree] = {}
        self._held: set[bytes] = set()

    @contextmanager
    def hold(self, roots: set[bytes]) -> Iterator[None]:
        """These folders to oneself. Each turn that is still open in them is alive."""
        self.close_dead(roots)
        with self.store.hold(roots):
            self._held = roots
            yield

    def close_dead(self, roots: set[bytes] | None = None) -> None:
        """The turns whose process has died: those that concern these folders, or else all."""
        store = self.store
        with store.hold():
            dead = [
                (turn.id, died, store.roots_of(turn.root, self.being_written(turn.id)))
                for turn in store.turns("state = 'open'")
                if (died := time_of_death(store.home, turn.id)) is not None
            ]
        for turn_id, died, concerned in dead:
            if roots is None or roots & concerned:
                with store.hold(concerned):
                    self._held = concerned
                    for turn in store.turns("id = ? AND state = 'open'", turn_id):
                        self._close_dead(turn, died)

    def being_written(self, turn_id: str) -> list[bytes]:
        return [path for (path,) in self._db.execute("SELECT path FROM writes WHERE turn = ?", (turn_id,))]

    def tree(self, root: bytes) -> Tree:
        if root not in self._trees:
            self._trees[root] = Tree(self.store, root)
        return self._trees[root]

    def close(self) -> None:
        self.store.close()
        for tree in self._trees.values():
            tree.close()

    def before_write(self, turn: Turn, call: str, path: bytes) -> bool:
        """False if the file's content cannot be kept."""
        old = self._look_at(path)
        self._db.execute("INSERT INTO writes VALUES (?, ?, ?, ?)", (turn.id, call, path, old))
        above = list(lineage(os.path.dirname(path)))
        found = next(filter(os.path.isdir, above), b"/")
        self._note_folders(turn, found=[found], made=[folder for folder in above if len(folder) > len(found)])
        return is_kept(old)

    def after_write(self, turn: Turn, call: str, died: int | None = None) -> None:
        mine = "FROM writes WHERE turn = ? AND call = ?"
        for path, old in self._db.execute(f"SELECT path, old {mine}", (turn.id, call)).fetchall():
            new = self._look_at(path)
            if new != old:
                self._credit(turn, Change(path, old, new), died)
                self._db.execute("UPDATE writes SET old = ? WHERE path = ?", (new, path))
        self._db.execute(f"DELETE {mine}", (turn.id, call))

    def before_commands(self, turn: Turn) -> list[bytes]:
        """Returns the paths that are not covered."""
        if holds_home(turn.root):
            raise RoostError("the workspace holds your whole home folder")
        if turn.tree is not None:  # what this scan finds is not the turn's
            self.store.update(turn, tree=None)
            self._db.commit()
        survey, too_large = self._scan(turn.root, watch=True)
        self.store.update(turn, tree=self.tree(turn.root).id, ignored=b"\0".join(survey.ignored))
        self._note_folders(turn, found=survey.folders)
        return sorted(too_large) + sorted(survey.ignored)

    def after_commands(self, turn: Turn, *, watch: bool = True) -> None:
        if turn.tree is None:
            raise RoostError("the checkpoint taken before the command is gone")
        try:
            survey, _ = self._scan(turn.root, watch=watch)
        except (OSError, RoostError):
            self._db.rollback()
            raise
        else:
            self._note_folders(turn, made=survey.folders)
        finally:
            self.store.update(turn, tree=None, ignored=b"")
            self._db.commit()

    def end(self, turn: Turn) -> None:
        self._db.execute("DELETE FROM writes WHERE turn = ?", (turn.id,))
        self.store.update(turn, tree=None, ignored=b"", made=b"")
        self.store.move([turn], "applied")
        self._db.commit()
        pulse_file(self.store.home, turn.id).unlink(missing_ok=True)

    def _close_dead(self, turn: Turn, died: int) -> None:
        for path in self.being_written(turn.id):
            discard_drafts(Path(os.fsdecode(path)))
        with suppress(OSError, RoostError):  # its folder is gone or too large; that must not stop others
            if turn.tree:
                self.after_commands(turn, watch=False)
        with suppress(OSError, RoostError):
            for (call,) in self._db.execute("SELECT call FROM writes WHERE turn = ?", (turn.id,)).fetchall():
                self.after_write(turn, call, died)
        self.store.update(turn, crashed=1)
        self.end(turn)

    def _note_folders(self, turn: Turn, found: Iterable[bytes] = (), made: Iterable[bytes] = ()) -> None:
        (now,) = self.store.turns("id = ?", turn.id)
        own = {*now.made.split(b"\0")}
        kept = {*now.folders.split(b"\0"), *({*found} - own)}
        self.store.update(turn, folders=b"\0".join(kept), made=b"\0".join(own | {*made} - kept))

    def _watchers(self, root: bytes) -> list[Watcher]:
        return [
            Watcher(turn, {*turn.ignored.split(b"\0")}, time_of_death(self.store.home, turn.id))
            for turn in self.store.turns("state = 'open' AND tree IS NOT NULL AND root = ?", root)
        ]

    def _look_at(self, path: bytes) -> str:
        """One file's version, with which the trees that running commands watch are brought up to date."""
        version = ABSENT if behind_links({path}) else self.store.versions.capture(path)
        for root in self._held:
            if path.startswith(root + SEPARATOR) and SEPARATOR + b".git" + SEPARATOR not in path:
                watchers = [each for each in self._watchers(root) if each.ignored.isdisjoint(lineage(path))]
                if watchers:
                    tree = self.tree(root)
                    tree.load()
                    self._share_out(
                        tree.take_in(tree.versions([path], keep_old=True), {path: version}), watchers
                    )
                    tree.look_again([path])
        return version

    def _scan(self, root: bytes, *, watch: bool) -> tuple[Survey, set[bytes]]:
        """Bring the tree up to date, and credit each difference to the turns that watch it."""
        tree = self.tree(root)
        try:
            survey = tree.survey(watch=watch)
            watchers = self._watchers(root)
            changes, too_large = tree.look(survey, keep_old=bool(watchers))
            self._share_out(changes, watchers)
        except BaseException:
            self._trees.pop(root).close()  # what it has been told of may now be lost
            raise
        return survey, too_large

    def _share_out(self, changes: list[Change], watchers: list[Watcher]) -> None:
        in_hand = {path for (path,) in self._db.execute("SELECT path FROM writes")}  # of a file tool
        for watcher in watchers:
            for change in changes:
                # A file that only stopped being ignored is not new, and undo must not delete it.
                unveiled = change.old == ABSENT and not watcher.ignored.isdisjoint(lineage(change.path))
                if change.path not in in_hand and not unveiled:
                    self._credit(watcher.turn, change, watcher.died)

    def _credit(self, turn: Turn, change: Change, died: int | None) -> None:
        if died is not None and (changed := _changed_at(change.path)) > died:
            if died and change.new != ABSENT:
                if changed > end_of_commands(self.store.home, turn.id):
                    return
                change = replace(change, caveat=DOUBTFUL)  # a command may write as it is ended
            # A removal has only its folder's time, which any later change in that folder moves too.
            elif time.time_ns() - died > _PROMPT_NS:
                change = replace(change, caveat=DOUBTFUL)
        self.store.credit(turn, change)


def holds_home(root: bytes) -> bool:
    return Path.home().resolve().is_relative_to(os.fsdecode(root))


def _changed_at(path: bytes) -> int:
    for nearest in lineage(path):
        with suppress(OSError):
            return changed_at(os.lstat(nearest))
    return time.time_ns()


if __name__ == "__main__":
    if (Path(sys.argv[1]) / "checkpoints/v1.db").exists():
        with closing(Tracker(Path(sys.argv[1]))) as tracker:
            tracker.close_dead()
