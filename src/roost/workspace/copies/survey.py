"""Sorts what a folder holds by how it gets into a copy."""

import os
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path, PurePosixPath

from roost.protocol.errors import UsageError
from roost.settings.places import is_repository
from roost.workspace.copies.git import Git

MAX_FILES = 200_000
MAX_BYTES = 2 << 30
MAX_CARRIED_FILES = 2000  # of one ignored folder
MAX_CARRIED_BYTES = 32 << 20

_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox")
_CACHE_MARKS = ("CACHEDIR.TAG", "CMakeCache.txt")  # the second holds the original's absolute paths
_OUTPUTS = ("build", "dist", "out", "target", "coverage", ".next", ".cache", ".gradle", "tmp", "log", "logs")


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def is_installed(folder: Path) -> bool:
    return folder.name == "node_modules" or is_environment(folder)


def is_cache(folder: Path) -> bool:
    return folder.name in _CACHES or any(os.path.exists(folder / mark) for mark in _CACHE_MARKS)


def is_output(name: str) -> bool:
    return any(
        part in _OUTPUTS or part.startswith(".") or part.endswith((".log", ".pyc", ".egg-info"))
        for part in name.split("/")
    )


def files_in(root: Path, skips: Callable[[str], bool] = lambda _: False, start: str = "") -> Iterator[str]:
    """Files and links, by their path from `root`. It follows no link, and enters no folder that `skips`."""
    pending = [start]
    while pending:
        for name, entry in _entries(root, pending.pop()):
            if not entry.is_dir(follow_symlinks=False):
                yield name
            elif not skips(name):
                pending.append(name)


def _entries(root: Path, folder: str) -> list[tuple[str, os.DirEntry[str]]]:
    with os.scandir(root / folder) as entries:
        return [
            (f"{folder}/{entry.name}" if folder else entry.name, entry)
            for entry in entries
            if entry.name.lower() != ".git" and (entry.is_symlink() or entry.is_dir() or entry.is_file())
        ]


class Survey:
    def __init__(self, origin: Path, home: Path, environ: Mapping[str, str]) -> None:
        self.folders: list[str] = []
        self.files: list[str] = []  # the work itself: a change to one is proposed
        self.carried: list[str] = []  # ignored and small: copied, and never proposed
        self.borrowed: list[str] = []  # installed, or ignored and large: linked
        self._origin, self._environ, self._bytes = origin, environ, 0
        self._tracked: set[str] = set()  # with the folders that lead to them
        self._ignored: set[str] = set()
        pending = [""]
        while pending:
            folder = pending.pop()
            if is_repository(origin / folder):
                self._ask_git(folder)
            for name, entry in _entries(origin, folder):
                if entry.path != str(home) and self._sort(name, entry):
                    self.folders.append(name)
                    pending.append(name)

    def _ask_git(self, folder: str) -> None:
        git, top = Git(self._origin / folder, self._environ), f"{folder}/" * bool(folder)
        for name in git.names("ls-files", "--cached"):
            path = top + name
            while len(path) > len(top) and path not in self._tracked:
                self._tracked.add(path)
                path = path.rpartition("/")[0]
        ignored = git.names("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        self._ignored |= {str(PurePosixPath(folder, name)) for name in ignored}

    def _sort(self, name: str, entry: os.DirEntry[str]) -> bool:
        """Whether it is a folder to look into."""
        if not entry.is_dir(follow_symlinks=False):
            size = entry.stat(follow_symlinks=False).st_size
            if name not in self._ignored:
                self._add(self.files, [name], size)
            elif size > MAX_CARRIED_BYTES:
                self.borrowed.append(name)
            else:
                self._add(self.carried, [name], size)
        elif name in self._tracked:
            return True
        elif is_installed(path := self._origin / name):
            self.borrowed.append(name)
        elif not is_cache(path) and os.access(path, os.R_OK | os.X_OK):
            if name not in self._ignored:
                return True
            self._sort_ignored(name)
        return False

    def _sort_ignored(self, folder: str) -> None:
        origin, installed = self._origin, []

        def skips(name: str) -> bool:
            if is_installed(origin / name):
                installed.append(name)
                return True
            return is_cache(origin / name) or not os.access(origin / name, os.R_OK | os.X_OK)

        names = list(islice(files_in(origin, skips, folder), MAX_CARRIED_FILES + 1))
        size = sum(os.lstat(origin / name).st_size for name in names)
        if len(names) <= MAX_CARRIED_FILES and size <= MAX_CARRIED_BYTES:
            self.folders.append(folder)
            self.borrowed += installed
            self._add(self.carried, names, size)
        elif os.path.basename(folder) not in _OUTPUTS:
            self.borrowed.append(folder)

    def _add(self, kind: list[str], names: list[str], size: int) -> None:
        kind += names
        self._bytes += size
        if len(self.files) + len(self.carried) > MAX_FILES or self._bytes > MAX_BYTES:
            raise UsageError(
                f"{self._origin} is too large to copy: over {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB. "
                "Work in a smaller folder, or have git ignore its data."
            )
