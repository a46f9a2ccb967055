"""The daemon from its start to its end."""

import asyncio
import os
import resource
import signal
from contextlib import AsyncExitStack, suppress

from roost import __version__
from roost.core.host import Host
from roost.daemon import services
from roost.daemon.log import log, start_log
from roost.engine.dispatcher import open_dispatcher
from roost.frontends.http.server import serving
from roost.protocol.errors import RoostError, SessionBusy, describe
from roost.settings.config import Config
from roost.store.runs import DAEMON
from roost.workspace.service.record import announcing

OPEN_FILES = 10_240  # the most that macOS grants


async def run_daemon(config: Config, *, echo: bool) -> None:
    """Returns when told to stop. Unfinished runs go on at the next start."""
    os.chdir(config.home)  # the launch folder may be deleted or unmounted
    _raise_file_limit()
    port, loop, stop = config.settings.daemon.port, asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    async with AsyncExitStack() as stack:
        try:
            host = await stack.enter_async_context(open_dispatcher(config, DAEMON))
        except SessionBusy:
            raise RoostError(
                f"A daemon is already running for {config.home}. See `roost daemon status`, or `restart` it."
            ) from None
        start_log(host, echo=echo)
        loop.add_signal_handler(signal.SIGHUP, _reload, host)
        set_ready = stack.enter_context(announcing(config.home, port))
        await stack.enter_async_context(services.running(host, services.declared()))
        await stack.enter_async_context(serving(host, port, on_shutdown=stop.set))
        set_ready()
        log.info("Roost %s is listening on http://127.0.0.1:%d (pid %d).", __version__, port, os.getpid())
        await stop.wait()
        log.info("Stopping.")


def _reload(host: Host) -> None:
    try:
        host.reload()
    except (RoostError, OSError) as error:
        log.error("Keeping the old settings: %s", describe(error))
    else:
        log.info("Reloaded the settings.")


def _raise_file_limit() -> None:
    """Each parked run keeps a few files open, and launchd allows 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
