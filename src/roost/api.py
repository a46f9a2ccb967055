"""The Python API: `roost.Agent`."""

import asyncio
import os
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from roost.authoring.errors import DefinitionError
from roost.authoring.local import LocalExtension, maybe_await
from roost.authoring.registrar import Event, Registrar
from roost.core.command import Ask, Say, Switch
from roost.core.context import Context
from roost.core.extension_host import ExtensionPlugin, as_json
from roost.core.plugin import Plugin
from roost.core.session import Session
from roost.engine import features
from roost.engine.commands import is_command, is_message, no_such_command, run_command
from roost.engine.conversation import Conversation, open_conversation
from roost.engine.output import json_in, shape_of
from roost.engine.resume import agent_of
from roost.protocol import events
from roost.protocol.errors import ConfigError, FinishReason, RoostError, SessionBusy, UsageError
from roost.protocol.messages import Usage
from roost.protocol.operations import Answer, Send, Shape
from roost.settings.load import load_config
from roost.settings.options import Options
from roost.settings.schema import Mode

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a turn ended."""

    text: str
    finish_reason: FinishReason
    usage: Usage
    cost_usd: float | None  # None when a price is unknown
    denied_calls: int
    session_id: str
    output: Any = None  # the validated answer, if the run was given an `output`


@dataclass(frozen=True, kw_only=True)
class Approval:
    """Something that needs a person's yes. `tool` is None when it is not a call, but a plan for example."""

    title: str
    reason: str
    preview: str
    tool: str | None
    args: dict[str, Any]


class _OwnCode(ExtensionPlugin):
    def __init__(self, session: Session, extension: LocalExtension, builtin_tools: bool) -> None:
        super().__init__(session)
        self._extension = extension
        self._builtin_tools = builtin_tools

    async def session_start(self, ctx: Context) -> None:
        if not self._builtin_tools:
            for lazy in features.lazy_tools():
                ctx.tools.remove(lazy.name)
        try:
            await self.install(ctx, self._extension)
        except DefinitionError as error:
            raise ConfigError(str(error)) from error


class Agent:
    """One conversation. docs/extending/python.md describes the parameters.

    Inside `async with` the session stays open between runs. Outside, each run opens and closes it.
    """

    def __init__(
        self,
        *,
        tools: Sequence[Callable[..., Any]] = (),
        plugins: Sequence[Callable[[Registrar], object]] = (),
        model: str | None = None,
        role: str | None = None,
        cwd: str | os.PathLike[str] = ".",
        agent: str | None = None,
        mode: Mode | None = None,
        settings: Mapping[str, Any] | None = None,
        builtin_tools: bool | None = None,
        approve: Callable[[Approval], bool | Awaitable[bool]] | None = None,
        persist: bool = True,
        session: str | None = None,
    ) -> None:
        self._tools, self._plugins, self._approve = tuple(tools), tuple(plugins), approve
        self._cwd = Path(os.path.expanduser(cwd)).absolute()
        self._builtin_tools = not tools if builtin_tools is None else builtin_tools
        self._overrides = dict(settings or {})
        if mode:
            self._overrides["permissions"] = {**self._overrides.get("permissions", {}), "mode": mode}
        self._options = Options(
            model=model,
            session=session,
            persist=persist,
            watch=False,
            builtin_tools=bool(builtin_tools),
            attended=approve is not None,
            role=role,
            agent=agent or "",
        )
        self._past: list[events.Event] | None = None  # a closed session that is not on disk
        self._open: tuple[Conversation, _OwnCode] | None = None
        self._stack = AsyncExitStack()
        self._events: asyncio.Queue[events.Event | None] | None = None  # while a turn runs
        self._turn: asyncio.Task[Result] | None = None

    async def __aenter__(self) -> Self:
        if self._open or self._turn:
            raise UsageError("This agent is open already.")
        await self._start()
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self._end_turn()
        finally:
            await self._stack.aclose()

    async def run(self, prompt: str, *, output: Any = None) -> Result:
        """Run one turn. Raises `RoostError` if it cannot start or ends in an error.

        With `output`, a type or a JSON Schema, it also raises unless the turn ends with such an answer.
        """
        return await self._complete(Send(prompt, output=_shape(output)))

    async def command(self, line: str) -> Result:
        """Run a slash command, and the turn that it starts if it does. `run` never takes text for one."""
        if not is_command(line):
            raise UsageError("A command starts with a slash and its name, as in /help.")
        return await self._complete(line)

    def stream(self, prompt: str, *, output: Any = None) -> AsyncGenerator[Event, None]:
        """Run one turn and yield its events. Leaving early cancels it. Raises like `run`."""
        request = Send(prompt, output=_shape(output))
        return self._stream(request, lambda _: None, lambda event: Event(**as_json(event)))

    async def _complete(self, request: Send | str) -> Result:
        results: list[Result] = []
        async with aclosing(self._stream(request, results.append, lambda event: event)) as stream:
            async for event in stream:
                if notice := event.get(events.Notice):
                    _show(notice.text)
        return results[0]

    async def _stream(
        self, request: Send | str, report: Callable[[Result], None], shown: Callable[[events.Event], T]
    ) -> AsyncGenerator[T, None]:
        """A `request` that is text is a slash command."""
        if isinstance(request, Send) and not request.text.strip():
            raise UsageError("The prompt is empty.")
        await self._wait_for_abandoned_turn()
        queue = self._events = asyncio.Queue()
        turn = self._turn = asyncio.create_task(self._take_turn(request))
        turn.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while event := await queue.get():
                yield shown(event)
            if not turn.cancelled():
                report(turn.result())
            else:
                raise RoostError("The agent was closed during the turn.")
        finally:
            if self._turn is turn:
                await self._end_turn()

    async def _wait_for_abandoned_turn(self) -> None:
        # After a `break`, asyncio closes the generator two rounds of the loop later.
        for _ in range(2):
            if self._turn:
                await asyncio.sleep(0)
        if self._turn and self._turn.cancelling():
            await asyncio.wait([self._turn])
        if self._turn and not self._turn.done():
            raise SessionBusy("This agent is in a turn. Wait for it, close its stream, or use another Agent.")

    async def _end_turn(self) -> None:
        if turn := self._turn:
            if not turn.cancelling():
                turn.cancel()
            await asyncio.wait([turn])
            if not turn.cancelled():
                turn.exception()  # whoever left the stream is past hearing of it
            if self._turn is turn:
                self._turn = self._events = None

    async def _take_turn(self, request: Send | str) -> Result:
        borrowed = self._open
        conversation, own = borrowed or await self._start()
        try:
            outcome = await self._send(conversation, request)
            await own.drain()
        finally:
            if not borrowed:
                await self._stack.aclose()
        if isinstance(outcome, Switch):
            await self._switch(outcome, reopen=borrowed is not None)
        if not isinstance(outcome, events.Outcome):
            tally = conversation.session.tally
            outcome = events.Outcome("stop", outcome.text, tally.usage, tally.cost_usd, tally.denied_calls, 0)
        if outcome.finish_reason == "error":
            raise RoostError(outcome.error)
        return Result(
            text=outcome.text,
            finish_reason=outcome.finish_reason,
            usage=outcome.usage,
            cost_usd=outcome.cost_usd,
            denied_calls=outcome.denied_calls,
            session_id=conversation.session.id,
            output=_output(request.output, outcome) if isinstance(request, Send) and request.output else None,
        )

    async def _switch(self, switch: Switch, *, reopen: bool) -> None:
        await self._stack.aclose()
        # A stored session brings its own agent.
        agent = "" if switch.session_id else self._options.agent if switch.agent is None else switch.agent
        self._past, self._options = None, replace(self._options, session=switch.session_id, agent=agent)
        if reopen:
            await self._start()

    async def _send(self, conversation: Conversation, request: Send | str) -> events.Outcome | Say | Switch:
        answering: dict[str, asyncio.Task[None]] = {}

        def listen(event: events.Event) -> None:
            if question := event.get(events.ApprovalRequested):
                answering[question.request_id] = group.create_task(self._answer(conversation, question))
            elif (answer := event.get(events.ApprovalResolved)) and (
                task := answering.get(answer.request_id)
            ):
                task.cancel()  # someone else may have answered

        listeners = conversation.session.journal.listeners
        listeners.append(listen)
        try:
            async with asyncio.TaskGroup() as group:
                if isinstance(request, str):
                    result = await run_command(conversation, request)
                    if not isinstance(result, Ask):
                        return result
                    if is_message(request, conversation.ctx):
                        raise no_such_command(request)
                    request = Send(result.prompt, call=result.call)
                else:
                    request = conversation.with_mentions(request)
                return await conversation.send(request)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            listeners.remove(listen)

    async def _answer(self, conversation: Conversation, question: events.ApprovalRequested) -> None:
        asked = Approval(
            title=question.title,
            reason=question.reason,
            preview=question.preview,
            tool=question.tool,
            args=deepcopy(question.args or {}),
        )
        agreed = self._approve is not None and await maybe_await(self._approve(asked)) is True
        ids = [choice.id for choice in question.choices]
        yes = "allow" if "allow" in ids else ids[-2]  # the one that grants least
        conversation.submit(Answer(question.request_id, yes if agreed else ids[-1]))

    async def _start(self) -> tuple[Conversation, _OwnCode]:
        if not self._cwd.is_dir():
            raise UsageError(f"cwd: {self._cwd} is not a folder.")
        options = self._options
        config = load_config(self._cwd, os.environ, self._overrides, options.agent)
        if options.session and (owner := agent_of(config, options.session)) != config.agent_name:
            if options.agent:
                raise UsageError(f"That session does not belong to the agent {options.agent!r}.")
            config = load_config(self._cwd, os.environ, self._overrides, owner)
        options = self._options = replace(options, agent=config.agent_name)
        extension = LocalExtension(self._tools, self._plugins, config.cwd)
        made: list[_OwnCode] = []

        def own_code(session: Session) -> Plugin:
            # The plugin is made before the session reads its log, so the log can still be filled.
            for e in self._past or ():
                session.store.log.append(e.type, e.data, session.id, e.agent_id, e.parent_agent_id, e.span_id)
            made.append(_OwnCode(session, extension, self._builtin_tools))
            return made[0]

        opening = open_conversation(config, options, self._hear, own_code)
        conversation = await self._stack.enter_async_context(opening)
        self._stack.callback(self._leave, conversation.session)
        self._open = conversation, made[0]
        return self._open

    def _leave(self, session: Session) -> None:
        """Note how to go on with this conversation."""
        self._open = None
        log = session.store.log
        if not self._options.persist:
            self._past, self._options = list(log.read(session.id)), replace(self._options, session=None)
        elif log.turn_starts(session.id):  # an unused session is discarded
            self._options = replace(self._options, session=session.id)

    def _hear(self, event: events.Event) -> None:
        notice = event.get(events.Notice)
        if notice and notice.text.startswith(f"Resumed {self._options.session}:"):
            return  # to the caller it is one conversation
        if self._events:
            self._events.put_nowait(event)
        elif notice:
            _show(notice.text)


def _shape(output: Any) -> Shape | None:
    return None if output is None else shape_of(output)


def _output(shape: Shape, outcome: events.Outcome) -> Any:
    if outcome.finish_reason != "stop":
        raise RoostError(outcome.error or f"The turn ended with no output: {outcome.finish_reason}.")
    return shape.read(json_in(outcome.text))


def _show(notice: str) -> None:
    print(f"roost: {''.join(c if c.isprintable() else ' ' for c in notice)}", file=sys.stderr)
