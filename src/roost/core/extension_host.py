"""Makes people's own tools and plugins, wherever they run, part of a session."""

from __future__ import annotations

import asyncio
import shlex
from collections import deque
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from roost.core.command import Command, CommandHandler, Say
from roost.core.context import Context
from roost.core.failures import logged
from roost.core.plugin import Plugin, PreparedCall
from roost.core.session import Session
from roost.core.tool import Action, Tool
from roost.core.toolbox import LazyTool
from roost.protocol.effects import Act, Effect, Reach, Read, Run, Write
from roost.protocol.errors import RoostError, ToolError, describe
from roost.protocol.events import Event, Notice, Outcome, TurnStarted
from roost.protocol.messages import Json, ToolCall, ToolResult, ToolSpec
from roost.store.log import unsaved
from roost.workspace.files import own_work

if TYPE_CHECKING:
    from roost.authoring.interface import Description, Extension, ExtensionResult, ToolDescription

HANDLER_SECONDS = 10  # how long the end of a turn or session waits for event handlers


class ExtensionPlugin(Plugin):
    """Does nothing until `install` is called. A subclass that overrides a hook calls this one's too."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._loaded: tuple[Extension, Description] | None = None
        self._shadowed: list[LazyTool] = []
        self._events: deque[Event] = deque()
        self._delivery: asyncio.Task[None] | None = None
        self._in_turn = False
        self._reporting = False

    async def install(self, ctx: Context, extension: Extension) -> None:
        """Use `extension` in place of the last one, which stays if this raises. Call it between turns."""
        description = await extension.describe()
        if self._loaded:
            for old in self._loaded[1]["tools"]:
                ctx.tools.remove(old["name"])
            for lazy in self._shadowed:
                ctx.tools.add(lazy)
        await self._dispose()
        self._loaded = extension, description
        names = {tool["name"] for tool in description["tools"]}
        self._shadowed = [lazy for lazy in ctx.tools if lazy.name in names]
        withheld = {lazy.name for lazy in self._shadowed if lazy.main_only}
        for tool in description["tools"]:
            name, summary = tool["name"], tool["description"].partition("\n")[0]
            load = partial(_tool, extension, tool)
            ctx.tools.add(LazyTool(name, summary, load, upfront=True, main_only=name in withheld))

    async def drain(self) -> None:
        """Wait until the handlers have seen every event so far."""
        if self._delivery and (await asyncio.wait([self._delivery], timeout=HANDLER_SECONDS))[1]:
            self._report(f"event handlers are still busy after {HANDLER_SECONDS} seconds")

    def commands(self, ctx: Context) -> dict[str, Command]:
        if not self._loaded:
            return {}
        extension, description = self._loaded
        return {
            name: Command(summary, partial(_command, extension, name))
            for name, summary in description["commands"].items()
        }

    async def prompt(self, ctx: Context) -> str:
        return self._loaded[1]["prompt"] if self._loaded else ""

    async def before_tool(self, ctx: Context, prepared: PreparedCall) -> None:
        if refusal := await self._refusal(ctx, prepared):
            ctx.session.tally.denied_calls += 1
            raise ToolError("permission", refusal)

    async def screen_mention(self, ctx: Context, prepared: PreparedCall) -> str:
        return await self._refusal(ctx, prepared)

    async def _refusal(self, ctx: Context, prepared: PreparedCall) -> str:
        if not (self._loaded and self._loaded[1]["before_call"]):
            return ""
        calls = [ToolCall("", *edit.as_call(ctx)) for edit in prepared.edits]
        if not (calls and prepared.call.name == "edit_file"):  # a guard would not find its usual arguments
            calls.insert(0, prepared.call)
        for call in calls:
            if refusal := await self._loaded[0].before_call(_about(call)):
                return refusal
        return ""

    async def after_tool(
        self, ctx: Context, call: ToolCall, prepared: PreparedCall | None, result: ToolResult
    ) -> ToolResult:
        if not (prepared and self._loaded and self._loaded[1]["after_call"]):
            return result
        try:
            with own_work(ctx.workspace.files.values() if prepared.changes else ()):  # it may be a formatter
                text = await self._loaded[0].after_call(_about(call), result.text)
            return replace(result, text=_text(text))
        except ToolError as error:
            return ToolResult.failure(call, error.kind, str(error))

    async def turn_end(self, ctx: Context, outcome: Outcome) -> None:
        if outcome.finish_reason != "cancelled":
            await self.drain()

    def observe(self, event: Event) -> None:
        if event.is_a(TurnStarted, Outcome):
            self._in_turn = event.is_a(TurnStarted)
        if not self._loaded or self._reporting:  # a failing handler of notices would feed itself
            return
        if any(fnmatchcase(event.type, pattern) for pattern in self._loaded[1]["events"]):
            self._events.append(event)
            if self._delivery is None or self._delivery.done():
                self._delivery = asyncio.create_task(self._deliver(self._loaded[0]))

    async def session_end(self) -> None:
        await self._dispose()

    async def _deliver(self, extension: Extension) -> None:
        while self._events:
            try:
                faults = await extension.event(as_json(self._events.popleft()))
            except RoostError as error:
                faults = [describe(error)]
            for fault in faults:
                self._report(fault)

    async def _dispose(self) -> None:
        if not self._loaded:
            return
        extension, self._loaded = self._loaded[0], None
        try:
            await self.drain()
        finally:
            self._events.clear()
            if self._delivery:
                self._delivery.cancel()
                self._delivery = None
            try:
                faults = await extension.dispose()
            except RoostError as error:
                faults = [describe(error)]
            for fault in faults:
                self._report(fault)

    def _report(self, fault: str) -> None:
        session, notice = self.session, Notice(fault[:1].upper() + fault[1:])
        self._reporting = True
        try:
            if self._in_turn:
                session.journal.write(notice)
            else:  # another process may own the log now
                session.journal.show(unsaved(notice, session.id))
        finally:
            self._reporting = False


def as_json(event: Event) -> Json:
    """A copy that holds nothing but JSON's own types."""
    return msgspec.json.decode(msgspec.json.encode(event, enc_hook=str), type=Json)


class _Call(Action, frozen=True):
    extension: Extension
    tool: ToolDescription
    arguments: Json

    def effects(self, ctx: Context) -> list[Effect]:
        declared, resolve = self.tool["effects"], ctx.workspace.resolve
        return [
            *(Read(resolve(path)) for path in self._filled(declared["reads"])),
            *(Write(resolve(path)) for path in self._filled(declared["writes"])),
            *(Run(line, unsandboxed=True) for line in self._filled(declared["runs"], shlex.quote)),
            *(Reach(url) for url in self._filled(declared["fetches"])),
            *([Act(f"run the tool {self.tool['name']}")] if declared["asks"] else []),
        ]

    def untrusted_source(self) -> str | None:
        return f"the tool {self.tool['name']}" if self.tool["untrusted"] else None

    async def preview(self, ctx: Context) -> str:
        return msgspec.json.format(msgspec.json.encode(self.arguments).decode())

    async def run(self, ctx: Context) -> str:
        reply = await self.extension.call(self.tool["name"], self.arguments)
        if trace := reply.get("traceback"):
            reply["text"] = logged(reply["text"], trace, ctx.session.config, ctx.session.id)
        return _text(reply)

    def _filled(self, templates: list[str], quote: Callable[[str], str] = str) -> Iterator[str]:
        given = {name: value for name, value in self.arguments.items() if value is not None}
        values = dict.fromkeys(self.tool["parameters"]["properties"]) | self.tool["defaults"] | given
        for template in templates:
            if template == f"{{{(name := template[1:-1])}}}" and name in values:
                # A lone argument is taken whole. It may be a list, or absent.
                value = values[name]
                items = value if isinstance(value, list) else [] if value is None else [value]
                yield from (_word(item) for item in items)
            else:
                yield template.format_map(_Words(values, quote))


class _Words:
    def __init__(self, values: Json, quote: Callable[[str], str]) -> None:
        self._values, self._quote = values, quote

    def __getitem__(self, name: str) -> str:
        value = self._values[name]
        items = value if isinstance(value, list) else [] if value is None else [value]
        return " ".join(self._quote(_word(item)) for item in items)


def _word(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ToolError("validation", "An argument that names a path, command or URL must be text.")
    return str(value)


def _tool(extension: Extension, tool: ToolDescription) -> Tool:
    spec = ToolSpec(tool["name"], tool["description"], tool["parameters"])

    def bind(arguments: Json) -> _Call:
        from roost.authoring.shapes import Mismatch, shape_from

        try:  # here, so that nobody is asked about a call that cannot run
            shape_from(spec.parameters).read(arguments, "")
        except Mismatch as error:
            raise ToolError("validation", str(error)) from None
        return _Call(extension, tool, arguments)

    return Tool(spec, bind)


def _command(extension: Extension, name: str) -> CommandHandler:
    async def run(ctx: Context, text: str) -> Say:
        return Say(_text(await extension.command(name, text)))

    return run


def _about(call: ToolCall) -> Json:
    return {"tool": call.name, "args": call.arguments}


def _text(reply: ExtensionResult) -> str:
    if reply["error"]:
        raise ToolError(reply["error"], reply["text"])
    return reply["text"]
