"""The commands that need the terminal. All others are the engine's."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING

from msgspec.structs import replace

from roost.core.command import CommandResult, Say
from roost.core.context import Context
from roost.engine.commands import available, run_command
from roost.engine.conversation import Conversation, owning
from roost.frontends.tui.picker import SessionPicker
from roost.protocol.errors import UsageError
from roost.protocol.messages import AssistantMessage
from roost.settings.load import reload_config
from roost.store.store import Store

if TYPE_CHECKING:
    from roost.frontends.tui.chat import TerminalChat

_OWN = {
    "clear": "Clear the screen and start a new session",
    "copy": "Copy the last reply",
    "exit": "Leave",
    "quit": "The same as /exit",
    "resume": "Pick an earlier session, or name its id or number",
    "setup": "Choose a model and store its key",
}
_KEYS = """
Enter sends; during a turn, it steers    Alt+Enter or \\ adds a line
Esc stops the turn                       Ctrl-C stops, clears, then leaves
Shift+Tab changes the mode               Ctrl-O shows folded output
Ctrl-R searches earlier drafts           Ctrl-G opens your editor
@file attaches a file                    !command runs a command"""


def summaries(ctx: Context) -> dict[str, str]:
    return {name: command.summary for name, command in available(ctx).items()} | _OWN


async def run(chat: TerminalChat, conversation: Conversation, line: str) -> CommandResult:
    match line.split():
        case ["/help"]:
            rows = sorted(summaries(conversation.ctx).items())
            width = max(len(name) for name, _ in rows)
            return Say("\n".join([*(f"/{name:<{width}}  {summary}" for name, summary in rows), _KEYS]))
        case ["/copy"]:
            return await _copy(chat, conversation.ctx)
        case ["/clear"]:
            chat.screen.clear()
        case ["/resume"]:
            return await _resume(chat, conversation)
        case ["/setup"]:
            return await _setup(chat, conversation)
    return await run_command(conversation, line)


async def _copy(chat: TerminalChat, ctx: Context) -> Say:
    from roost.frontends.tui.outside import copy

    replies = (m.text for m in reversed(ctx.history.messages) if isinstance(m, AssistantMessage) and m.text)
    if text := "".join(ctx.history.reply_parts()) or next(replies, ""):
        return Say(await copy(text, chat.screen.print))
    raise UsageError("There is no reply to copy yet.")


async def _resume(chat: TerminalChat, conversation: Conversation) -> CommandResult:
    with closing(Store(chat.config.home)) as store:
        others = [row for row in store.sessions.list(chat.config.cwd) if row.id != conversation.session.id]
    if not others:
        return Say("This folder has no other session.")
    picker = SessionPicker(others)
    chat.screen.open(picker)
    try:
        chosen = await picker.chosen
    finally:
        chat.screen.close()
    return await run_command(conversation, f"/resume {chosen}") if chosen else Say("")


async def _setup(chat: TerminalChat, conversation: Conversation) -> Say:
    async with chat.screen.suspend():
        if not await chat.set_up():
            return Say("The model is as it was.")
    session = conversation.session
    session.options = replace(session.options, model=None)
    with owning(session):
        session.reconfigure(reload_config(session.config))
        await conversation.refresh()
    return Say(f"Now on {conversation.ctx.model.info.id}.")
