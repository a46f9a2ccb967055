"""Opens files, and remembers what the model has seen so that it overwrites nothing unawares."""

import errno
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Literal

from roost.protocol.errors import ToolError
from roost.system.files import BINARY, WITHOUT_WAITING, changed_at
from roost.system.sharing import when_free

MAX_PATH = 4096  # Linux opens no longer one, and work on each folder above a path grows with its square
SMALL = 256 * 1024  # bytes that are read at once, without leaving the event loop
_PATIENCE = 0.3  # seconds: short, since that loop waits

# A small file is known by its content, a large one by its inode, size and time.
Version = int | tuple[int, int, int]
# "reworked": changed since it was read, but by the session's own command or hook, such as a formatter.
State = Literal["unread", "current", "reworked", "changed"]


class OpenFile:
    """A regular file and its first bytes. A folder raises `IsADirectoryError`."""

    def __init__(self, path: Path) -> None:
        # Look before opening: opening a pipe or a device can block, or disturb whoever is using it.
        status = os.stat(path)
        require_regular(path, status)
        self.fd = when_free(lambda: os.open(path, os.O_RDONLY | BINARY | WITHOUT_WAITING), _PATIENCE)
        try:
            # Room for `SMALL` would be mapped and unmapped for each file.
            self.head = os.read(self.fd, min(status.st_size + 1, SMALL) if status.st_size else SMALL)
            # It has grown, or is under /proc, where files report no size and arrive in pieces.
            while len(self.head) > status.st_size and (more := os.read(self.fd, SMALL - len(self.head))):
                self.head += more
        except OSError:
            os.close(self.fd)
            raise
        self.size = max(status.st_size, len(self.head))
        self.whole = len(self.head) < SMALL
        self.version = _version(self.head, status)

    def read_all(self) -> bytes:
        if self.whole:
            return self.head
        with open(self.fd, "rb", closefd=False) as stream:
            stream.seek(0)
            return stream.read()

    def __enter__(self) -> "OpenFile":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        os.close(self.fd)


class UnsavedFile(OpenFile):
    """What an editor holds for a file, in place of what is on disk."""

    def __init__(self, data: bytes) -> None:
        self.head, self.size, self.whole, self.version = data, len(data), True, hash(data)

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        pass


class Files:
    def __init__(self) -> None:
        self._seen: dict[Path, Version] = {}
        self._reworked: set[object] = set()  # the stamps that the session left on files

    def remember(self, path: Path, version: Version) -> None:
        self._seen[path] = version

    def state(self, path: Path, version: Version) -> State:
        """How a file compares with what was last read or written, under any spelling of its path."""
        if self._seen.get(path) == version:
            return "current"
        real = os.path.realpath(path)
        seen = [known for name, known in self._seen.copy().items() if os.path.realpath(name) == real]
        if not seen:
            return "unread"
        if version in seen:
            return "current"
        return "reworked" if _stamp(path) in self._reworked else "changed"

    def remember_written(self, path: Path, data: bytes) -> None:
        self.remember(path, _version(data, os.stat(path)))


@contextmanager
def own_work(agents: Collection[Files], only: Collection[Path] | None = None) -> Iterator[None]:
    """Whatever happens meanwhile to a file that was read, or to `only` these, is put down to the session."""
    paths = {path for files in agents for path in files._seen.copy()} if only is None else only
    before = [(path, _stamp(path)) for path in paths]
    try:
        yield
    finally:
        left = {now for path, stamp in before if (now := _stamp(path)) not in (stamp, None)}
        for files in agents:
            files._reworked |= left


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, changed_at(status)


def require_regular(path: Path, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if not stat.S_ISREG(status.st_mode):
        kind = {stat.S_IFIFO: "pipe", stat.S_IFSOCK: "socket"}.get(stat.S_IFMT(status.st_mode), "device")
        raise ToolError("validation", f"{path} is a {kind}, not a regular file.")


def _version(head: bytes, status: os.stat_result) -> Version:
    return hash(head) if len(head) < SMALL else (status.st_ino, status.st_size, status.st_mtime_ns)
