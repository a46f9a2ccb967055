"""Gives up work that is under way."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar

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


async def unless(interruption: Coroutine[Any, Any, object], work: Coroutine[Any, Any, T]) -> T | None:
    """The work's result, or None if the interruption came first. The other one is cancelled."""
    watch, task = asyncio.create_task(interruption), asyncio.create_task(work)
    try:
        await asyncio.wait((watch, task), return_when=asyncio.FIRST_COMPLETED)
        if task.done():
            return task.result()
        watch.result()  # a watch that failed is no interruption
        return None
    finally:
        watch.cancel()
        task.cancel()
