"""Finds the files that a sandbox must guard. It runs before every command, because files come and go."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from roost.protocol.errors import ToolError

MAX_ENTRIES = 1_000_000

_KERNEL = ("/proc", "/sys", "/dev")


def find(places: Collection[Path], chosen: Callable[[str, str], bool]) -> set[Path]:
    """The outermost paths, at or under `places`, that pass `chosen(path, name)`, with links resolved.

    A folder that cannot be listed is among them, since its files might still open by name.
    """
    tops = {str(place) for place in places if os.path.isdir(place)}
    found = {str(place) for place in places if chosen(str(place), place.name)}
    pending = list(tops - found)
    skipped = tops.union(_KERNEL)
    seen = 0
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    seen += 1
                    if chosen(entry.path, entry.name):
                        found.add(entry.path)
                    elif entry.is_dir(follow_symlinks=False) and entry.path not in skipped:
                        pending.append(entry.path)
        except FileNotFoundError:
            pass
        except OSError:
            found.add(folder)
        if seen > MAX_ENTRIES:
            raise ToolError(
                "business",
                f"The sandbox would have to check more than {MAX_ENTRIES} files. "
                "Work in a smaller folder, narrow the path rules, or ask with unsandboxed=true.",
            )
    return {Path(os.path.realpath(path)) for path in found}
