"""Follows the log. A reader holds only a position, so it can be slow, and can come back after a restart."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import msgspec

from roost.core.host import Host
from roost.core.route import Request
from roost.protocol.errors import UsageError
from roost.protocol.events import Event
from roost.protocol.messages import Json
from roost.store.store import Store

_PAGE = 64


def position(request: Request[Any]) -> int | None:
    """The last event that the client has. The header wins: a browser adds it to the same URL to reconnect."""
    given = request.headers.get("last-event-id") or request.query.get("after")
    if given and not (given.isdecimal() and len(given) < 19):
        raise UsageError("Last-Event-ID and `after` take the id of an event, which is a whole number.")
    return int(given) if given else None


def newest(store: Store) -> int:
    return int(store.database.query("SELECT coalesce(max(seq), 0) FROM events")[0][0])


class Feed:
    def __init__(self, store: Store, after: int, where: str, values: Sequence[str]) -> None:
        self.after = after
        self._store, self._where, self._values = store, where, values
        self._changed = asyncio.Event()

    def read(self, until: int | None = None) -> Iterator[Event]:
        """What is new, fetched a page at a time. Damaged events are skipped."""
        last = newest(self._store) if until is None else until
        while self.after < last:
            rows = self._store.database.query(
                "SELECT type, seq, ts, session_id, agent_id, parent_agent_id, span_id, CAST(data AS BLOB) "
                f"FROM events WHERE seq > ? AND seq <= ? AND {self._where} ORDER BY seq LIMIT {_PAGE}",
                *(self.after, last, *self._values),
            )
            self.after = rows[-1][1] if len(rows) == _PAGE else last
            for type, seq, ts, session, agent, parent, span, data in rows:
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    yield Event(
                        type, seq, ts, session, agent, parent, span, msgspec.json.decode(data, type=Json)
                    )

    def wake(self, event: Event | None = None) -> None:
        self._changed.set()

    async def wait(self, at_most: float | None = None) -> None:
        """Until this process logs something. What others log is found after `at_most` seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(at_most):
                await self._changed.wait()
        self._changed.clear()


@contextmanager
def following(host: Host, after: int, where: str, *values: str) -> Iterator[Feed]:
    """The events after a position that meet an SQL condition."""
    feed = Feed(host.store, after, where, values)
    host.listeners.append(feed.wake)
    host.wakers.append(feed.wake)
    try:
        yield feed
    finally:
        host.listeners.remove(feed.wake)
        host.wakers.remove(feed.wake)
