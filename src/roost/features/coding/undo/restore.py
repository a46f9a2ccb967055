"""Moves turns' files back or forward, as one act that can be taken up again wherever it stopped.

A file is only ever replaced or removed when its present content is safe in the store.
"""

import os
from contextlib import suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from roost.features.coding.undo.events import Action, Restored
from roost.features.coding.undo.marks import unfinished_mark
from roost.features.coding.undo.store import DOUBTFUL, MIXED, Change, Checkpoints, Turn, lineage
from roost.features.coding.undo.versions import ABSENT, Conflict, behind_links, is_kept, status_of, sweep
from roost.protocol.errors import describe

# What a file that cannot be moved does to the act. `spare` goes on past an edit, but not past a failure.
OnConflict = Literal["stop", "spare", "keep", "force"]


def merged(results: list[Restored]) -> Restored:
    return replace(
        results[-1],
        files=list({file["path"]: file for result in results for file in result.files}.values()),
        conflicts=list({file["path"]: file for result in results for file in result.conflicts}.values()),
        crashed=any(result.crashed for result in results),
        resumed=any(result.resumed for result in results),
    )


class Act(Struct, frozen=True):
    action: Action
    turns: list[Turn]  # as they were before it, in the order in which they move
    on_conflict: OnConflict

    def begin(self, store: Checkpoints) -> None:
        """From here until `end`, the next undo or redo knows that it must stay on these turns."""
        for turn in self.turns:
            unfinished_mark(store.home, turn.root).touch()
        store.move(self.turns, f"{self.action}ing")

    def perform(self, store: Checkpoints) -> list[Restored]:
        results: list[Restored] = []
        for turn in self.turns:
            results.append(self._move_turn(store, turn))
            if not results[-1].finished:
                break
        return results

    def end(self, store: Checkpoints, results: list[Restored]) -> None:
        finished = {result.checkpoint for result in results if result.finished}
        for turn in self.turns:
            sides = {change.undone for change in store.changes(turn)}
            if turn.id in finished:
                sides = {self.action == "undo"}
            elif turn.on_the_way:  # some files may have moved with no record of it
                sides = {0, 1}
            store.update(turn, state="partial" if len(sides) > 1 else "undone" if 1 in sides else "applied")
        store.db.commit()
        for root in {turn.root for turn in self.turns}:
            if not on_the_way(store, root):
                unfinished_mark(store.home, root).unlink(missing_ok=True)

    def _move_turn(self, store: Checkpoints, turn: Turn) -> Restored:
        undoing, finished = self.action == "undo", True
        result = Restored(self.action, turn.id, [], [], bool(turn.crashed), resumed=turn.on_the_way)
        kept_folders, moved = {*turn.folders.split(b"\0"), turn.root}, []
        tidy(store, turn)
        # Removals first: a file may stand where a folder has to go.
        for change in sorted(store.changes(turn), key=lambda c: (c.old if undoing else c.new) != ABSENT):
            label = turn.label(change.path)
            try:
                arrived, step = self._move_file(store, turn, change)
            except (Conflict, OSError) as error:
                edit = isinstance(error, Conflict)
                reason = str(error) if edit else describe(error)
                result.conflicts.append({"path": label, "reason": f"{reason}; left as it is"})
                finished &= self.on_conflict == "keep" or (self.on_conflict == "spare" and edit)
                continue
            moved.append(replace(arrived, undone=undoing))
            if step:
                mixed = undoing and change.caveat == MIXED
                note = {"note": "only as far back as an edit made during the turn"} if mixed else {}
                result.files.append({"path": label, "kind": step.kind, **note})
            if (change.old if undoing else change.new) == ABSENT:
                _remove_empty_folders(change.path, kept_folders)
        for change in moved:
            store.save(turn, change)
        store.db.commit()
        return replace(result, finished=finished)

    def _move_file(self, store: Checkpoints, turn: Turn, change: Change) -> tuple[Change, Change | None]:
        """The change as it now stands, and the step that this act took, if any."""
        undoing, path = self.action == "undo", change.path
        source, target = (change.new, change.old) if undoing else (change.old, change.new)
        diverted = bool(behind_links({path}))
        status = None if diverted else status_of(path)
        current = ABSENT if diverted else store.versions.capture(path)
        store.db.commit()
        was_there = change.undone == undoing
        if current == target:
            return change, None if was_there else Change(path, source, target)
        if was_there and current != source and not turn.on_the_way:
            return change, None  # edited after this half of the act was done
        if diverted:
            raise Conflict("its folder is now a link")
        if not (is_kept(current) and is_kept(target)):
            raise Conflict("too large or unreadable for a checkpoint")
        if current != source or change.caveat == DOUBTFUL:
            if self.on_conflict != "force":
                raise Conflict("changed since" if current != source else "perhaps changed after the crash")
            change = Change(path, target, current) if undoing else Change(path, current, target, undone=1)
            store.save(turn, change)  # so that the opposite act brings back what is overwritten
            store.db.commit()
        store.versions.content(current)  # raises unless it could be given back
        store.versions.put(
            path, target, status, os.fsencode(store.index_folder(turn.root).with_suffix(".staged"))
        )
        return change, Change(path, current, target)


def on_the_way(store: Checkpoints, root: bytes) -> list[Turn]:
    return store.turns("state IN ('undoing', 'redoing') AND root = ?", root)


def tidy(store: Checkpoints, turn: Turn) -> None:
    if turn.on_the_way:
        sweep({os.path.dirname(change.path) for change in store.changes(turn)})


def _remove_empty_folders(path: bytes, kept: set[bytes]) -> None:
    with suppress(OSError):  # the first that is not empty ends it
        for folder in lineage(os.path.dirname(path)):
            if folder in kept or os.path.realpath(folder) != folder:
                break
            with suppress(FileNotFoundError):
                os.rmdir(folder)
