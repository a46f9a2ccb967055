"""Sends a `Stream` as server-sent events."""

import asyncio
from contextlib import aclosing, suppress

from starlette.types import Receive, Scope, Send

from roost.core.route import ServerEvent, Stream
from roost.protocol.errors import RoostError
from roost.store.log import encode

KEEP_ALIVE_SECONDS = 30.0
_HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-store")]


class EventResponse:
    """The next event is asked for only once the socket has room, so a slow client holds no queue."""

    def __init__(self, stream: Stream) -> None:
        self._events = stream.events

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        work = (self._relay(send), _keep_alive(send), _until_gone(receive))
        tasks = [asyncio.create_task(part) for part in work]
        with suppress(asyncio.CancelledError):  # the server is stopping
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        for result in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(result, Exception):
                raise result
        await send({"type": "http.response.body"})

    async def _relay(self, send: Send) -> None:
        try:
            async with aclosing(self._events):
                async for event in self._events:
                    await _write(send, _frame(event))
                    await asyncio.sleep(0)  # a long replay must not hold up the turns
        except RoostError as error:
            await _write(send, _frame(ServerEvent("error", {"error": str(error)})))


def _frame(event: ServerEvent) -> bytes:
    data = event.data.encode() if isinstance(event.data, str) else encode(event.data)
    head = b"" if event.id is None else b"id: %d\n" % event.id
    return b"%bevent: %b\ndata: %b\n\n" % (head, event.name.encode(), data)


async def _write(send: Send, chunk: bytes) -> None:
    await send({"type": "http.response.body", "body": chunk, "more_body": True})


async def _keep_alive(send: Send) -> None:
    while True:
        await asyncio.sleep(KEEP_ALIVE_SECONDS)
        await _write(send, b": keep-alive\n\n")


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
