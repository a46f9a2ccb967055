"""Keeps the features' services running."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial

from roost.core.host import Host, Service
from roost.daemon.log import log
from roost.engine.features import load, manifests

FIRST_DELAY, LONGEST_DELAY = 1.0, 300.0  # seconds


def declared() -> dict[str, Callable[[], Service]]:
    """How to import each feature's service."""
    return {
        package.rpartition(".")[2]: partial(load, package, manifest.service)
        for package, manifest in manifests().items()
        if manifest.service
    }


@asynccontextmanager
async def running(host: Host, services: Mapping[str, Callable[[], Service]]) -> AsyncIterator[None]:
    """Enters once each service has reached its first wait, or has failed."""
    tasks = [asyncio.create_task(_keep(host, name, find)) for name, find in services.items()]
    try:
        await asyncio.sleep(0)  # tasks start in order, so all of them run before this one goes on
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _keep(host: Host, name: str, find: Callable[[], Service]) -> None:
    delay = FIRST_DELAY
    while True:
        started = time.monotonic()
        try:
            return await find()(host)
        except Exception:
            if time.monotonic() - started > LONGEST_DELAY:
                delay = FIRST_DELAY
            log.exception("The %s service failed, and starts again in %g s.", name, delay)
        await asyncio.sleep(delay)
        delay = min(delay * 2, LONGEST_DELAY)
