"""Runs slash commands."""

import re

from roost.core.command import Command, CommandResult, Say
from roost.core.context import Context
from roost.core.session import Tally
from roost.engine import features
from roost.engine.conversation import Conversation, owning
from roost.protocol.errors import UsageError

# A path such as /etc/hosts at the start of a prompt is no command.
_COMMAND = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)


def is_command(line: str) -> bool:
    return _COMMAND.fullmatch(line.strip()) is not None


def available(ctx: Context) -> dict[str, Command]:
    own = {"help": Command("List the commands", lambda: _help)}
    found: dict[str, Command] = {}
    for plugin in ctx.session.plugins.having("commands"):
        found = plugin.commands(ctx) | found
    return found | features.commands() | own


async def run_command(conversation: Conversation, line: str) -> CommandResult:
    match = _COMMAND.fullmatch(line.strip())
    with owning(conversation.session):
        await conversation.refresh()
        ctx = conversation.ctx
        if match is None or (command := available(ctx).get(match[1])) is None:
            raise UsageError(f"There is no command {line.split()[0]}. /help lists them.")
        ctx.session.tally = Tally()
        return await command.load()(ctx, match[2] or "")


async def _help(ctx: Context, _: str) -> Say:
    commands = available(ctx)
    width = max(map(len, commands))
    return Say("\n".join(f"/{name:<{width}}  {commands[name].summary}" for name in sorted(commands)))
