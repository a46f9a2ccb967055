"""Follows one turn's changing calls, and has the tracker look before and after each."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import TypeVar

from roost.core.context import Context
from roost.core.plugin import PreparedCall
from roost.core.session import Session
from roost.features.coding.undo.pulse import BEAT_SECONDS, Pulse, pulse_file
from roost.features.coding.undo.store import Turn
from roost.features.coding.undo.tracker import Tracker
from roost.features.coding.undo.worker import Worker
from roost.protocol.effects import Act, Run, UseServer, Write
from roost.protocol.errors import RoostError, describe
from roost.protocol.feature_events import FileChange

T = TypeVar("T")
_NAMES_SHOWN = 5


class Recorder:
    """A failure costs the cover and is told through `warn`. It never stops the call."""

    def __init__(
        self, session: Session, session_id: str, worker: Worker, warn: Callable[[str], None]
    ) -> None:
        self.id = os.urandom(8).hex()
        self._session, self._session_id, self._warn = session, session_id, warn
        self._began = time.monotonic()
        self._pulse = Pulse(session.config.home, self.id, session.workspace.processes.lifeline[0])
        self._worker = worker
        self._writes: set[str] = set()
        self._commands: set[str] = set()
        self._watching: asyncio.Task[bool] | None = None  # the scan before the running commands
        self._scanned = self._given_up = False
        self._follower: asyncio.Task[None] | None = None

    @property
    def idle(self) -> bool:
        return not (self._writes or self._commands)

    async def before(self, ctx: Context, prepared: PreparedCall) -> None:
        call = _key(ctx, prepared)
        paths = [os.path.realpath(effect.path) for effect in prepared.effects if isinstance(effect, Write)]
        if paths:
            self._writes.add(call)
        if any(isinstance(effect, Run | UseServer | Act) for effect in prepared.effects):
            self._commands.add(call)
        if self._follower is None or self._follower.done():
            self._follower = asyncio.create_task(self._follow())
        if call in self._commands and not self._given_up:
            self._watching = self._watching or asyncio.create_task(self._watch_tree())
            await asyncio.shield(self._watching)
        for path in paths:
            if await self._try(partial(_before_write, call, os.fsencode(path)), os.fsencode(path)) is False:
                self._warn(f"Undo will not cover {path}: it is too large or unreadable.")

    async def after(self, ctx: Context, prepared: PreparedCall) -> None:
        call = _key(ctx, prepared)
        if call in self._writes:
            self._writes.remove(call)
            await self._try(lambda tracker, turn: tracker.after_write(turn, call))
        self._commands.discard(call)
        await self._rest_if_quiet()

    async def close(self) -> list[FileChange]:
        """The turn's changes."""
        try:
            if self._follower:
                self._follower.cancel()
            await self._rest()
            files = await self._try(_end)
            if files is not None:
                with suppress(OSError, RoostError):  # the next turn tries again
                    await self._worker.run(self._tidy)
            return files or []
        finally:
            self._worker.close()
            self._pulse.stop()

    def _tidy(self, tracker: Tracker) -> None:
        with closing(tracker.store):  # now, so that the database is one whole file when the turn has ended
            tracker.store.tidy(self.id, self._worker.root)

    async def _follow(self) -> None:
        while self._watching or not self.idle:
            with suppress(OSError):
                self._pulse.beat()
            await asyncio.sleep(BEAT_SECONDS)
            await self._rest_if_quiet()

    async def _watch_tree(self) -> bool:
        try:
            names = await self._run(_before_commands)
        except Exception as error:
            self._given_up = True
            self._warn(f"Undo will not cover what this turn's commands do from here on: {describe(error)}")
            return False
        if names and not self._scanned:
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            listed = ", ".join(names[:_NAMES_SHOWN]) + more
            self._warn(f"Undo will not cover what commands do to ignored or very large files: {listed}")
        self._scanned = True
        return True

    async def _rest_if_quiet(self) -> None:
        if self._watching and not self._commands:
            await asyncio.shield(self._watching)
            if not await self._session.workspace.processes.at_work(self._began) and not self._commands:
                await self._rest()

    async def _rest(self) -> None:
        """No command of the turn runs now, so what changes from here on is someone else's."""
        watching = self._watching
        if watching is None:
            return
        scanned = await asyncio.shield(watching)
        if self._watching is watching:
            self._watching = None
            if scanned:
                await self._try(Tracker.after_commands)

    async def _try(self, work: Callable[[Tracker, Turn], T], *paths: bytes) -> T | None:
        try:
            return await self._run(work, *paths)
        except Exception as error:
            self._warn(f"Undo will not cover this change: {describe(error)}")
            return None

    async def _run(self, work: Callable[[Tracker, Turn], T], *paths: bytes) -> T:
        def run(tracker: Tracker) -> T:
            store, root = tracker.store, self._worker.root
            if not pulse_file(store.home, self.id).exists():  # so others take the turn for dead
                raise RoostError("the checkpoints were deleted during this turn")
            with store.hold():
                roots = store.roots_of(root, [*paths, *tracker.being_written(self.id)])
            with tracker.hold(roots):
                return work(tracker, store.begin(self.id, self._session_id, root))

        return await self._worker.run(run)


def _key(ctx: Context, prepared: PreparedCall) -> str:
    return f"{ctx.agent_id}/{prepared.call.id}"


def _before_write(call: str, path: bytes, tracker: Tracker, turn: Turn) -> bool:
    return tracker.before_write(turn, call, path)


def _before_commands(tracker: Tracker, turn: Turn) -> list[str]:
    return [*map(turn.label, tracker.before_commands(turn))]


def _end(tracker: Tracker, turn: Turn) -> list[FileChange]:
    tracker.end(turn)
    return [FileChange(turn.label(change.path), change.kind) for change in tracker.store.changes(turn)]
