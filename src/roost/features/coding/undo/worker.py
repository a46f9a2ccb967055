"""The thread on which one turn's checkpoints are taken, in order even if a call is cancelled."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from roost.features.coding.undo.loan import Repository
from roost.features.coding.undo.tracker import Tracker, holds_home
from roost.features.coding.undo.tree import LARGE

T = TypeVar("T")
_ENTRY_BYTES = 80  # of a file in git's index, roughly


class Worker:
    def __init__(self, home: Path, root: Path) -> None:
        self.root = os.fsencode(root.resolve())
        self._home = home
        self._thread = ThreadPoolExecutor(1)
        self._tracker: Tracker | None = None

    def look_ahead(self) -> None:
        """Gets a large repository ready for a first command. It copies no file, since none may come."""

        def work() -> None:
            repository = None if holds_home(self.root) else Repository.around(self.root)
            if repository and os.path.getsize(repository.index) > LARGE * _ENTRY_BYTES:
                with (tracker := self._open()).hold({self.root}):
                    tracker.tree(self.root).survey(watch=True)

        self._thread.submit(work)  # a failure is told when the command meets it again

    async def run(self, work: Callable[[Tracker], T]) -> T:
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(lambda: work(self._open()))))

    def close(self) -> None:
        self._thread.submit(self._close)
        self._thread.shutdown(wait=False)

    def _open(self) -> Tracker:
        if self._tracker and self._tracker.store.is_deleted:
            self._close()
        self._tracker = self._tracker or Tracker(self._home)
        return self._tracker

    def _close(self) -> None:
        tracker, self._tracker = self._tracker, None
        if tracker:
            tracker.close()
