"""An open session: operations in, events out. This is all that a front end sees of the engine."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress

from msgspec import UNSET
from msgspec.structs import replace

from roost.core.context import Context
from roost.core.executor import clear_up_interrupted, report_interrupted
from roost.core.failures import explain
from roost.core.journal import Listener
from roost.core.plugin import Plugin
from roost.core.plugin_loader import Slot
from roost.core.prompt import refresh_prompt
from roost.core.screening import screen_mentions
from roost.core.session import Session, Tally
from roost.core.turn import run_turn, take_steering
from roost.engine.assembly import build_context, build_session
from roost.engine.choices import Choices
from roost.engine.reload import SettingsWatch
from roost.engine.resume import interruptions, open_log
from roost.protocol.errors import FinishReason, StorageError, TurnStopped
from roost.protocol.events import MessageAdded, MessageReturned, Outcome, TurnStarted
from roost.protocol.messages import AssistantMessage, Image, UserMessage
from roost.protocol.operations import Answer, Background, Cancel, Control, Send, Steer
from roost.settings.config import Config
from roost.settings.copies import FOLDER as COPIES
from roost.settings.options import Options
from roost.store.log import unsaved
from roost.store.sessions import SessionRow
from roost.store.store import Store

_STATUS = {"stop": "finished", "max_steps": "stopped", "budget": "stopped", "cancelled": "cancelled"}


@asynccontextmanager
async def open_conversation(
    config: Config, options: Options, listener: Listener, extra: Callable[[Session], Plugin] | None = None
) -> AsyncIterator["Conversation"]:
    """`extra` makes a plugin of the front end's own, which comes after those of the features."""
    store, session_id, resumed = open_log(config, options)
    async with AsyncExitStack() as stack:
        stack.callback(_close, store, session_id)
        if (store.home / COPIES).exists():
            from roost.engine.recovery import finish_interrupted

            await finish_interrupted(config, store)
        if options.staged or (options.staged is None and resumed and _is_staged(store, session_id)):
            from roost.engine.staging import in_a_copy

            config = await stack.enter_async_context(in_a_copy(config, store, session_id))
        yield await stack.enter_async_context(
            _opened(config, options, listener, extra, store, session_id, resumed)
        )


def _is_staged(store: Store, session_id: str) -> bool:
    if not (store.home / COPIES).exists():
        return False
    from roost.store.staged import is_staged

    return is_staged(store, session_id)


def _close(store: Store, session_id: str) -> None:
    with suppress(StorageError):
        store.sessions.discard_if_unused(session_id)
    store.close()


@asynccontextmanager
async def _opened(
    config: Config,
    options: Options,
    listener: Listener,
    extra: Callable[[Session], Plugin] | None,
    store: Store,
    session_id: str,
    resumed: SessionRow | None,
) -> AsyncIterator["Conversation"]:
    session, models = build_session(config, options, store, session_id, listener)
    try:
        if extra:
            own = extra(session)
            session.plugins.add([Slot(type(own).__module__, lambda: own, (), own)])
        with owning(session):
            choices = Choices(session)
            ctx = await build_context(session, await choices.open())
            if resumed and resumed.turns:
                ctx.notice(f"Resumed {resumed.id}: {resumed.title}")
            if config.copy:
                ctx.notice(f"Working on a copy of {config.copy.origin}.")
            elif resumed and resumed.cwd != str(config.cwd):
                ctx.notice(f"It was started in {resumed.cwd}, and now works in {config.cwd}.")
            choices.announce(ctx)
            conversation = Conversation(ctx, choices)
            if resumed and session_id not in store.runs.owners():  # a stored run will go on with its calls
                conversation.tell_interruptions()
        yield conversation
    finally:
        try:
            for plugin in session.plugins.having("session_end"):
                await plugin.session_end()
        finally:
            await session.workspace.processes.close()
            await models.close()


@contextmanager
def owning(session: Session) -> Iterator[None]:
    """Be the session's only writer, starting from everything that is in its log."""
    with session.store.ownership.hold(session.id):
        session.journal.catch_up()
        yield


class Conversation:
    def __init__(self, ctx: Context, choices: Choices) -> None:
        self.ctx = ctx
        self.session = ctx.session
        self.command: asyncio.Task[object] | None = None  # the slash command that holds the session
        self.unsent: Send | None = None  # the latest turn's message, unless it has joined the history
        self._work: asyncio.Task[str] | None = None
        self._choices = choices
        self._settings = SettingsWatch(ctx)
        self._told: list[str] = []

    @property
    def busy(self) -> bool:
        return self._work is not None or self.command is not None

    async def send(self, message: Send, resume: Tally | None = None) -> Outcome:
        """Run one turn. However it goes, the last event is `turn.finished`.

        With `resume`, the totals so far, it takes up the turn that a dead process began for this message.
        An empty message is a retry: the model gets an unfinished history as it stands.
        """
        session, started = self.session, time.monotonic()
        with owning(session), session.store.ownership.listen(session.id, self._read_mailbox):
            session.tally = resume or Tally()
            session.tally.run = message.ref
            history = self.ctx.history
            retries = history.unfinished and not (message.text or message.images or message.call)
            self.unsent = message if (resume is None or history.unsent) and not retries else None
            self._work = asyncio.create_task(self._turn(message, resumes=resume is not None))
            try:
                outcome = self._outcome("stop", text=await self._work)
            except asyncio.CancelledError:
                await session.workspace.processes.stop(since=started)
                if session.approvals.suspended:
                    raise
                outcome = self._outcome("cancelled")
            except TurnStopped as stop:
                outcome = self._outcome(stop.reason, error=str(stop) or None)
            except Exception as error:
                outcome = self._outcome("error", error=explain(error, session.config, session.id))
            finally:
                self._work = None
            outcome = await self._finish(outcome)
        if (caller := asyncio.current_task()) and caller.cancelling():
            raise asyncio.CancelledError
        return outcome

    async def refresh(self) -> None:
        """Take in edited files and a changed choice of model or mode. The caller owns the session."""
        session = self.session
        if session.options.watch:
            self._settings.refresh(self.ctx)
            for plugin in session.plugins.having("refresh"):
                await plugin.refresh(self.ctx)
        self.ctx = replace(self.ctx, model=await self._choices.refresh(self.ctx.model))

    def tell_interruptions(self) -> None:
        """Say, once, what became of a turn that will not go on."""
        told, self._told = self._told, interruptions(self.ctx.history)
        for line in self._told:
            if line not in told:
                self.ctx.notice(line)

    def submit(self, operation: Control) -> None:
        match operation:
            case Steer() if operation.posted is None or operation not in self.session.steering:
                self._warn_if_blind(operation.images)
                self.session.steering.append(operation)
            case Cancel() if (work := self._work or self.command) and not work.cancelling():
                self.session.tally.cancelled = True
                work.cancel()
            case Background():
                self.session.workspace.processes.move_to_background()
            case Answer():
                self.session.store.mailbox.record_answer(operation)
                self.session.approvals.look_for_answers()

    def steer(self, message: Send) -> None:
        """Offer the running turn a message that could as well start one."""
        for notice in message.notices:
            self.ctx.notice(notice)
        self.submit(Steer(message.text, message.ref, message.images, mentions=message.mentions))

    def with_mentions(self, message: Send, prompt: str | None = None, *, typed: bool = False) -> Send:
        """Attach what `prompt`, by default the whole text, names with `@`."""
        prompt = message.text if prompt is None else prompt
        if "@" not in prompt:
            return message
        from roost.engine.mentions import with_mentions

        return with_mentions(self.ctx, message, prompt, typed=typed)

    def withdraw(self, *refs: str) -> None:
        """Take back steering that no turn has taken yet."""
        self.session.steering[:] = [steer for steer in self.session.steering if steer.ref not in refs]

    def _read_mailbox(self) -> None:
        for operation in self.session.store.mailbox.take(self.session.id):
            self.submit(operation)
        self.session.approvals.look_for_answers()

    def _read_steering(self) -> None:
        for operation in self.session.store.mailbox.take(self.session.id):
            if isinstance(operation, Steer):
                self.submit(operation)

    def _warn_if_blind(self, images: tuple[Image, ...]) -> None:
        if images and not self.ctx.model.info.vision:
            self.ctx.notice(f"{self.ctx.model.info.id} is not known to see images. If it can, pass --vision.")

    async def _account_for_messages(self) -> None:
        """Hand back a message that the turn never got to, and keep steering whose sender has left."""
        ctx, session, unsent = self.ctx, self.session, self.unsent
        # A stored run that began no turn is handed back by its dispatcher.
        if unsent and (unsent.ref is None or session.store.log.find_ref(session.id, unsent.ref)):
            ctx.emit(MessageReturned(unsent.text, images=unsent.images))
        self._read_steering()
        for steer in [steer for steer in session.steering if steer.ref is None]:
            text = await take_steering(ctx, steer)
            ctx.notice(f"The turn ended first, so the model reads this with your next message: {text}")

    async def _turn(self, message: Send, *, resumes: bool) -> str:
        await self.refresh()
        self._choices.keep(self.ctx.model)
        ctx, session = self.ctx, self.session
        # A cancel that was meant for an earlier turn must not stop this one.
        self._read_steering()
        if self.unsent:  # before the log keeps what it attached
            message, refusals = await screen_mentions(ctx, message)
            self.unsent = message = replace(message, notices=(*message.notices, *refusals))
        if resumes:
            report_interrupted(ctx)
        else:
            clear_up_interrupted(ctx)
            self.tell_interruptions()
            session.store.mailbox.withdraw_requests(session.id)
            session.store.sessions.begin_turn(session.id, message.text)
            ctx.emit(TurnStarted(message.text, model=ctx.model.info.id, ref=message.ref))
            for notice in message.notices:
                ctx.notice(notice)
        self._warn_if_blind(message.images)
        if message.untrusted:
            session.mark_untrusted(message.untrusted)
        await refresh_prompt(ctx)
        for plugin in session.plugins.having("turn_start"):
            await plugin.turn_start(ctx, message.text)
        if self.unsent:
            ctx.emit(MessageAdded(UserMessage(message.text, message.images)))
            self.unsent = None
            if message.call:
                ctx.emit(MessageAdded(AssistantMessage(calls=(message.call,))))
        if message.output:
            from roost.engine.output import run_shaped_turn

            return await run_shaped_turn(ctx, message.output)
        return await run_turn(ctx)

    def _outcome(self, reason: FinishReason, text: str | None = None, error: str | None = None) -> Outcome:
        tally = self.session.tally
        if text is None:
            text = "".join(self.ctx.history.reply_parts()) if tally.steps else ""
        totals = (tally.usage, tally.cost_usd, tally.denied_calls, tally.steps)
        return Outcome(reason, text, *totals, error, tally.check, tally.output if reason == "stop" else UNSET)

    async def _propose(self, outcome: Outcome) -> Outcome:
        from roost.engine.staging import draft, put_forward

        try:
            put_forward(self.ctx, await draft(self.ctx, outcome))
        except Exception as error:
            why = explain(error, self.session.config, self.session.id)
            return self._outcome("error", outcome.text, f"No proposal was stored. {why}")
        return outcome

    async def _finish(self, outcome: Outcome) -> Outcome:
        ctx, session = self.ctx, self.session
        for plugin in session.plugins.having("turn_end"):
            try:
                await plugin.turn_end(ctx, outcome)
            except Exception as error:
                why = explain(error, session.config, session.id)
                outcome = self._outcome("error", outcome.text, outcome.error or why)
        outcome = replace(outcome, check=session.tally.check)  # as `turn_end` left it
        copy = session.config.copy  # somebody may also have started Roost inside another session's
        if session.options.proposes and copy and copy.folder.name == session.id:
            outcome = await self._propose(outcome)
        try:
            session.store.sessions.end_turn(session.id, _STATUS.get(outcome.finish_reason, "failed"))
            await self._account_for_messages()
            ctx.emit(outcome)
        except StorageError as error:
            outcome = self._outcome("error", outcome.text, str(error))
            session.journal.show(unsaved(outcome, session.id))
        return outcome
