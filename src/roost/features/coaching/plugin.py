"""Decides whether a turn is coached. Loaded at start-up, so the rest is imported only when one is."""

import re

from roost.core.context import Context
from roost.core.plugin import Plugin
from roost.protocol.messages import AssistantMessage, UserMessage

SMALL_BELOW = 3e9  # parameters
NEEDED_TOOLS = ("read_file", "write_file", "edit_file", "bash")


class Coaching(Plugin):
    _owes_change = False

    async def take_step(self, ctx: Context) -> bool:
        if not _coached(ctx) or not (request := _fresh_request(ctx)):
            return False
        from roost.features.coaching.intent import intent_of
        from roost.features.coaching.routines import lead

        intent = intent_of(request)
        led = intent is not None and await lead(ctx, request, intent)
        self._owes_change = intent == "edit" and not led
        return led

    async def before_finish(self, ctx: Context) -> None:
        if self._owes_change and ctx.parent_agent_id is None:
            self._owes_change = False
            replies = (message for message in _turn(ctx) if isinstance(message, AssistantMessage))
            if not any(call.name in NEEDED_TOOLS[1:] for reply in replies for call in reply.calls):
                ctx.remind("No file has changed. Make the change with edit_file or write_file.")


def is_small(model: str) -> bool:
    """By the size in a local model's name, such as 1.7B or 360M."""
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z])", model.lower())
    if size is None or not model.startswith("local/"):
        return False
    return float(size[1]) * (1e9 if size[2] == "b" else 1e6) < SMALL_BELOW


def _coached(ctx: Context) -> bool:
    wanted = ctx.settings.agent.coaching
    if not (is_small(ctx.model.info.id) if wanted is None else wanted):
        return False
    able = all(name in ctx.tools for name in NEEDED_TOOLS)
    return able and ctx.parent_agent_id is None and ctx.session.gate.mode != "plan"


def _turn(ctx: Context) -> list[object]:
    history = ctx.history
    return [
        message for id, message in zip(history.ids, history.messages, strict=True) if id >= history.turn_from
    ]


def _fresh_request(ctx: Context) -> str:
    """The user's words, if nothing has been done about them. A resumed turn goes on in the usual way."""
    said = [m for m in _turn(ctx) if not (isinstance(m, UserMessage) and m.from_harness)]
    match said:
        case [UserMessage(text=text, images=())]:
            return str(text)
    return ""
