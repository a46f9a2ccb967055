"""Reports changes under one path, which may come and go."""

import asyncio
import errno
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import aclosing
from fnmatch import fnmatchcase
from pathlib import Path

from watchfiles import Change, awatch

from roost.protocol.errors import describe
from roost.tools.files.globs import Pattern

STEP_MS = 500  # how often the waiting thread looks at what the system has reported
CHECK_SECONDS = 5.0  # how often the path itself is looked at: it may be missing, or replaced
RETRY_SECONDS = 60.0

_IGNORED_FOLDERS = {".git", ".hg", ".svn", ".idea", ".venv", "node_modules", "__pycache__"}
_DROPPINGS = ("*~", ".*.sw?", "4913", ".#*", "#*#", "*.tmp", "*___jb_*___", ".~lock.*", "~$*", ".DS_Store")


class Folder:
    def __init__(self, path: Path, glob: str | None, home: Path, report: Callable[[list[str]], None]) -> None:
        self._root, self._pattern, self._report = os.path.realpath(path), Pattern(glob or "*"), report
        own = os.path.realpath(home) + "/"
        self._excluded = () if self._root.startswith(own) else (own,)  # every run writes there
        self._seen_until = time.time()

    async def watch(self, log: Callable[[str], None]) -> None:
        catch_up, problem = False, None
        while True:
            try:
                if identity := _identity(self._root):
                    await self._follow(identity, catch_up)
                else:
                    self._seen_until = 0  # whatever comes to stand there is new
                    await asyncio.sleep(CHECK_SECONDS)
                problem = None
            except Exception as error:
                again, problem = problem == _explain(error), _explain(error)
                if not again:
                    log(f"cannot watch {self._root}: {problem}")
                await asyncio.sleep(RETRY_SECONDS if again else CHECK_SECONDS)
            catch_up = True

    async def _follow(self, identity: tuple[int, int], catch_up: bool) -> None:
        """Returns when the path is no longer what is being watched."""
        root, is_folder = self._root, os.path.isdir(self._root)
        stream = awatch(
            root if is_folder else os.path.dirname(root),  # editors replace a file to save it
            watch_filter=None,
            debounce=STEP_MS // 2,
            step=STEP_MS,
            rust_timeout=int(CHECK_SECONDS * 1000),
            yield_on_timeout=True,
            recursive=is_folder,
            ignore_permission_denied=False,  # True would hide the system's limit on watches too
        )
        async with aclosing(stream):
            async for changes in stream:
                since, self._seen_until = self._seen_until, time.time()
                if changes or catch_up:
                    self._report(await asyncio.to_thread(self._sift, changes, since if catch_up else None))
                catch_up = False
                if is_folder and ((Change.deleted, root) in changes or _identity(root) != identity):
                    self._seen_until = 0
                    return

    def _sift(self, changes: set[tuple[Change, str]], missed_since: float | None) -> list[str]:
        added = {path for change, path in changes if change == Change.added}
        paths = {path for _, path in changes if os.path.lexists(path) or path not in added}
        # A new folder may have been filled before the system began to watch it.
        paths.update(_files_in(path for path in added if self._covers(path)))
        if missed_since is not None:
            present = [self._root, *_files_in([self._root])]
            paths.update(path for path in present if _changed_at(path) >= missed_since)
        return sorted(path for path in paths if self._wants(path) and not os.path.isdir(path))

    def _covers(self, path: str) -> bool:
        below = path.removeprefix(self._root.rstrip("/") + "/")
        ignored = (path + "/").startswith(self._excluded) or not _IGNORED_FOLDERS.isdisjoint(below.split("/"))
        return below != path and not ignored

    def _wants(self, path: str) -> bool:
        if path == self._root:
            return True
        name, below = os.path.basename(path), path[len(self._root) :].lstrip("/")
        wanted = self._covers(path) and self._pattern.matches(below)
        return wanted and not any(fnmatchcase(name, dropping) for dropping in _DROPPINGS)


def _files_in(folders: Iterable[str]) -> Iterator[str]:
    for top in folders:
        for folder, subfolders, names in () if os.path.islink(top) else os.walk(top):
            subfolders[:] = set(subfolders) - _IGNORED_FOLDERS
            yield from (os.path.join(folder, name) for name in names)


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino


def _changed_at(path: str) -> float:
    try:
        return os.lstat(path).st_ctime
    except OSError:
        return -1


def _explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if "watch limit" in str(error) or f"os error {errno.ENOSPC}" in str(error):
        return "the system's limit on watched folders is reached. Raise fs.inotify.max_user_watches."
    if f"os error {errno.EMFILE}" in str(error):
        return "the system's limit on watchers is reached. Raise fs.inotify.max_user_instances."
    return describe(error)
