"""Finds the files that a sandbox must guard. It runs before every command, because files come and go.

A folder is listed again only if it has changed. Each name that is added, removed or renamed moves its
folder's change time, which no program can set back.
"""

import os
import threading
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from msgspec import Struct

from roost.protocol.errors import ToolError
from roost.system.files import changed_at
from roost.system.mounts import doubtful_mounts

MAX_ENTRIES = 1_000_000

_KERNEL = ("/proc", "/sys", "/dev")
_SETTLED_NS = 2 * 10**9  # some disks keep whole seconds, so two changes close together can share a time

# From a place, a folder at or under it and its entries, to the names worth a closer look.
# It may go by nothing but their names and kinds, since its answer is kept.
Shortlist = Callable[[str, str, Sequence[os.DirEntry[str]]], Collection[str]]
_Stamp = tuple[int, int, int]


class _Listing(Struct, frozen=True):
    stamp: _Stamp | None  # None if it cannot tell a later change
    size: int
    folders: tuple[str, ...]
    shortlisted: tuple[str, ...]


class Survey:
    def __init__(self, places: Collection[Path], shortlist: Shortlist) -> None:
        self._places, self._shortlist = places, shortlist
        self._listings: dict[tuple[str, str], _Listing] = {}  # by place and folder
        self._lock = threading.Lock()

    def find(self, chosen: Callable[[str, str], bool]) -> set[Path]:
        """The outermost paths, at or under the places, that pass `chosen(path, name)`, with links resolved.

        A folder that cannot be listed is among them, since its files might still open by name.
        """
        with self._lock:
            return {Path(os.path.realpath(path)) for path in self._walk(chosen)}

    def _walk(self, chosen: Callable[[str, str], bool]) -> set[str]:
        tops = {str(place) for place in self._places if os.path.isdir(place)}
        found = {str(place) for place in self._places if chosen(str(place), place.name)}
        pending = [(top, top) for top in tops - found]
        skipped, doubtful = tops.union(_KERNEL), doubtful_mounts()
        earlier, self._listings = self._listings, {}
        settled, seen = time.time_ns() - _SETTLED_NS, 0
        while pending:
            top, folder = key = pending.pop()
            try:
                status = os.stat(folder)  # first, so that a change during the listing shows next time
                stamp = status.st_dev, status.st_ino, changed_at(status)
                listing = earlier.get(key)
                if listing is None or listing.stamp != stamp:
                    telling = stamp[2] < settled and not f"{folder}/".startswith(doubtful)
                    listing = self._list(top, folder, stamp if telling else None)
            except FileNotFoundError:
                continue
            except OSError:
                found.add(folder)
                continue
            self._listings[key] = listing
            for path in listing.shortlisted:
                if chosen(path, os.path.basename(path)):
                    found.add(path)
            for path in listing.folders:
                if path not in found and path not in skipped:
                    pending.append((top, path))
            if (seen := seen + listing.size) > MAX_ENTRIES:
                self._listings = {}
                raise ToolError(
                    "business",
                    f"The sandbox would have to check more than {MAX_ENTRIES} files. "
                    "Work in a smaller folder, narrow the path rules, or ask with unsandboxed=true.",
                )
        return found

    def _list(self, top: str, folder: str, stamp: _Stamp | None) -> _Listing:
        entries = list(os.scandir(folder))
        folders = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        shortlisted = [os.path.join(folder, name) for name in self._shortlist(top, folder, entries)]
        return _Listing(stamp, len(entries), tuple(folders), tuple(shortlisted))
