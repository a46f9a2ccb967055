"""Ends a workspace's commands if Roost dies without doing so."""

import shlex
from collections.abc import Sequence
from contextlib import suppress

from roost import subprocesses
from roost.system import groups, pipes

# Each line replaces the list of groups. The input ends when Roost does, however that happens.
# A shell waits in far less memory than Python, which starts only if there is work for it.
# It prints a line once the commands are suspended, unless one was just starting and so is in no known
# group. It closes its output once they have ended. Nobody need be reading.
_SCRIPT = """trap '' PIPE; state= groups=; while read -r word line; do state=$word groups=$line; done
for group in $groups; do kill -s STOP -- "-$group"; done
[ "$state" = starting ] || echo; "$@" $groups; exec >/dev/null"""


class Watchdog:
    def __init__(
        self, token: str, afterwards: Sequence[str] = (), lifeline: int = subprocesses.DEVNULL
    ) -> None:
        """`token` starts the mark of every command to be ended. `afterwards` runs once they have."""
        self._groups: set[int] = set()
        self._process: subprocesses.Popen[bytes] | None = None
        if groups.END_WITH_ROOST:
            return
        command = [
            "/bin/sh",
            "-c",
            f"{_SCRIPT}\n{shlex.join(afterwards)}",
            "sh",
            *subprocesses.python_module("roost.workspace.process_tree", token),
        ]
        self._process = subprocesses.detach(command, cwd="/", stdin=subprocesses.PIPE, stdout=lifeline)
        assert self._process.stdin
        pipes.make_blocking(self._process.stdin.fileno(), False)

    def expect(self) -> None:
        """A command is about to start. `watch` follows."""
        self._report("starting")

    def watch(self, group: int) -> None:
        self._groups.add(group)
        self._report()

    def forget(self, group: int) -> None:
        self._groups.discard(group)
        self._report()

    def dismiss(self) -> None:
        if self._process and self._process.stdin:
            self._process.kill()
            self._process.wait()
            self._process.stdin.close()

    def _report(self, state: str = "known") -> None:
        if self._process and (pipe := self._process.stdin) and not pipe.closed:
            with suppress(BrokenPipeError):  # commands still work if somebody killed the watchdog
                pipe.write(" ".join(map(str, [state, *self._groups])).encode() + b"\n")
