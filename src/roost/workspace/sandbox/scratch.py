"""What a session's sandboxes keep on disk."""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_PLACEHOLDER = stat.S_IFDIR | stat.S_ISVTX | stat.S_IRWXU  # the odd mode tells it from a person's folder


class Scratch:
    def __init__(self, root: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="roost-sandbox-")).resolve()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.stand_in = self.folder / "hidden"
        self.stand_in.write_text("# Hidden by Roost's sandbox. The real file is unchanged.\n")
        self.unreadable = self.folder / "unreadable"
        self.unreadable.touch(0)
        self._root = root
        self._lock: int | None = None
        self._reserved: set[Path] = set()

    def reserve(self, paths: Iterable[Path]) -> None:
        """Put an empty folder, which git ignores, at each missing path: only what exists can be read-only."""
        if self._lock is None:
            lock = os.open(self._root, os.O_RDONLY)
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except OSError:
                os.close(lock)
                raise
            self._lock = lock
        for path in paths:
            for step in (*reversed(path.parents), path):
                if not os.path.lexists(step) and os.access(step.parent, os.W_OK):
                    with suppress(FileExistsError, NotADirectoryError):
                        step.mkdir(stat.S_IMODE(_PLACEHOLDER))
                self._reserved.add(step)

    def release(self) -> None:
        """Remove the placeholders. That would undo another session's mounts, so the last one out does it."""
        if self._lock is None:
            return
        with suppress(BlockingIOError):
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for path in sorted(self._reserved, reverse=True):
                with suppress(OSError):  # somebody has put a file in it
                    if path.lstat().st_mode & ~stat.S_ISGID == _PLACEHOLDER:
                        path.rmdir()
        os.close(self._lock)
        self._lock = None

    def close(self) -> None:
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)
