"""Hands each event to the hooks that match it, one after another."""

from typing import Any

import msgspec

from roost.core.context import Context
from roost.core.plugin import Plugin, Use
from roost.core.session import Session
from roost.features.hooks import process
from roost.features.hooks.table import Program, programs
from roost.models.selection import environ_without_keys
from roost.protocol.errors import ToolError, describe
from roost.protocol.events import Outcome
from roost.protocol.messages import ToolCall, ToolResult
from roost.store.log import encode

_REFUSAL = 2


class HookRunner(Plugin):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._programs = programs(session.config)
        self._environ = environ_without_keys(session.config)

    async def session_start(self, ctx: Context) -> None:
        await self._fire(ctx, "SessionStart")

    async def before_tool(self, ctx: Context, use: Use) -> None:
        await self._fire(ctx, "PreToolUse", use.call)

    async def after_tool(
        self, ctx: Context, call: ToolCall, use: Use | None, result: ToolResult
    ) -> ToolResult:
        if use is not None:
            await self._fire(ctx, "PostToolUse", call, result)
        return result

    async def turn_end(self, ctx: Context, outcome: Outcome) -> None:
        await self._fire(ctx, "Stop")

    async def _fire(
        self, ctx: Context, event: str, call: ToolCall | None = None, result: ToolResult | None = None
    ) -> None:
        for program in self._programs[event]:
            if call is None or program.matches(call.name):
                message = {
                    "event": event,
                    **({"tool_name": call.name} if call else {}),
                    "tool_input": call.arguments if call else None,
                    "tool_response": _embedded(result.text) if result else None,
                    "session_id": ctx.session.id,
                    "agent_id": ctx.agent_id,
                }
                await self._run(ctx, event, program, encode(message) + b"\n")

    async def _run(self, ctx: Context, event: str, program: Program, stdin: bytes) -> None:
        name = f"The {event} hook {program.label}"
        try:
            ended = await process.run(program.path, stdin, ctx.session.config.cwd, self._environ)
        except OSError as error:
            ctx.notice(f"{name} could not start. {describe(error)}")
            return
        if ended.code == _REFUSAL and event == "PreToolUse":
            ctx.session.tally.denied_calls += 1
            raise ToolError("permission", f"{name} refused this call. {ended.stderr}".strip())
        if ended.code is None:
            ctx.notice(f"{name} was killed after {process.TIMEOUT_SECONDS:g} s. {ended.stderr}".strip())
        elif ended.code:
            ctx.notice(f"{name} failed with exit code {ended.code}. {ended.stderr}".strip())


def _embedded(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return text
