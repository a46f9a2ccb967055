"""Runs one adapter alone against its stand-in."""

import asyncio
from contextlib import asynccontextmanager


class Recorder:
    """A `Sink` that keeps what it is given."""

    def __init__(self, cursor=""):
        self.cursor = cursor
        self.items = asyncio.Queue()
        self.ready = asyncio.Event()

    def connected(self):
        self.ready.set()

    def take(self, item):
        self.items.put_nowait(item)

    def set_cursor(self, cursor):
        self.cursor = cursor

    async def next(self):
        return await asyncio.wait_for(self.items.get(), 10)


class FullDisk(Recorder):
    def take(self, item):
        raise OSError("No space left on device")


@asynccontextmanager
async def receiving(adapter, sink):
    task = asyncio.create_task(adapter.receive(sink))
    try:
        await asyncio.wait_for(sink.ready.wait(), 10)
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
