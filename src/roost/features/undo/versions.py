"""Reads and writes one state of one file.

A version is "MODE:SHA256", or "" where there is no file. If the content could not be kept, "?" and the
file's size and time stand in for the digest, so that a change is still noticed.
"""

import hashlib
import os
import sqlite3
import stat
import zlib
from contextlib import suppress

MAX_FILE_BYTES = 20 * 2**20
ABSENT = ""


def is_kept(version: str) -> bool:
    return "?" not in version


def status_of(path: bytes) -> os.stat_result | None:
    """None unless it is a file or a link."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    return status if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None


def can_keep(path: bytes, status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or (status.st_size <= MAX_FILE_BYTES and os.access(path, os.R_OK))


def behind_links(paths: set[bytes]) -> set[bytes]:
    """Those whose folder has become a link, so that the name now leads to some other file."""
    moved = {folder for folder in set(map(os.path.dirname, paths)) if os.path.realpath(folder) != folder}
    return {path for path in paths if os.path.dirname(path) in moved} if moved else set()


class Versions:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def capture(self, path: bytes) -> str:
        status = status_of(path)
        if status is None:
            return ABSENT
        if not can_keep(path, status):
            return f"{status.st_mode:o}:?{status.st_size}-{status.st_mtime_ns}"
        try:
            if stat.S_ISLNK(status.st_mode):
                data = os.readlink(path)
            else:
                with open(path, "rb") as file:
                    data = file.read()
        except FileNotFoundError:
            return ABSENT
        digest = hashlib.sha256(data).hexdigest()
        if not self._db.execute("SELECT 1 FROM blobs WHERE digest = ?", (digest,)).fetchone():
            self._db.execute("INSERT INTO blobs VALUES (?, ?)", (digest, zlib.compress(data, 1)))
        return f"{status.st_mode:o}:{digest}"

    def content(self, version: str) -> bytes:
        if version == ABSENT:
            return b""
        (data,) = self._db.execute("SELECT data FROM blobs WHERE digest = ?", (version[-64:],)).fetchone()
        return zlib.decompress(data)

    def put(self, path: bytes, version: str) -> None:
        """Replace the name itself, never what a link points to."""
        if version == ABSENT:
            os.unlink(path)
            return
        mode, folder = int(version.partition(":")[0], 8), os.path.dirname(path)
        os.makedirs(folder, exist_ok=True)
        temporary = folder + f"/.roost-{os.urandom(6).hex()}.tmp".encode()
        try:
            if stat.S_ISLNK(mode):
                os.symlink(self.content(version), temporary)
            else:
                with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                    file.write(self.content(version))
                os.chmod(temporary, stat.S_IMODE(mode))
            if os.path.isdir(path) and not os.path.islink(path):
                os.rmdir(path)
            os.replace(temporary, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
