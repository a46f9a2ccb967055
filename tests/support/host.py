"""A resident process's dispatcher, inside the test's own process."""

import asyncio

from roost.engine.dispatcher import open_dispatcher
from roost.settings.load import load_config
from roost.store.runs import DAEMON


def open_host(user):
    return open_dispatcher(load_config(user.home, user.env), DAEMON)


async def eventually(condition):
    """Wait for a true value without blocking the event loop, and return it."""
    async with asyncio.timeout(30):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value
