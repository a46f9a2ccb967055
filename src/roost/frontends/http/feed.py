"""What a stream of the log needs: where its client left off, and a wait for more."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from roost.core.host import Host
from roost.core.route import Request
from roost.protocol.errors import UsageError
from roost.protocol.events import Event


def position(request: Request[Any]) -> int | None:
    """The last event that the client has. The header wins: a browser adds it to the same URL to reconnect."""
    given = request.headers.get("last-event-id") or request.query.get("after")
    if given and not (given.isdecimal() and len(given) < 19):
        raise UsageError("Last-Event-ID and `after` take the id of an event, which is a whole number.")
    return int(given) if given else None


class News:
    def __init__(self) -> None:
        self._changed = asyncio.Event()

    def wake(self, event: Event | None = None) -> None:
        self._changed.set()

    async def wait(self, at_most: float | None = None) -> None:
        """Until this process logs something. What others log is found after `at_most` seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(at_most):
                await self._changed.wait()
        self._changed.clear()


@contextmanager
def listening(host: Host) -> Iterator[News]:
    news = News()
    host.listeners.append(news.wake)
    host.wakers.append(news.wake)
    try:
        yield news
    finally:
        host.listeners.remove(news.wake)
        host.wakers.remove(news.wake)
