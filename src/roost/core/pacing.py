"""Keeps a burst of changes from costing a service one pass over all its items for each change."""

import asyncio
import time
from collections.abc import Callable

REST_FOR_AGENT = 0.01  # a pass reads the files of each
_FEW = 10  # a pass over so few costs next to nothing


class Paced:
    """A waker. It calls `wake` at once after a quiet spell, and otherwise once at the end of a rest."""

    def __init__(self, wake: Callable[[], None], rest_each: float) -> None:
        """`rest_each` is seconds of rest for each item: some twenty times what one takes in a pass."""
        self.items = 0  # in the latest pass
        self._wake, self._rest_each = wake, rest_each
        self._woken_at = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def __call__(self) -> None:
        if self._timer:
            return
        left = self._woken_at + (self.items - _FEW) * self._rest_each - time.monotonic()
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._fire)
        else:
            self._fire()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _fire(self) -> None:
        self._timer, self._woken_at = None, time.monotonic()
        self._wake()
