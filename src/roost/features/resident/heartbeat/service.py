"""Sleeps until a beat is due, a beat has ended or the settings are reloaded."""

import asyncio
import sys
import time
from contextlib import suppress

from roost.core.host import Host
from roost.core.pacing import REST_FOR_AGENT, Paced
from roost.features.resident.heartbeat.beats import TRIGGER, tick
from roost.features.resident.heartbeat.settings import HEARTBEAT
from roost.protocol.errors import describe
from roost.protocol.events import Event
from roost.settings.agents import list_agents, read_agent
from roost.store.runs import RunFinished

MAX_SLEEP = 60  # timers stand still while the machine sleeps, and the clock does not


async def run(host: Host) -> None:
    woken = asyncio.Event()
    wake = Paced(woken.set, REST_FOR_AGENT)

    def on_event(event: Event) -> None:
        if (ended := event.get(RunFinished)) and ended.trigger == TRIGGER:
            wake()

    host.wakers.append(wake)
    host.listeners.append(on_event)
    problems: dict[str, str] = {}
    try:
        await asyncio.sleep(0)  # so that the other services are listening for an alert left from a crash
        while True:
            woken.clear()
            wake.items = len(list_agents(host.config.home))
            with suppress(TimeoutError):
                async with asyncio.timeout(tick_all(host, time.time(), problems)):
                    await woken.wait()
    finally:
        wake.close()
        host.wakers.remove(wake)
        host.listeners.remove(on_event)


def tick_all(host: Host, now: float, problems: dict[str, str]) -> float | None:
    """Returns how long to sleep; None is until woken. `problems` holds what has been logged, by agent."""
    delays: list[float] = []
    for name in list_agents(host.config.home):
        try:
            agent = read_agent(host.config.home, name)
            if heartbeat := agent.keys[HEARTBEAT]:
                due = tick(host, agent, heartbeat, now)
                delays.append(min(due - now, MAX_SLEEP) if due > now else MAX_SLEEP)
            problems.pop(name, None)
        except Exception as error:
            delays.append(MAX_SLEEP)
            if problems.get(name) != describe(error):
                problems[name] = describe(error)
                print(f"No heartbeat for {name}: {problems[name]}", file=sys.stderr, flush=True)
    return min(delays, default=None)
