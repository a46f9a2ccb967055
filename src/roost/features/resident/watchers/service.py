"""Keeps the running watchers in step with the agents' settings."""

import asyncio
import json
import os
from functools import partial
from pathlib import Path

from roost.core.host import Host, folder_for
from roost.core.pacing import REST_FOR_AGENT, Paced
from roost.features.resident.watchers.authors import Authors
from roost.features.resident.watchers.batch import Batch, log
from roost.features.resident.watchers.ledger import Ledger, forget, known_agents
from roost.features.resident.watchers.settings import WATCH, Watch
from roost.protocol.errors import describe
from roost.protocol.events import Event
from roost.settings.agents import list_agents, read_agent
from roost.settings.config import Config
from roost.settings.named_agent import NamedAgent


async def run(host: Host) -> None:
    async with asyncio.TaskGroup() as tasks:
        watchers = Watchers(host, tasks)
        host.wakers.append(watchers.wake)
        host.listeners.append(watchers.observe)
        try:
            watchers.arm()
            await asyncio.Future()
        finally:
            watchers.wake.close()
            host.wakers.remove(watchers.wake)
            host.listeners.remove(watchers.observe)


def locate(config: Config, agent: str, watch: Watch) -> Path:
    path = Path(os.path.expanduser(watch.path))
    return path if path.is_absolute() else folder_for(config, agent) / path


class Watchers:
    def __init__(self, host: Host, tasks: asyncio.TaskGroup) -> None:
        self._host, self._tasks = host, tasks
        self.wake = Paced(self.arm, REST_FOR_AGENT)
        self._authors = Authors(host)
        self._batches: dict[str, tuple[Batch, asyncio.Task[None]]] = {}
        self._folders: dict[str, dict[str, asyncio.Task[None]]] = {}
        self._problems: dict[str, str] = {}

    def observe(self, event: Event) -> None:
        if self._batches:
            self._authors.observe(event)

    def arm(self) -> None:
        """A watch that has not changed keeps running, and a broken agent keeps the watches that it had."""
        names = list_agents(self._host.config.home)
        self.wake.items = len(names)
        for name in {*self._batches, *known_agents(self._host.store.database)} - {*names}:
            self._disarm(name)
        for name in names:
            try:
                self._arm(read_agent(self._host.config.home, name))
                self._problems.pop(name, None)
            except Exception as error:
                if self._problems.get(name) != describe(error):
                    self._problems[name] = describe(error)
                    log(name, self._problems[name])

    def _arm(self, agent: NamedAgent) -> None:
        if not (watches := agent.keys[WATCH]):
            self._disarm(agent.name)
            return
        from roost.features.resident.watchers.folder import Folder

        if agent.name not in self._batches:
            batch = Batch(self._host, agent.name, self._authors)
            self._batches[agent.name] = batch, self._tasks.create_task(batch.run())
        batch, running = self._batches[agent.name][0], self._folders.setdefault(agent.name, {})
        batch.notify, batch.staged = agent.keys.notify, any(watch.staged for watch in watches)
        checks = list(dict.fromkeys(watch.check for watch in watches if watch.check))
        batch.check = " && ".join(f"({one}\n)" if len(checks) > 1 else one for one in checks) or None
        database, home = self._host.store.database, self._host.config.home
        places = [
            (os.path.realpath(locate(self._host.config, agent.name, watch)), watch.glob) for watch in watches
        ]
        wanted = {json.dumps(place): place for place in places}
        for key in running.keys() - wanted:
            running.pop(key).cancel()
        forget(database, agent.name, keep=wanted)
        for key, (root, glob) in wanted.items():
            if key not in running:
                ledger = Ledger(database, agent.name, key)
                folder = Folder(root, glob, home, ledger, partial(batch.add, ledger))
                running[key] = self._tasks.create_task(folder.watch(partial(log, agent.name)))

    def _disarm(self, name: str) -> None:
        forget(self._host.store.database, name)
        if name in self._batches:
            for task in (self._batches.pop(name)[1], *self._folders.pop(name).values()):
                task.cancel()
