"""What changed on disk since a server was last asked. A server leaves watching files to its client."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from roost.features.coding.lsp.programs import VIRTUAL_ENVIRONMENTS
from roost.system.files import changed_at

MAX_ENTRIES = 100_000

Stamps = dict[str, tuple[int, int]]

_CREATED, _CHANGED, _DELETED = 1, 2, 3
_CONFIGURATION = (".json", ".toml", ".mod")
_SKIPPED = ("node_modules", "__pycache__", *VIRTUAL_ENVIRONMENTS)


def stamps(root: Path, endings: Iterable[str]) -> Stamps:
    found: Stamps = {}
    wanted = (*endings, *_CONFIGURATION)
    pending, seen = [str(root)], 0
    while pending and seen < MAX_ENTRIES:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                seen += 1
                if entry.is_dir(follow_symlinks=False):
                    if entry.name[0] != "." and entry.name not in _SKIPPED:
                        pending.append(entry.path)
                elif entry.name.endswith(wanted):
                    status = entry.stat(follow_symlinks=False)
                    found[entry.path] = changed_at(status), status.st_size
    return found


def changes(old: Stamps, new: Stamps) -> list[dict[str, object]]:
    """As LSP's file events."""
    kinds = {path: _CHANGED if path in old else _CREATED for path in new if new[path] != old.get(path)}
    kinds |= dict.fromkeys(old.keys() - new.keys(), _DELETED)
    return [{"uri": Path(path).as_uri(), "type": kind} for path, kind in kinds.items()]


def installed_packages(root: Path) -> frozenset[Path]:
    patterns = [f"{name}/lib/*/site-packages/*.dist-info" for name in VIRTUAL_ENVIRONMENTS]
    patterns += ["node_modules/[!.]*", "node_modules/@*/*"]
    return frozenset(path for pattern in patterns for path in root.glob(pattern))
