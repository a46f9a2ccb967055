"""Finds what may have changed in a tree: by asking git, or the system while it watches the tree."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct

from roost.features.coding.undo.index import Index
from roost.features.coding.undo.store import lineage
from roost.features.coding.undo.versions import behind_links, status_of
from roost.protocol.errors import RoostError
from roost.system import LINUX
from roost.system.changes import Changes
from roost.system.paths import SEPARATOR, is_link

MAX_FILES = 200_000


class Survey(Struct):
    suspects: set[bytes] = set()  # files that are new, touched or gone
    ignored: set[bytes] = set()
    folders: set[bytes] = set()  # those with no indexed file, which may be empty


def is_folder(path: bytes) -> bool:
    return os.path.isdir(path) and not is_link(path)


def _is_closed(path: bytes) -> bool:
    return is_folder(path) and not os.access(path, os.R_OK | os.X_OK)


class Scanner:
    def __init__(self, index: Index, home: Path) -> None:
        self._index, self._home = index, os.fsencode(home.resolve())
        self.can_watch = LINUX
        self._changes: Changes | None = None
        self._last = Survey()

    def watch(self, folders: Iterable[bytes]) -> None:
        """Given the indexed folders before a survey, it is told of each later change."""
        self.close()
        try:
            for folder in sorted(folders):  # each after its parent, which tells if it comes too late
                self._changes = self._changes or Changes(self._index.root)
                self._changes.watch(folder)
        except OSError:
            self.can_watch = False
            self.close()

    def survey(self) -> Survey:
        """Of the whole tree."""
        touched, others, complained = self._index.compare()
        found = Survey(touched)
        if complained:
            self._add_unreachable(found)
        replaced = {*filter(is_folder, touched)}
        return self._walk(found, others | (replaced - behind_links(replaced)))

    def update(self, is_known: Callable[[bytes], bool]) -> Survey | None:
        """The last survey, with what has changed since. None unless the system can tell all of that."""
        if self._changes is None:
            return None
        try:
            changed = {path for path in self._changes.take() if not path.endswith(b"/.git")}
        except OSError:
            return None
        there = {*filter(os.path.lexists, changed - behind_links(changed))}
        if any(path.endswith(b"/.gitignore") for path in changed) or any(map(_has_other_names, there)):
            return None
        known, last = {*filter(is_known, changed)}, self._last
        found = Survey(last.suspects | known, last.ignored - changed, last.folders - changed)
        return self._walk(found, {path for path in there if path not in known or is_folder(path)})

    def close(self) -> None:
        if self._changes:
            self._changes.close()
            self._changes = None

    def _add_unreachable(self, found: Survey) -> None:
        """What a closed folder hides must not count as new later. What a looping link hides is gone."""
        entries, root = self._index.entries(), self._index.root
        parents = set(map(os.path.dirname, entries))
        folders = {each for parent in parents for each in lineage(parent) if len(each) > len(root)}
        found.ignored.update(filter(_is_closed, folders))
        links = tuple(folder + SEPARATOR for folder in folders if is_link(folder))
        found.suspects.update(path for path in entries if path.startswith(links))

    def _walk(self, found: Survey, level: set[bytes]) -> Survey:
        """New folders are walked here, since git would stop at a nested repository."""
        while level:
            ignored = {*self._index.ignored(level), self._home} - {self._index.root}
            found.ignored |= level & ignored
            wanted, level = level - ignored, set()
            for path in wanted:
                if not is_folder(path):
                    found.suspects.add(path)
                elif not _is_closed(path):
                    found.folders.add(path)
                    self._watch(path)
                    level.update(path + SEPARATOR + name for name in os.listdir(path) if name != b".git")
                else:
                    found.ignored.add(path)
            if len(found.suspects) + len(level) > MAX_FILES:
                raise RoostError(f"the folder has over {MAX_FILES:,} files")
        self._last = found
        return found

    def _watch(self, folder: bytes) -> None:
        try:
            if self._changes:
                self._changes.watch(folder)
        except OSError:
            self.close()


def _has_other_names(path: bytes) -> bool:
    """A change to a hard link is told only of the name that was used."""
    return bool((status := status_of(path)) and status.st_nlink > 1)
