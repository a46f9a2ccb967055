"""Makes a cancel stick."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def cancellable(work: Awaitable[T]) -> T:
    """For the HTTP client, which drops a cancel that comes just as its result is ready."""
    task = asyncio.current_task()
    assert task is not None
    earlier = task.cancelling()  # clean-up after a cancel may make requests of its own
    try:
        return await work
    finally:
        if task.cancelling() > earlier:
            raise asyncio.CancelledError
