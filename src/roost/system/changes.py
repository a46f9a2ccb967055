"""Which names in a tree have changed, told by Linux's inotify.

The kernel queues an event before the call that caused it returns, so the answer is complete when it is read.
The other systems' services, and the watchers built on them, report after a delay.
"""

import errno
import os
import struct
import sys
from pathlib import Path

from roost.system import LINUX
from roost.system.mounts import doubtful_mounts

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 2, 4, 8, 0x40, 0x80, 0x100, 0x200
_OVERFLOW, _WATCH_ENDED, _ONLY_FOLDER, _NO_FOLLOW, _IS_FOLDER = 0x4000, 0x8000, 1 << 24, 1 << 25, 1 << 30
_WANTED = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_EVENT = struct.Struct("iIII")  # the watch, the kind, a cookie, and the length of the name that follows
_SHARE = 8  # the user's editor needs watches too, so a tree gets an eighth of those allowed
if sys.platform == "linux":
    _QUEUE_FLAGS = os.O_NONBLOCK | os.O_CLOEXEC
else:
    _QUEUE_FLAGS = 0


class Changes:
    """Raises `OSError` wherever it could not tell of every change."""

    def __init__(self, root: bytes) -> None:
        place = os.fsdecode(root) + "/"
        if not LINUX or any(place.startswith(at) or at.startswith(place) for at in doubtful_mounts()):
            raise OSError(errno.ENOTSUP, "changes are not reported here")
        import ctypes

        # These calls keep the GIL: each is shorter than handing it to a busy thread and getting it back.
        self._libc, self._errno = ctypes.PyDLL(None, use_errno=True), ctypes.get_errno
        self._limit = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // _SHARE
        self._root, self._root_status = root, os.stat(root)
        self._folders: dict[int, bytes] = {}
        self._queue = open(self._checked(self._libc.inotify_init1(_QUEUE_FLAGS)), "rb", 0)  # noqa: SIM115

    def watch(self, folder: bytes) -> None:
        """Its own entries, not those of the folders in it."""
        flags = _WANTED | _ONLY_FOLDER | _NO_FOLLOW
        try:
            watch = self._checked(self._libc.inotify_add_watch(self._queue.fileno(), folder, flags))
        except (FileNotFoundError, NotADirectoryError):
            return  # its parent tells when it comes back
        if self._folders.setdefault(watch, folder) != folder:
            raise OSError(errno.ELOOP, "one folder has two names")
        if len(self._folders) > self._limit:
            raise OSError(errno.ENOSPC, "too many folders to watch")

    def take(self) -> set[bytes]:
        """The paths that were made, written, moved or removed since the last call."""
        if not os.path.samestat(os.stat(self._root), self._root_status):
            raise OSError(errno.ESTALE, "the folder was replaced")
        changed = set()
        while events := self._queue.read(1 << 20):
            at = 0
            while at < len(events):
                watch, kind, _, length = _EVENT.unpack_from(events, at)
                at += _EVENT.size + length
                # What happens to a whole folder is not told of the files in it.
                whole = kind & _WATCH_ENDED or (kind & _IS_FOLDER and not kind & (_CREATE | _DELETE))
                if whole or kind & _OVERFLOW:
                    raise OSError(errno.ESTALE, "changes went untold")
                if name := events[at - length : at].rstrip(b"\0"):
                    changed.add(self._folders[watch] + b"/" + name)
        return changed

    def close(self) -> None:
        self._queue.close()

    def _checked(self, result: int) -> int:
        if result < 0:
            raise OSError(self._errno(), os.strerror(self._errno()))
        return result
