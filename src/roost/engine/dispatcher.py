"""Works through the stored runs: one turn per session, a few at a time, each exactly once across restarts."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from roost.core.command import CommandResult
from roost.core.context import Context
from roost.core.failures import explain
from roost.core.host import enqueue, is_unread
from roost.core.journal import Listener
from roost.core.manifest import Entry
from roost.engine.commands import run_command
from roost.engine.conversation import Conversation
from roost.engine.features import manifests
from roost.engine.receipts import Progress, progress_of, receipt, status_of
from roost.engine.session_pool import SessionPool
from roost.protocol.errors import SessionBusy, StorageError
from roost.protocol.events import (
    ApprovalRequested,
    ApprovalResolved,
    Event,
    MessageReturned,
    Outcome,
    Payload,
    TurnStarted,
    timestamp,
)
from roost.protocol.operations import Cancel, Control, Send, Steer
from roost.settings.config import Config
from roost.settings.load import reload_config
from roost.settings.options import Options
from roost.store.log import unsaved
from roost.store.runs import Run, RunFinished, RunRequest, RunStarted, RunStatus
from roost.store.staged import is_staged
from roost.store.store import Store

MAX_ATTEMPTS = 50  # so that a run which itself brings the process down is given up in the end
RETRY_SECONDS = 1.0


class Active(Struct):
    run_id: str
    task: asyncio.Task[None]
    parked: bool = False
    counted: bool = False  # as an attempt; waiting for a busy session or a full disk is not another
    steering: set[str] = field(default_factory=set)  # queued runs that were offered to its turn
    stopped: tuple[RunStatus, str | None] | None = None


@asynccontextmanager
async def open_dispatcher(
    config: Config, name: str, options: Options | None = None, *, paused: bool = False
) -> AsyncIterator["Dispatcher"]:
    """Raises `SessionBusy` if a process of that name is running. `options` are for a person's sessions.

    If `paused`, it stores runs but starts none until `resume`.
    """
    with closing(Store(config.home)) as store, store.ownership.hold(name):
        dispatcher = Dispatcher(config, store, name, options or Options())
        with store.ownership.listen(name, dispatcher.wake):
            try:
                if not paused:
                    dispatcher.resume()
                yield dispatcher
            finally:
                await dispatcher.suspend()


class Dispatcher:
    """The `Host` of `roost.core.host`."""

    def __init__(self, config: Config, store: Store, name: str, options: Options) -> None:
        self.config, self.store, self.name, self.options = config, store, name, options
        self.listeners: list[Listener] = []
        self.wakers: list[Callable[[], None]] = []
        self.pool = SessionPool(self._on_event, options, config.overrides)
        self._active: dict[str, Active] = {}  # by session
        self._finished: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._paused = True

    def submit(self, job: RunRequest) -> Run:
        run = enqueue(self.config, self.store, job, self.name)
        self._pump()
        return run

    def record(self, job: RunRequest, status: RunStatus, why: str) -> None:
        run = self.store.runs.finish(self.store.runs.add(job, self.name).id, status, error=why)
        self._on_event(unsaved(RunFinished(**asdict(run))))  # it has no session, and so no log

    async def wait(self, run_id: str) -> Run:
        if not self.store.runs.get(run_id).finished_at:
            await self._finished[run_id].wait()
        return self.store.runs.get(run_id)

    def stop(
        self, run_id: str, status: RunStatus = "cancelled", why: str | None = None, *, hand_back: bool = True
    ) -> None:
        run = self.store.runs.get(run_id)
        active = self._active.get(run.session_id or "")
        if active and active.run_id == run_id:
            active.stopped = status, why
            self.deliver(run.session_id or "", Cancel())
        elif not run.finished_at:
            if conversation := self.pool.get(run.session_id or ""):
                conversation.withdraw(run_id)
            self._finish(run_id, status, hand_back=hand_back, error=why)

    def deliver(self, session_id: str, operation: Control) -> None:
        conversation = self.pool.get(session_id)
        if conversation and conversation.busy and not isinstance(operation, Steer):  # which is stored first
            conversation.submit(operation)
        elif isinstance(operation, Cancel) and (active := self._active.get(session_id)):
            active.stopped = active.stopped or ("cancelled", None)  # its turn has not begun
        else:
            self.store.deliver(session_id, operation)

    async def command(self, session_id: str, line: str, trigger: str = "person") -> CommandResult:
        if (conversation := self.pool.get(session_id)) and conversation.busy:
            return await run_command(conversation, line)  # a few can run beside a turn
        if session_id in self._active:
            raise SessionBusy("The session is working. Wait for it, or stop it first.")
        async with self._between_turns(session_id, trigger) as conversation:
            return await run_command(conversation, line)

    def commands(self) -> dict[str, Entry]:
        return {name: entry for one in manifests().values() for name, entry in one.commands.items()}

    def context(self, session_id: str) -> Context | None:
        conversation = self.pool.get(session_id)
        return conversation.ctx if conversation else None

    async def open(self, session_id: str) -> Context:
        if ctx := self.context(session_id):
            return ctx
        async with self._between_turns(session_id, "person") as conversation:
            return conversation.ctx

    def _between_turns(self, session_id: str, trigger: str) -> AbstractAsyncContextManager[Conversation]:
        session = self.store.sessions.require(session_id)
        job = RunRequest(
            prompt="", trigger=trigger, session_id=session_id, agent=session.agent, cwd=session.cwd
        )
        return self.pool.use(self.config, job, as_it_is=trigger == "person")

    def reload(self) -> None:
        self.config = reload_config(self.config)
        self.wake()

    def wake(self) -> None:
        for waker in list(self.wakers):
            _tell(waker)
        self._pump()

    def resume(self) -> None:
        self._paused = False
        self._pump()

    async def suspend(self) -> None:
        """Leave every run as a crash would, to go on at the next start."""
        self._paused = True
        tasks = [active.task for active in self._active.values()]
        for session_id, active in self._active.items():
            if conversation := self.pool.get(session_id):
                conversation.session.approvals.suspended = True
            active.task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.pool.close_all()

    def _pump(self) -> None:
        if self._paused:
            return
        if self.store.database.moved:  # its sessions would be opened in another file
            self.store.database.on_moved()
            return
        free = self.config.settings.daemon.workers - sum(
            not active.parked for active in self._active.values()
        )
        for run_id, session_id in self.store.runs.queue(self.name):
            if active := self._active.get(session_id):
                self._steer(active, session_id, run_id)
            elif free > 0:
                free -= 1
                self._active[session_id] = Active(run_id, asyncio.create_task(self._work(run_id, session_id)))

    def _steer(self, active: Active, session_id: str, run_id: str) -> None:
        """Offer a message to the running turn. If the turn ends before taking it, it gets its own."""
        conversation = self.pool.get(session_id)
        if run_id == active.run_id or run_id in active.steering or not (conversation and conversation.busy):
            return
        active.steering.add(run_id)
        job, running = self.store.runs.job(run_id), self.store.runs.job(active.run_id)
        plain = not (job.call or job.model or job.untrusted or job.check not in (None, running.check))
        same_rights = all(
            getattr(job, key) == getattr(running, key) for key in ("trigger", "settings", "staged")
        )
        if plain and same_rights and not self._progress(run_id, session_id).begun:
            conversation.steer(_message(conversation, job, run_id))

    async def _work(self, run_id: str, session_id: str) -> None:
        active = self._active[session_id]
        try:
            while True:
                try:
                    return self._record_outcome(active, session_id, await self._attempt(active, session_id))
                except (SessionBusy, StorageError):  # a terminal has the session, or the disk is full
                    active.parked = True
                    with suppress(StorageError):
                        self._pump()
                    await asyncio.sleep(RETRY_SECONDS)
                    active.parked = False
        finally:
            del self._active[session_id]
            if conversation := self.pool.get(session_id):
                conversation.withdraw(*active.steering)
            self._pump()

    async def _attempt(self, active: Active, session_id: str) -> Outcome:
        run, progress = self.store.runs.get(active.run_id), self._progress(active.run_id, session_id)
        if progress.outcome or active.stopped:
            return progress.outcome or Outcome("cancelled")
        if run.attempts >= MAX_ATTEMPTS and not active.counted:
            return Outcome("error", error=f"It was interrupted {MAX_ATTEMPTS} times.")
        try:
            job = self.store.runs.job(run.id)
            job = replace(job, staged=job.staged or is_staged(self.store, session_id))
            async with self.pool.use(self.config, job) as conversation:
                if active.stopped:
                    return Outcome("cancelled")
                self._begin(active, run, session_id, progress)
                message = _message(conversation, job, run.id)
                return await conversation.send(message, resume=progress.tally if progress.begun else None)
        except (SessionBusy, StorageError):
            raise
        except Exception as error:
            return Outcome("error", error=explain(error, self.config, session_id))

    def _begin(self, active: Active, run: Run, session_id: str, progress: Progress) -> None:
        turn = self.store.sessions.require(session_id).turns + (not progress.begun)
        attempts = run.attempts + (run.status != "waiting" and not active.counted)
        started_at = run.started_at or timestamp()
        with self.store.database.transaction():
            self.store.runs.update(run.id, started_at=started_at, attempts=attempts, turn=turn)
            news = [] if run.started_at else self._log(run, RunStarted(**asdict(self.store.runs.get(run.id))))
        active.counted = True
        for event in news:
            self._on_event(event)

    def _record_outcome(self, active: Active, session_id: str, outcome: Outcome) -> None:
        status, columns = status_of(outcome), receipt(self._progress(active.run_id, session_id), outcome)
        if active.stopped and status == "cancelled":
            status, columns["error"] = active.stopped
        self.store.mailbox.withdraw_requests(session_id)
        self._finish(active.run_id, status, **columns)

    def _finish(self, run_id: str, status: RunStatus, *, hand_back: bool = True, **columns: Any) -> None:
        with self.store.database.transaction():  # nothing comes back to a finished run to log its end
            run, news = self.store.runs.finish(run_id, status, **columns), []
            if hand_back and is_unread(self.store, run):
                job = self.store.runs.job(run_id)
                news = self._log(run, MessageReturned(job.prompt, job.images))
            news += self._log(run, RunFinished(**asdict(run)))
        if finished := self._finished.pop(run.id, None):
            finished.set()
        for event in news:
            self._on_event(event)

    def _progress(self, run_id: str, session_id: str) -> Progress:
        start = self.store.log.find_ref(session_id, run_id)
        return (
            Progress() if start is None else progress_of(run_id, self.store.log.read(session_id, start - 1))
        )

    def _log(self, run: Run, payload: Payload) -> list[Event]:
        """What was written, for the listeners to hear once it is committed."""
        if run.session_id and self.store.sessions.get(run.session_id):
            return [self.store.log.write(payload, run.session_id)]
        return []

    def _on_event(self, event: Event) -> None:
        active = self._active.get(event.session_id)
        if active and event.is_a(ApprovalRequested, ApprovalResolved):
            active.parked = event.is_a(ApprovalRequested)
            self.store.runs.update(active.run_id, status="waiting" if active.parked else "running")
        if active and event.is_a(ApprovalRequested, TurnStarted):
            asyncio.get_running_loop().call_soon(self._pump)
        for listener in list(self.listeners):
            _tell(listener, event)


def _tell(callback: Callable[..., None], *arguments: object) -> None:
    """One listener's fault must not end a run, or keep the news from the others."""
    try:
        callback(*arguments)
    except Exception as error:
        asyncio.get_running_loop().call_exception_handler(
            {"message": "A listener failed.", "exception": error}
        )


def _message(conversation: Conversation, job: RunRequest, run_id: str) -> Send:
    message = Send(job.prompt, job.images, job.call, ref=run_id, untrusted=job.untrusted)
    return conversation.with_mentions(message) if job.mentions and not job.untrusted else message
