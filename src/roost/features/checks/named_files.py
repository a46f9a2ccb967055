"""The files that a command names, stamped so that any change to one shows, whatever made it."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

Stamps = dict[str, tuple[int, int, int]]

_GENERATED = ("__pycache__", "node_modules")


def stamps(command: str, root: Path) -> Stamps:
    """By path, which is relative to `root` where it can be."""
    found = {}
    for path in set(_files(command, root)):
        if not path.is_relative_to("/dev") and os.path.isfile(path):
            with suppress(OSError):
                status = path.stat()
                name = path.relative_to(root) if path.is_relative_to(root) else path
                # The change time, unlike the modification time, cannot be set back.
                found[str(name)] = (status.st_ino, status.st_size, status.st_ctime_ns)
    return found


def changed(before: Stamps, after: Stamps) -> set[str]:
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def _files(command: str, root: Path) -> Iterator[Path]:
    base = root
    for previous, word in pairwise(["", *_words(command)]):
        if previous == "cd":
            base = base / os.path.expanduser(word)
        elif previous not in (">", ">>", "&>"):
            # A word may hold a path: --config=FILE, FILE::test, sh -c 'LINE'.
            for name in {word, *re.split(r"[\s=:,;&|<>()'\"]+", word)} - {""}:
                for match in {name, *glob.glob(os.path.expanduser(name), root_dir=base)}:
                    path = Path(os.path.normpath(base / match))
                    yield path
                    if root in path.parents:
                        yield from _inside(path)


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # quoting that only bash understands
        return command.split()


def _inside(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _GENERATED]
        yield from (Path(parent, name) for name in files)
