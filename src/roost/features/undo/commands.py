import difflib

from roost.console.text import printable
from roost.core.command import Say
from roost.core.context import Context
from roost.features.undo.store import Checkpoints, Turn
from roost.features.undo.timeline import NothingToDo, Timeline
from roost.features.undo.versions import is_kept
from roost.protocol.errors import UsageError

_MAX_DIFF_CHARACTERS = 200_000


async def undo(ctx: Context, argument: str) -> Say:
    return Say((await _timeline(ctx, argument).undo()).text())


async def redo(ctx: Context, argument: str) -> Say:
    return Say((await _timeline(ctx, argument).redo()).text())


async def diff(ctx: Context, argument: str) -> Say:
    try:
        return Say(await _timeline(ctx, argument).show_last(_render))
    except NothingToDo:
        return Say("No changes to show.")


async def rewind(ctx: Context, argument: str) -> Say:
    if argument and not (argument.isdecimal() and len(argument) < 10):
        raise UsageError("Use /rewind or /rewind N, where N is a number of turns.")
    count = int(argument or 1)
    results = await _timeline(ctx).rewind(count)
    return Say("\n".join([f"Took back {count} turn(s).", *(result.text() for result in results)]))


def _timeline(ctx: Context, unexpected: str = "") -> Timeline:
    if unexpected:
        raise UsageError("This command takes no argument.")
    session = ctx.session
    return Timeline(session.config.home, session.store, session.id, session.journal)


def _render(store: Checkpoints, turn: Turn) -> str:
    lines, room = [], _MAX_DIFF_CHARACTERS
    for change in store.changes(turn):
        lines.append(f"{change.kind} {turn.label(change.path)}")
        if room <= 0 or not (is_kept(change.old) and is_kept(change.new)):
            lines.append("(too large to show)")
            continue
        sides = [store.versions.content(version) for version in (change.old, change.new)]
        if any(b"\0" in side or len(side) > _MAX_DIFF_CHARACTERS for side in sides):
            lines.append("(binary, or too large to show)")
            continue
        old, new = (side.decode(errors="replace").splitlines() for side in sides)
        hunks = list(difflib.unified_diff(old, new, lineterm=""))[2:]
        lines += hunks or ["(no line differs)"]
        room -= sum(map(len, hunks))
    return printable("\n".join(lines))
