"""Reads and writes one state of one file.

A version is "MODE:SHA256", or "" where there is no file. If the content could not be kept, "?" and the
file's size and time stand in for the digest, so that a change is still noticed.
"""

import errno
import hashlib
import os
import sqlite3
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

from roost.system import WINDOWS
from roost.system.files import BINARY, changed_at, set_owner
from roost.system.sharing import when_free

MAX_FILE_BYTES = 20 * 2**20
SETTLE_SECONDS = 1.1  # git compares whole seconds, so it can miss a second change to a file this new
ABSENT = ""
_BATCH_BYTES = 2**20
_BESIDE = b"/.roost-undo.tmp"


class Conflict(Exception):
    """Why a file has to be left as it is."""


def is_kept(version: str) -> bool:
    return "?" not in version


def status_of(path: bytes) -> os.stat_result | None:
    """None unless it is a file or a link."""
    try:
        status = os.lstat(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EACCES, errno.EPERM):
            return None
        raise
    return status if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None


def can_keep(path: bytes, status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or (status.st_size <= MAX_FILE_BYTES and os.access(path, os.R_OK))


def behind_links(paths: set[bytes]) -> set[bytes]:
    """Those whose folder has become a link, so that the name now leads to some other file."""
    moved = {folder for folder in set(map(os.path.dirname, paths)) if os.path.realpath(folder) != folder}
    return {path for path in paths if os.path.dirname(path) in moved} if moved else set()


def sweep(folders: set[bytes]) -> None:
    """Remove what a killed `put` left."""
    for folder in folders:
        with suppress(OSError):
            os.unlink(folder + _BESIDE)


def _read(path: bytes, status: os.stat_result) -> bytes | None:
    try:
        if stat.S_ISLNK(status.st_mode):
            return os.readlink(path)
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except FileNotFoundError:
        return None


def _identity(status: os.stat_result | None) -> tuple[int, int, int] | None:
    return (status.st_ino, status.st_size, changed_at(status)) if status else None


class Versions:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def capture(self, path: bytes) -> str:
        return self.capture_all([path]).get(path, ABSENT)

    def capture_all(self, paths: Iterable[bytes]) -> dict[bytes, str]:
        """Of those that exist."""
        unkept = {}

        def read() -> Iterator[tuple[bytes, int, bytes]]:
            for path in paths:
                if status := status_of(path):
                    if not can_keep(path, status):
                        unkept[path] = f"{status.st_mode:o}:?{status.st_size}-{status.st_mtime_ns}"
                    elif (data := _read(path, status)) is not None:
                        yield path, status.st_mode, data

        return self.keep_all(read()) | unkept

    def keep_all(self, files: Iterable[tuple[bytes, int, bytes | None]]) -> dict[bytes, str]:
        """Stores them in batches, so that the database is free meanwhile. The caller commits the last."""
        found, batch, size = {}, dict[str, bytes](), 0
        for path, mode, data in files:
            if size > _BATCH_BYTES:
                self._insert(batch)
                self._db.commit()
                batch, size = {}, 0
            digest = "?" if data is None else hashlib.sha256(data).hexdigest()
            found[path] = f"{mode:o}:{digest}"
            if data is not None and not any(
                self._db.execute("SELECT 1 FROM blobs WHERE digest = ?", (digest,))
            ):
                batch[digest] = zlib.compress(data, 1)
                size += len(batch[digest])
        self._insert(batch)
        return found

    def _insert(self, blobs: dict[str, bytes]) -> None:
        if blobs:
            self._db.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blobs.items())

    def content(self, version: str) -> bytes:
        if version == ABSENT:
            return b""
        row = self._db.execute("SELECT data FROM blobs WHERE digest = ?", (version[-64:],)).fetchone()
        try:
            return zlib.decompress(row[0] if row else b"")
        except zlib.error:
            raise OSError(errno.EIO, "Its copy in the checkpoints is lost or damaged") from None

    def put(self, path: bytes, version: str, seen: os.stat_result | None, staged: bytes) -> None:
        """Replace the name itself, never what a link points to, provided that it is still as `seen`."""
        if version == ABSENT:
            _require_unchanged(path, seen)
            when_free(lambda: os.unlink(path))
            return
        if not WINDOWS:  # where it would bring the home's access list along
            try:  # written outside the project, where a kill leaves nothing behind
                self._put_through(staged, path, version, seen)
                return
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
        self._put_through(os.path.dirname(path) + _BESIDE, path, version, seen)

    def _put_through(self, temporary: bytes, path: bytes, version: str, seen: os.stat_result | None) -> None:
        mode, folder = int(version.partition(":")[0], 8), os.path.dirname(path)
        data = self.content(version)
        try:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
            os.makedirs(folder, exist_ok=True)
            if stat.S_ISLNK(mode):
                os.symlink(data, temporary)
            else:
                with open(
                    os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, 0o600), "wb"
                ) as file:
                    file.write(data)
                with suppress(OSError):  # the group that the file or a shared folder would give it
                    set_owner(temporary, -1, (seen or os.stat(folder)).st_gid)
                os.chmod(temporary, stat.S_IMODE(mode))
            _require_unchanged(path, seen)
            if os.path.isdir(path) and not os.path.islink(path):
                os.rmdir(path)
            when_free(lambda: os.replace(temporary, path))
        except OSError as error:
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
                raise Conflict("something else is in its place") from None
            raise OSError(error.errno, error.strerror) from None  # never name the temporary file
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)


def _require_unchanged(path: bytes, seen: os.stat_result | None) -> None:
    if _identity(status_of(path)) != _identity(seen):
        raise Conflict("changed since")
