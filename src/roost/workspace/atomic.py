"""Writes that either happen whole or leave the old content."""

import contextlib
import errno
import os
import shutil
import zlib
from pathlib import Path

from roost.system import WINDOWS
from roost.system.files import BINARY, set_owner, write_at
from roost.system.sharing import when_free
from roost.workspace.files import require_regular


def write_atomically(path: Path, data: bytes) -> None:
    """Write through symbolic links, making parent folders and keeping the mode, owner and hard links."""
    target = Path(os.path.realpath(path))
    try:
        old = check_writable(target)
        if old is None:
            target.parent.mkdir(parents=True, exist_ok=True)
            _replace(target, data, None)
        elif old.st_nlink > 1:
            _overwrite(target, data)
        else:
            try:
                _replace(target, data, old)
            except OSError as error:
                # The folder is not ours to change, the owner cannot be kept, or the file is a mount point.
                if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY):
                    raise
                _overwrite(target, data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # never name the temporary file


def discard_drafts(path: Path) -> None:
    """Remove the temporary file that a killed `write_atomically` left beside `path`."""
    target = Path(os.path.realpath(path))
    with contextlib.suppress(OSError):
        for draft in target.parent.glob(f"{_draft_prefix(target)}*.tmp"):
            draft.unlink()


def _draft_prefix(target: Path) -> str:
    return f".roost-{zlib.crc32(os.fsencode(target.name)):08x}-"


def check_writable(path: Path) -> os.stat_result | None:
    """The file's status, or None if it is new. A rename would ignore a read-only mode, and so would root."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    require_regular(path, status)
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    return status


def _replace(target: Path, data: bytes, old: os.stat_result | None) -> None:
    temporary = target.with_name(f"{_draft_prefix(target)}{os.urandom(6).hex()}.tmp")
    fd = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, 0o600 if old else 0o666)
    try:
        try:
            if old and not WINDOWS:
                new = os.fstat(fd)
                if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                    set_owner(fd, old.st_uid, old.st_gid)
                shutil.copystat(target, temporary)  # the mode, and on Linux the extended attributes
                os.utime(fd)
            _write_at(fd, data, 0)
            os.fsync(fd)
        finally:
            os.close(fd)  # Windows renames no open file
        when_free(lambda: os.replace(temporary, target))
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    sync_folder(target.parent)


def _overwrite(target: Path, data: bytes) -> None:
    """Keep the inode. The file grows first, so a full disk is met before any old byte is replaced."""
    fd = when_free(lambda: os.open(target, os.O_WRONLY | BINARY))
    try:
        size = os.fstat(fd).st_size
        try:
            _write_at(fd, data[size:], size)
            os.fsync(fd)
        except OSError:
            os.ftruncate(fd, size)
            raise
        _write_at(fd, data[:size], 0)
        os.ftruncate(fd, len(data))
        os.fsync(fd)
    finally:
        os.close(fd)


def _write_at(fd: int, data: bytes, offset: int) -> None:
    view, done = memoryview(data), 0
    while done < len(data):
        done += write_at(fd, view[done:], offset + done)


def sync_folder(folder: Path) -> None:
    # The new content is in place by now, and some file systems cannot sync a folder.
    with contextlib.suppress(OSError):
        fd = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)
