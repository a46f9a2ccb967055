"""Borrows the files that a git repository already holds, so that a checkpoint need not copy them.

The loan is a copy of the repository's index and hard links to its objects, which outlast a `git gc` and the
removal of `.git`. It stands in for a file only until a turn changes it: then the content is copied.
"""

import os
import shutil
import time
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from roost import subprocesses
from roost.features.coding.undo import versions
from roost.features.coding.undo.index import TIME_LIMIT, Index
from roost.protocol.errors import RoostError
from roost.system import WINDOWS
from roost.system.files import changed_at
from roost.workspace.copies.git import Git
from roost.workspace.workspace import repository_root

_ID = 40  # the length of an object's name
_ID_AT, _NAME_AT = 9, 52  # in "H 100644 ID 0\tNAME"
_PLAIN = (b"H 10", b"H 12")  # a file or link: no conflict, submodule, or entry that git is told to trust
_CONVERTED = ":(top,exclude,attr:!filter !ident !working-tree-encoding)"
_SPARSE = b"sdir\0\0\0\0"  # the extension that marks such an index
_BATCH_BYTES = 32 * 2**20


class Repository(Struct, frozen=True):
    top: bytes
    index: bytes
    objects: bytes

    @classmethod
    def around(cls, root: bytes) -> "Repository | None":
        # Windows cannot remove a link to a read-only file, and a file in use there would hold up `git gc`.
        if WINDOWS or not repository_root(Path(os.fsdecode(root))):
            return None
        asked = ("--show-object-format", "--show-toplevel", "--git-path", "index", "--git-path", "objects")
        try:
            hashing, top, index, objects = _ask(root, "rev-parse", *asked).splitlines()
        except (OSError, RoostError, ValueError):
            return None
        found = cls(top, os.path.join(root, index), os.path.join(root, objects))
        usable = hashing == b"sha1" and (root + b"/").startswith(top + b"/") and os.path.isfile(found.index)
        return found if usable else None

    def object_files(self) -> tuple[list[bytes], list[bytes]]:
        """Those of its packs, and the loose ones."""
        folders = {
            name: os.listdir(self.objects + b"/" + name)
            for name in os.listdir(self.objects)
            if len(name) == 2 or name == b"pack"
        }
        packs = [b"pack/" + name for name in folders.pop(b"pack", ()) if name.endswith((b".pack", b".idx"))]
        return packs, [folder + b"/" + name for folder, names in folders.items() for name in names]


class Loan:
    """The borrowed files, sorted by their names below the root. One whose mode is 0 is not lent after all."""

    def __init__(
        self, index: Index, names: list[bytes], ids: bytes, modes: bytes = b"", sizes: bytes = b""
    ) -> None:
        self._index, self.names, self.ids = index, names, ids
        self.modes, self.sizes = array("I", modes), array("I", sizes)

    @classmethod
    def begin(cls, index: Index, repository: Repository) -> "Loan":
        """Makes `index` a copy of the repository's. Nothing is lent before `secure`."""
        shutil.copy2(repository.index, os.fsencode(index.folder / "index"))  # git doubts what is as new as it
        index.top = repository.top
        if _SPARSE in (index.folder / "index").read_bytes():
            raise RoostError("a sparse index does not name each file")
        entries = index.git("ls-files", "-z", "-v", "--stage").split(b"\0")[:-1]
        plain = [entry for entry in entries if entry.startswith(_PLAIN)]
        if len(plain) < len(entries):
            index.mark_seen(
                set(), {index.root + b"/" + e[_NAME_AT:] for e in entries if not e.startswith(_PLAIN)}
            )
        return cls(index, [e[_NAME_AT:] for e in plain], b"".join([e[_ID_AT : _ID_AT + _ID] for e in plain]))

    def secure(self, repository: Repository, object_files: list[bytes]) -> set[bytes]:
        """Returns the files that it cannot vouch for, which have to be copied."""
        root = self._index.root
        with ThreadPoolExecutor(2) as pool:
            converted = pool.submit(_ask, repository.top, "ls-files", "-z", _CONVERTED)
            stored = pool.submit(self._link, repository.objects, object_files)
            self._note_modes()
        # An object of another size is missing, or had its line endings changed on the way in.
        for n, (size, found) in enumerate(zip(self.sizes, stored.result(), strict=True)):
            if b"%d" % size != found:
                self.modes[n] = 0
        for name in converted.result().split(b"\0")[:-1]:
            if (at := self._find(repository.top + b"/" + name)) is not None:
                self.modes[at] = 0
        return {root + b"/" + name for name, mode in zip(self.names, self.modes, strict=True) if not mode}

    def lends(self, path: bytes) -> bool:
        return (at := self._find(path)) is not None and bool(self.modes[at])

    def reaches_into(self, folder: bytes) -> bool:
        start = folder.removeprefix(self._index.root + b"/") + b"/"
        at = bisect_left(self.names, start)
        return any(name.startswith(start) for name in self.names[at : at + 1])

    def fetch(self, paths: list[bytes]) -> Iterator[tuple[bytes, int, bytes | None]]:
        """Each with its mode and content as they were borrowed. None if the object is gone."""
        batches: list[list[tuple[bytes, int]]] = []
        room = 0
        for path in paths:
            if (at := self._find(path)) is not None:
                if room <= 0:
                    batches.append([])
                    room = _BATCH_BYTES
                batches[-1].append((path, at))
                room -= self.sizes[at]
        for batch in batches:
            asked = b"".join(self.ids[at * _ID : (at + 1) * _ID] + b"\n" for _, at in batch)
            told, start = self._index.git("cat-file", "--buffer", "--batch=%(objectsize)", stdin=asked), 0
            for path, at in batch:
                end = told.index(b"\n", start)
                size, start = told[start:end], end + 1
                yield path, self.modes[at], told[start : start + int(size)] if size.isdigit() else None
                start += int(size) + 1 if size.isdigit() else 0

    def _find(self, path: bytes) -> int | None:
        name = path.removeprefix(self._index.root + b"/")
        at = bisect_left(self.names, name)
        return at if self.names[at : at + 1] == [name] else None

    def _note_modes(self) -> None:
        """Git keeps only one bit of each."""
        settled = int((time.time() - versions.SETTLE_SECONDS) * 1e9)
        self.modes, self.sizes = (array("I", [0]) * len(self.names) for _ in range(2))
        root = os.open(self._index.root, os.O_RDONLY)  # short paths halve the time
        try:
            for n, name in enumerate(self.names):
                try:
                    status = os.lstat(name, dir_fd=root)
                except OSError:
                    continue
                if changed_at(status) < settled and status.st_size <= versions.MAX_FILE_BYTES:
                    self.modes[n], self.sizes[n] = status.st_mode, status.st_size
        finally:
            os.close(root)

    def _link(self, objects: bytes, files: list[bytes]) -> list[bytes]:
        """Returns the size of each file's object, as found among the links."""
        own = os.fsencode(self._index.folder / "objects")
        for folder in set(map(os.path.dirname, files)):
            os.makedirs(own + b"/" + folder, exist_ok=True)
        for name in files:
            with suppress(FileNotFoundError):  # a `git gc` is at work
                os.link(objects + b"/" + name, own + b"/" + name)
        asked = b"".join([self.ids[at : at + _ID] + b"\n" for at in range(0, len(self.ids), _ID)])
        return self._index.git(
            "cat-file", "--buffer", "--batch-check=%(objectsize)", stdin=asked
        ).splitlines()


def _ask(folder: bytes, *arguments: str) -> bytes:
    """The user's repository, which gets to run no program: a partial clone would fetch what it lacks."""
    git = Git(Path(os.fsdecode(folder)), os.environ, GIT_ALLOW_PROTOCOL="")
    done = subprocesses.run_blocking(git.command(*arguments), cwd=folder, env=git.environ, timeout=TIME_LIMIT)
    if done.code:
        raise RoostError(f"git failed: {done.errors}")
    return done.stdout
