"""Turns submitted lines into the engine's operations, and its events into what the screen shows."""

from __future__ import annotations

import asyncio
import os
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory

from roost.console.text import one_line
from roost.core.command import Ask, Say, Switch
from roost.engine.commands import CommandStopped, is_command, is_message, runs_while_busy
from roost.engine.conversation import Conversation, open_conversation, owning
from roost.frontends.chat import LEAVE, follow, resume_hint
from roost.frontends.printer import progress
from roost.frontends.tui import commands
from roost.frontends.tui.attention import Attention
from roost.frontends.tui.completion import DraftCompleter
from roost.frontends.tui.history import DraftHistory
from roost.frontends.tui.keys import interrupt, key_bindings
from roost.frontends.tui.screen import Screen
from roost.frontends.tui.twice import Twice, leaving_notes
from roost.protocol.errors import RoostError, describe
from roost.protocol.events import ApprovalRequested, ApprovalResolved, Event, MessageAdded, Notice
from roost.protocol.operations import Answer, Background, Cancel, Send
from roost.settings.config import Config
from roost.settings.options import Options
from roost.settings.schema import Mode
from roost.store import unread
from roost.store.log import unsaved
from roost.store.outline import Outline
from roost.system import signals

if TYPE_CHECKING:
    from roost.frontends.tui.view import View
    from roost.workspace.job import Job

_NEXT_MODE: dict[Mode, Mode] = {"default": "acceptEdits", "acceptEdits": "auto", "auto": "plan"}
_CARD_DELAY = 0.05  # lets keys that are already on their way reach the draft first
_SECOND_CTRL_C = 4.0  # seconds
_WAITING_SHOWN = 3
_REPLAYED_TURNS = 3


class TerminalChat:
    def __init__(
        self,
        config: Config,
        options: Options,
        attach: Callable[[str], Send],
        set_up: Callable[[], Awaitable[bool]],
    ) -> None:
        """`attach` makes the first message. `set_up` gets the terminal, and says whether it saved."""
        self.config, self.options = config, options
        self.set_up = set_up
        history = DraftHistory(config.home) if options.persist else InMemoryHistory()
        self.screen = Screen(self, history, DraftCompleter(self._menu, config.cwd))
        self.screen.app.key_bindings = key_bindings(self.screen, self)
        self._compose = attach
        self._view: View | None = None  # drawing takes long to import, so the prompt comes first
        self._conversation: Conversation | None = None
        self._main: asyncio.Task[Any] | None = None
        self._work: asyncio.Task[Switch | None] | None = None  # the line being carried out
        self._command = ""  # the name of the command that is running, if one is
        self._asides: dict[asyncio.Task[None], str] = {}  # work beside the turn, with its name
        self._queue: deque[str] = deque()
        self._queued = asyncio.Event()
        self._steers: dict[str, str] = {}  # the lines that the turn has yet to take, by their refs
        self._opening_card: asyncio.TimerHandle | None = None
        self._farewell = ""
        self._attention = Attention(self.screen.signal)
        self._leaving = Twice(_SECOND_CTRL_C, self.screen.refresh)

    @property
    def view(self) -> View:
        assert self._view is not None
        return self._view

    async def run(self) -> int:
        self._main = asyncio.current_task()
        signals.handle(signals.INT, self._on_sigint)
        for number in (signals.TERM, signals.HUP):
            signals.handle(number, self.leave)
        async with self.screen.running(on_lost=self.leave):
            try:
                await asyncio.to_thread(import_module, "roost.frontends.tui.view")
                await self._sessions()
            except asyncio.CancelledError:
                pass  # this is how one leaves
            finally:
                self._attention.close()
        if self._farewell:
            progress(self._farewell)
        return 0

    async def _sessions(self) -> None:
        from roost.frontends.tui.view import View

        self._view = View(self.screen.width)
        switch = await self._session(self.config, self.options)
        while True:
            try:
                switch = await self._session(*follow(switch, self.config, self.options))
            except RoostError as error:  # it did not open, so go back
                self.view.error(describe(error))
                switch = await self._session(self.config, self.options)

    async def _session(self, config: Config, options: Options) -> Switch:
        opening: list[Event] = []
        async with open_conversation(config, options, opening.append) as conversation:
            self._greet(conversation, opening)
            try:
                return await self._converse(conversation)
            finally:
                self._conversation, self._farewell = None, resume_hint(conversation)
                session = conversation.session
                self.config = session.config
                back = session.id if self._farewell else None
                self.options = replace(
                    session.options, model=options.model, session=back, resume_latest=False, flags_yield=True
                )
                for task in self._asides:
                    task.cancel()
                await asyncio.gather(*self._asides, return_exceptions=True)

    def _greet(self, conversation: Conversation, opening: list[Event]) -> None:
        """What was said earlier goes above the notices that opening the session gave."""
        session = conversation.session
        fresh = {event.seq for event in opening}
        turns = [parts for number, parts in Outline(session.store, session.id).turns.items() if number]
        if shown := turns[-_REPLAYED_TURNS:]:
            past = session.store.log.read(session.id, after=shown[0][0].start - 1)
            self.view.replay(event for event in past if event.seq not in fresh)
        self._conversation = conversation
        self._attention.show("", session.config)
        session.journal.listeners.remove(opening.append)
        session.journal.listeners.append(self._on_event)
        session.workspace.processes.on_change = self.screen.refresh
        for event in opening:
            self._on_event(event)
        if count := unread.count(session.store):
            self._on_event(unsaved(Notice(f"{count} unread in the inbox. /inbox shows what waits.")))
        self.screen.refresh()

    async def _converse(self, conversation: Conversation) -> Switch:
        while True:
            while not self._queue:
                self._queued.clear()
                await self._queued.wait()
            self._work = asyncio.create_task(self._take(conversation, self._queue.popleft()))
            try:
                if switch := await self._work:
                    return switch
            except asyncio.CancelledError:
                if self._main and self._main.cancelling():
                    raise
                self.view.say("Stopped.")
                self._give_back()
            finally:
                self._work = None
                self.screen.refresh()

    async def _take(self, conversation: Conversation, line: str) -> Switch | None:
        with self._reporting():
            if not is_command(line):
                await self._send(conversation, line, self._message(conversation, line))
                return None
            self.view.user(line)
            self._command = line.split()[0]
            self.screen.refresh()
            try:
                result = await commands.run(self.screen, conversation, line, self.set_up)
            except CommandStopped:
                self._give_back()
                raise
            finally:
                self._command = ""
            if isinstance(result, Ask):
                asked = Send(result.prompt, call=result.call)
                await self._send(
                    conversation, "", self._message(conversation, line) if result == Ask(line) else asked
                )
                return None
            if result.text:
                self.view.say(result.text)
            if isinstance(result, Say):
                self.screen.give_back(result.draft)
            return result if isinstance(result, Switch) else None
        return None

    def _message(self, conversation: Conversation, line: str) -> Send:
        try:
            return conversation.with_mentions(Send(line), typed=True)
        except Exception:
            self.screen.give_back(line)
            raise

    async def _send(self, conversation: Conversation, line: str, message: Send) -> None:
        if line:
            self.view.user(line)
        finished, unsent = False, True
        try:
            compose, self._compose = self._compose, Send
            first = compose(message.text)
            outcome = await conversation.send(
                replace(message, text=first.text, images=first.images + message.images)
            )
            finished, unsent = outcome.finish_reason == "stop", conversation.unsent is not None
        finally:
            conversation.withdraw(*self._steers)
            self._queue.extendleft(reversed(self._steers.values()))
            self._steers.clear()
            if unsent:
                self._queue.appendleft(line)
            if not finished:  # what waited was written for a turn that went otherwise
                self._give_back()

    def _give_back(self) -> None:
        self.screen.give_back(*self._queue)
        self._queue.clear()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """No failure of one line ends the chat."""
        try:
            yield
        except Exception as error:
            self.view.error(describe(error))
        finally:
            self.screen.refresh()

    def _aside(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        async def reported() -> None:
            with self._reporting():
                await work

        task = asyncio.create_task(reported())
        self._asides[task] = name
        task.add_done_callback(self._asides.pop)

    def _on_event(self, event: Event) -> None:
        if (added := event.get(MessageAdded)) and (line := self._steers.pop(added.ref or "", None)):
            self.view.user(line)
        self.view.feed(event)
        if self._conversation:
            self._attention.feed(event, self._conversation.session.config)
        if question := event.get(ApprovalRequested):
            self._opening_card = asyncio.get_running_loop().call_later(_CARD_DELAY, self._ask, question)
        elif event.is_a(ApprovalResolved) and self._opening_card:
            self._opening_card.cancel()
            self.screen.give_back(self.screen.reply.text)  # a note that was cut short
            self.screen.close()
        self.screen.refresh()

    def _ask(self, question: ApprovalRequested) -> None:
        from roost.frontends.tui.approval import Approval

        approval = Approval(question.request_id, question, self._answer)
        self.screen.print(approval.overflow(self.screen.width(), self.screen.dialog_rows()))
        self.screen.open(approval)

    def _answer(self, answer: Answer) -> None:
        self.screen.reply.reset()
        if self._conversation:
            with self._reporting():
                self._conversation.submit(answer)

    def _on_sigint(self) -> None:
        if not self.screen.suspended:  # otherwise it is meant for the program that has the terminal
            interrupt(self.screen, self)

    def _menu(self) -> dict[str, str]:
        return commands.summaries(self._conversation.ctx) if self._conversation else {}

    # What the keys do.

    def submit(self, line: str) -> None:
        conversation = self._conversation
        self._leaving.forget()
        if line.strip() in LEAVE:
            self.leave()
        elif conversation and conversation.busy and is_command(line) and runs_while_busy(line):
            self._aside(line.split()[0], self._run_aside(conversation, line))
        elif conversation and conversation.busy and not self._command and is_message(line, conversation.ctx):
            with self._reporting():
                self._steer(conversation, line)
        else:
            self._enqueue(line)

    def _enqueue(self, line: str) -> None:
        self._queue.append(line)
        self._queued.set()

    def _steer(self, conversation: Conversation, line: str) -> None:
        message = self._message(conversation, line)
        ref = os.urandom(8).hex()
        self._steers[ref] = line
        conversation.steer(replace(message, ref=ref))

    async def _run_aside(self, conversation: Conversation, line: str) -> None:
        self.view.user(line)
        self.screen.refresh()
        result = await commands.run(self.screen, conversation, line, self.set_up)
        if not isinstance(result, Ask) and result.text:
            self.view.say(result.text)

    def stop(self) -> bool:
        if self._conversation and self._conversation.busy:
            self._conversation.submit(Cancel())
        elif self._work:
            if self._command:  # otherwise a turn is writing its last entries
                self._work.cancel()
        elif self._asides:
            for task in self._asides:
                task.cancel()
        else:
            return False
        return True

    def can_background(self) -> bool:
        return self._conversation is not None and self._conversation.session.workspace.processes.movable

    def background(self) -> None:
        if self._conversation:
            self._conversation.submit(Background())

    def leave(self) -> None:
        if self._main and not self._main.cancelling():
            self._main.cancel()

    def leave_if_sure(self) -> None:
        if self._leaving.press():
            for job in self._jobs:
                self.view.say(f"Ending job {job.id}: {one_line(job.command)}")
            self.leave()

    @property
    def _jobs(self) -> list[Job]:
        return self._conversation.session.workspace.processes.running if self._conversation else []

    def next_mode(self) -> None:
        if self._conversation:
            session = self._conversation.session
            with self._reporting(), nullcontext() if self._work else owning(session):
                session.set_mode(_NEXT_MODE.get(session.gate.mode, "default"))

    def expand(self) -> None:
        if self._view:
            self._view.expand()

    def edit_draft(self) -> None:
        async def edit() -> None:
            from roost.frontends.tui import outside

            async with self.screen.suspend():
                draft, pastes = self.screen.draft, self.screen.pastes
                draft.document = Document(pastes.fold(await outside.edit(pastes.unfold(draft.text))))

        if self._conversation:
            self._aside("The editor", edit())

    # What the screen shows.

    @property
    def animating(self) -> bool:
        return self._view is not None and self._view.animating

    def take_finished(self) -> str:
        return self._view.take_finished() if self._view else ""

    def live(self, max_lines: int) -> str:
        waiting = [*self._steers.values(), *self._queue]
        notes = [f"↳ {one_line(line)}" for line in waiting[-_WAITING_SHOWN:]]
        notes += [f"{one_line(name)} is running" for name in self._asides.values()]
        if self._command:
            from roost.frontends.tui.view.jobs import background_hint

            hint = f" · {background_hint()}" if self.can_background() else ""
            notes.append(f"{one_line(self._command)} is running · Esc stops it{hint}")
        if self._leaving.waiting:
            notes += leaving_notes(self._jobs)
        live = self._view.live(max(1, max_lines - len(notes))).rstrip("\n") if self._view else ""
        return "\n".join(filter(None, [live, *(f"\x1b[2m  {note}\x1b[0m" for note in notes)]))

    def status(self, width: int) -> str:
        if not self._conversation:
            return ""
        from roost.frontends.tui.view.status import status_line

        return status_line(self._conversation.ctx, width)
