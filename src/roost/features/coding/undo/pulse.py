"""Tells whether a turn's process lives, and if not, when it died.

The process locks a file, and a shell that outlives it writes to the file at once. After a power cut, the
last beat stands in for that, as it always does on Windows.
"""

import os
import stat
from contextlib import ExitStack
from pathlib import Path

from roost import subprocesses
from roost.system import WINDOWS, locks
from roost.system.files import changed_at, open_movable

BEAT_SECONDS = 0.2
_AFTER_LAST_BEAT = int(2e9 * BEAT_SECONDS) if WINDOWS else 0  # in nanoseconds: it may have lived that long
_MOST_TO_END = 5 * 10**9  # nanoseconds from a crash until its commands are gone

# The input has a line once Roost has died and its commands are suspended, and ends once they have ended.
# The file's modification time keeps the first, and its change time the second. Then the turn is closed.
_SCRIPT = 'read -r _; echo; exec >/dev/null; read -r _; chmod a-w "$0"; exec "$@"'


def pulse_file(home: Path, turn_id: str) -> Path:
    return home / "checkpoints" / f"{turn_id}.pulse"


def time_of_death(home: Path, turn_id: str) -> int | None:
    """In nanoseconds. None while the process lives, and 0 if there is no telling."""
    try:
        with open(pulse_file(home, turn_id), "rb") as file:
            locks.lock(file, shared=True, wait=False)
            return os.fstat(file.fileno()).st_mtime_ns + _AFTER_LAST_BEAT
    except BlockingIOError:
        return None
    except FileNotFoundError:
        return 0


def end_of_commands(home: Path, turn_id: str) -> int:
    """In nanoseconds: until when a dead turn's commands could write. 0 if they died with the machine."""
    try:
        status = os.stat(pulse_file(home, turn_id))
    except FileNotFoundError:
        return 0
    if not status.st_size:
        return 0
    return status.st_mtime_ns + _MOST_TO_END if status.st_mode & stat.S_IWUSR else changed_at(status)


class Pulse:
    def __init__(self, home: Path, turn_id: str, lifeline: int) -> None:
        self._path = path = pulse_file(home, turn_id)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with ExitStack() as stack:
            file = stack.enter_context(open(open_movable(path, 0o666), "ab"))
            locks.lock(file)
            if not WINDOWS:
                closer = subprocesses.python_module("roost.features.coding.undo.tracker", str(home))
                command = ["/bin/sh", "-c", _SCRIPT, str(path), *closer]
                shell = subprocesses.detach(command, cwd="/", stdin=lifeline, stdout=file)
                stack.enter_context(shell)
                stack.callback(shell.kill)
            self._cleanup = stack.pop_all()

    def beat(self) -> None:
        os.utime(self._path)

    def stop(self) -> None:
        self._cleanup.close()
