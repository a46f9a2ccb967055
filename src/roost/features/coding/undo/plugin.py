"""Records each turn's changes. Loaded at start-up, so the rest is imported when there is a use for it."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from roost.core.context import Context
from roost.core.journal import Journal
from roost.core.plugin import Plugin, PreparedCall
from roost.core.session import Session
from roost.features.coding.undo.events import CheckpointStarted
from roost.features.coding.undo.marks import unfinished_mark
from roost.protocol.effects import Act, Run, UseServer, Write
from roost.protocol.errors import RoostError, describe
from roost.protocol.events import Notice, Outcome
from roost.protocol.feature_events import FilesChanged
from roost.workspace.workspace import repository_root

if TYPE_CHECKING:
    from roost.features.coding.undo.recorder import Recorder
    from roost.features.coding.undo.served import ServedSession
    from roost.features.coding.undo.worker import Worker

_THINKING_SECONDS = 0.1  # by then the request is sent, and the processor has nothing else to do


class Checkpointer(Plugin):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._recorder: Recorder | None = None
        self._worker: Worker | None = None  # started before the recorder, which takes it over
        self._timer: asyncio.TimerHandle | None = None
        self._served: ServedSession | None = None
        self._warned: set[str] = set()
        self._reminded: set[str] = set()

    async def session_start(self, ctx: Context) -> None:
        await self._tell_of_unfinished()

    async def turn_start(self, ctx: Context, text: str) -> None:
        if ctx.parent_agent_id is None and (unfinished := await self._tell_of_unfinished() - self._reminded):
            self._reminded |= unfinished
            ctx.remind("The user's undo or redo was interrupted, so only some of its files have changed.")

    async def before_request(self, ctx: Context) -> None:
        self._stop_timer()
        if not (self._worker or self._recorder):
            self._timer = asyncio.get_running_loop().call_later(_THINKING_SECONDS, self._look_ahead, ctx)

    async def before_change(self, ctx: Context, prepared: PreparedCall) -> None:
        if ctx.session.config.copy:  # its proposal is the record, and no file of the user's changes
            return
        changes = [effect for effect in prepared.effects if isinstance(effect, Write | Run | UseServer | Act)]
        plan = self.session.gate.plan_file  # Roost's own, and no part of the person's work
        if all(isinstance(change, Write) and change.path == plan for change in changes):
            return
        try:
            self._recorder = self._recorder or self._begin(prepared)
        except (OSError, RoostError) as error:
            self._warn(f"Changes cannot be undone: {describe(error)}")
        else:
            await self._recorder.before(ctx, prepared)

    async def after_change(self, ctx: Context, prepared: PreparedCall) -> None:
        if recorder := self._recorder:
            await recorder.after(ctx, prepared)
            if self._served and recorder.idle and recorder is self._recorder:
                await self._end()

    async def turn_end(self, ctx: Context, outcome: Outcome) -> None:
        if any(event.is_a(CheckpointStarted) for event in self.session.tally.earlier):
            from roost.features.coding.undo.timeline import unreported

            with suppress(OSError, RoostError):  # the next change or undo tells what is wrong
                for changed in await unreported(self.session.config.home, self.session.tally.earlier):
                    self._journal.write(changed)
        await self._end()

    async def session_end(self) -> None:
        self._stop_looking_ahead()
        if recorder := self._recorder:  # a turn that is put aside for the next process
            self._recorder = None
            await recorder.close()
        if self._served:
            self._served.close()

    def _look_ahead(self, ctx: Context) -> None:
        session, thinking = self.session, ctx.history.awaits_reply and not ctx.history.open_calls
        recorded = session.options.persist and not session.config.copy and not self._recorder
        if thinking and recorded and "bash" in ctx.tools and repository_root(session.workspace.root):
            self._worker = self._new_worker()
            self._worker.look_ahead()

    def _new_worker(self) -> Worker:
        from roost.features.coding.undo.worker import Worker

        return Worker(self.session.config.home, self.session.workspace.root)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _stop_looking_ahead(self) -> None:
        self._stop_timer()
        worker, self._worker = self._worker, None
        if worker:
            worker.close()

    def _begin(self, prepared: PreparedCall) -> Recorder:
        session = self.session
        if not session.options.persist:
            if session.options.origin != "mcp":
                raise RoostError("--no-persist keeps no checkpoints.")
            from roost.features.coding.undo.served import ServedSession

            self._served = self._served or ServedSession(session.config)
            self._served.begin_turn(prepared.call)
        from roost.features.coding.undo.recorder import Recorder

        worker = self._worker or self._new_worker()
        self._recorder = Recorder(session, (self._served or session).id, worker, self._warn)
        self._worker = None
        self._journal.write(CheckpointStarted(self._recorder.id))
        return self._recorder

    async def _end(self) -> None:
        self._stop_looking_ahead()
        recorder, self._recorder = self._recorder, None
        if recorder and (files := await recorder.close()):
            self._journal.write(FilesChanged(recorder.id, files))
        if self._served and self._recorder is None:
            self._served.end_turn()

    async def _tell_of_unfinished(self) -> set[str]:
        if not unfinished_mark(self.session.config.home, self.session.workspace.root).exists():
            return set()
        from roost.features.coding.undo.timeline import unfinished_in

        try:
            texts = await unfinished_in(self.session.config.home, self.session.workspace.root)
        except (OSError, RoostError) as error:
            texts = {f"An undo or redo in this folder was interrupted. {describe(error)}"}
        for text in texts:
            self._warn(text)
        return texts

    @property
    def _journal(self) -> Journal:
        return (self._served or self.session).journal

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self.session.journal.write(Notice(text))
