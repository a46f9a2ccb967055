"""Finds every command that a shell line would run, without running any."""

from pathlib import Path

from roost.policy.shell.command import Command
from roost.policy.shell.state import State, Stream
from roost.policy.shell.syntax import MAX_LENGTH, TooComplexError
from roost.policy.shell.walk import Walk


def analyse(line: str, cwd: Path, user_home: Path, roost_home: Path) -> tuple[Command, ...]:
    """The commands of `line`, never none. Whatever is not understood is among them, marked as such."""
    start = State((cwd,), {"HOME": str(user_home), "ROOST_HOME": str(roost_home)})
    walk = Walk(start, user_home)
    readable = line[:MAX_LENGTH].replace("\0", "").encode(errors="replace").decode()
    if readable != line:
        walk.doubt(line)
    try:
        walk.script(readable, start, Stream())
    except (TooComplexError, RecursionError):
        walk.doubt(line)
    return tuple(dict.fromkeys(walk.commands)) or (Command(text=line, read_only=True),)
