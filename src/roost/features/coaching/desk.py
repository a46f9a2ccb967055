"""What a routine works with: real tool calls through the gate, and short questions to the model."""

import json
import os
import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from roost.core.context import Context
from roost.core.executor import execute
from roost.core.history import estimate_tokens
from roost.core.prompt import DEFAULT_ROLE, DEFERRED_TOOLS
from roost.core.request import send
from roost.core.turn import next_request
from roost.protocol.messages import AssistantMessage, Json, ToolCall, ToolResult, UserMessage

_RETRY_TEMPERATURE = 0.6
_ANSWER_TOKENS = 300
_OUTPUT_SHOWN = 1500


class Desk:
    def __init__(self, ctx: Context, request: str) -> None:
        self.ctx = ctx
        self.request = request

    async def call(self, tool: str, **arguments: object) -> ToolResult:
        (result,) = await self._calls(tool, [arguments])
        return result

    async def read(self, paths: Iterable[str], lines: int = 0) -> dict[str, str]:
        """The texts of those that could be read, without the last line break."""
        paths = list(paths)
        results = await self._calls(
            "read_file", [{"path": p} | ({"limit": lines} if lines else {}) for p in paths]
        )
        return {
            path: "\n".join(re.findall(r"(?m)^\d+\t(.*)$", result.text))
            for path, result in zip(paths, results, strict=True)
            if not result.error
        }

    async def draft(self, role: str, text: str, grammar: str, limit: int, *, vary: bool = False) -> str:
        """Asked aside: only the call that is made of it joins the history. Empty if it was cut short."""
        reply = await self._ask(role, text, "draft", limit, grammar, vary)
        return "" if reply.cut else reply.text

    async def answer(self, text: str) -> None:
        """The reply that ends the turn."""
        role = "You are Roost, a careful assistant who works on the user's files."
        await self._ask(role, text, "step", _ANSWER_TOKENS, "", False)

    def report(self, text: str) -> None:
        """Ends the turn with what is known to have happened. A small model would embroider it."""
        self.ctx.emit("text.delta", text=text)
        self.ctx.emit("message.added", message=AssistantMessage(text))

    async def _calls(self, tool: str, arguments: list[Json]) -> list[ToolResult]:
        calls = tuple(ToolCall(os.urandom(5).hex()[:9], tool, given) for given in arguments)
        if calls:
            self.ctx.emit("message.added", message=AssistantMessage(calls=calls))
            await execute(self.ctx, calls)
        results = {m.call_id: m for m in self.ctx.history.messages if isinstance(m, ToolResult)}
        return [results[call.id] for call in calls]

    async def _ask(
        self, role: str, text: str, purpose: str, limit: int, grammar: str, vary: bool
    ) -> AssistantMessage:
        usual = next_request(self.ctx)
        # The user's instructions and memory stay. What tells of tools would draw a call.
        kept = [
            p
            for p in usual.system.split("\n\n")
            if not p.startswith((DEFAULT_ROLE, DEFERRED_TOOLS, "Workspace:"))
        ]
        system = "\n\n".join([role, *kept])
        request = replace(
            usual,
            system=system,
            messages=[UserMessage(text)],
            tools=(),
            max_tokens=min(limit, usual.max_tokens),
            input_tokens=estimate_tokens(system + text),
            temperature=_RETRY_TEMPERATURE if vary else usual.temperature,
            grammar=grammar,
            thread=f"{usual.thread}/coaching",
        )
        return (await send(self.ctx, request, purpose)).message


def shown(texts: Mapping[str, str]) -> str:
    return "".join(f"{path}:\n{fence(text)}\n{text}\n{fence(text)}\n\n" for path, text in texts.items())


def fence(text: str) -> str:
    return "````" if "```" in text else "```"


def fenced(reply: str) -> str | None:
    """The first code block."""
    block = re.search(r"(?ms)^(`{3,})[\w+-]*\n(.*?)\n?^\1$", reply)
    return block[2] if block else None


def output_of(result: ToolResult) -> str:
    return re.sub(r"^\[\w+ error\] ", "", result.text).strip()[-_OUTPUT_SHOWN:]


def literal(*choices: str) -> str:
    """A GBNF term for any one of these strings."""
    return "(" + " | ".join(json.dumps(choice, ensure_ascii=False) for choice in choices) + ")"
