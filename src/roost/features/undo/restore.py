"""Moves one turn's files back or forward, sparing whatever was edited since."""

import os
from contextlib import suppress

from msgspec import Struct

from roost.console.text import printable
from roost.features.undo.store import Change, Checkpoints, Turn, lineage
from roost.features.undo.versions import ABSENT, behind_links, is_kept
from roost.protocol.errors import describe

_DONE = {"created": "restored", "modified": "restored", "deleted": "removed"}


class Restored(Struct, frozen=True):
    """The data of `files.restored`."""

    action: str  # undo or redo
    checkpoint: str
    files: list[dict[str, str]]  # `path`, and `kind`: what has just happened to it
    conflicts: list[dict[str, str]]  # `path` and `reason`
    crashed: bool

    def text(self, limit: int | None = None) -> str:
        lines = [f"  {_DONE[file['kind']]:<9}{file['path']}" for file in self.files[:limit]]
        if len(lines) < len(self.files):
            lines.append(f"  and {len(self.files) - len(lines)} more")
        lines += [f"  conflict {file['path']}: {file['reason']}" for file in self.conflicts[:limit]]
        if self.crashed and self.action == "undo":
            lines.append(
                "That turn was killed, so edits made after it may be among these. Redo restores them."
            )
        verb = "Undid" if self.action == "undo" else "Redid"
        return printable("\n".join([f"{verb} a turn's changes to files:", *lines]))


def restore(store: Checkpoints, turn: Turn) -> Restored:
    """Undo an applied turn, or redo an undone one. If it is interrupted, running it again finishes it."""
    undoing = turn.state == "applied"
    steps = [Change(c.path, c.new, c.old) if undoing else c for c in store.changes(turn)]
    result = Restored("undo" if undoing else "redo", turn.id, [], [], bool(turn.crashed))
    kept_folders = {*turn.folders.split(b"\0"), turn.root}
    # Removals first: a file may stand where a folder has to go.
    for step in sorted(steps, key=lambda step: step.new != ABSENT):
        try:
            reason = _take(store, step)
        except OSError as error:
            reason = describe(error)
        if reason:
            result.conflicts.append({"path": turn.label(step.path), "reason": reason})
            continue
        result.files.append({"path": turn.label(step.path), "kind": step.kind})
        if step.new == ABSENT:
            _remove_empty_folders(step.path, kept_folders)
    store.set_state(turn, "undone" if undoing else "applied")
    return result


def _take(store: Checkpoints, step: Change) -> str | None:
    """Make the change, or say why not."""
    if behind_links({step.path}):
        return "its folder is now a link; left as it is"
    current = store.versions.capture(step.path)
    if current == step.new:
        return None
    if current != step.old:
        return "changed since; left as it is"
    if not (is_kept(step.old) and is_kept(step.new)):
        return "too large or unreadable for a checkpoint; left as it is"
    store.versions.put(step.path, step.new)
    return None


def _remove_empty_folders(path: bytes, kept: set[bytes]) -> None:
    with suppress(OSError):  # the first that is not empty ends it
        for folder in lineage(os.path.dirname(path)):
            if folder in kept:
                break
            os.rmdir(folder)
