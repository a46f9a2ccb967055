"""Keeps a session's tools and commands in step with its servers."""

import asyncio
import re
from functools import partial

from roost.core.command import Command
from roost.core.context import Context
from roost.core.plugin import Plugin, PreparedCall
from roost.core.prompt import refresh_prompt
from roost.core.session import Session
from roost.features.extending.mcp.catalog import Catalog, aliases, prefix
from roost.features.extending.mcp.server import SLOW_SECONDS, Server
from roost.features.extending.mcp.settings import SERVERS
from roost.features.extending.mcp.tools import lazy_tools, prompt_handler
from roost.protocol.events import Outcome

# Starting programs and importing the SDK would compete with the first request for the processor.
HEAD_START_SECONDS = 0.25


class Servers(Plugin):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.servers: dict[str, Server] = {}
        self._offered: dict[str, Catalog] = {}
        self._timer: asyncio.TimerHandle | None = None

    async def session_start(self, ctx: Context) -> None:
        await self.refresh(ctx)

    async def refresh(self, ctx: Context) -> None:
        """Follow the settings, and give failed servers another try."""
        wanted = ctx.settings[SERVERS]
        for name, server in list(self.servers.items()):
            if wanted.get(name) != server.spec:
                self._withdraw(ctx, name)
                await self.servers.pop(name).close()
        for name, spec in wanted.items():
            if name not in self.servers:
                self.servers[name] = Server(name, spec, self.session.config, ctx.workspace.processes.environ)
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(HEAD_START_SECONDS, self._start, ctx)
        self.catch_up(ctx)

    async def prompt(self, ctx: Context) -> str:
        lines = [
            f"- {name} ({prefix(name)}*) {server.spec.context}".rstrip()
            for name, server in self.servers.items()
            if not server.spec.disabled
        ]
        hint = ", whose tools tool_search finds" if "tool_search" in ctx.tools else ""
        return "\n".join([f"MCP servers{hint}:", *lines]) if lines else ""

    def commands(self, ctx: Context) -> dict[str, Command]:
        found = {}
        for name, server in self.servers.items():
            prompts = server.catalog.prompts if server.catalog else ()
            for alias, prompt in zip(aliases(name, [p.name for p in prompts]), prompts, strict=True):
                summary = " ".join(prompt.description[:200].split())
                found[alias] = Command(summary, partial(prompt_handler, server, prompt))
        return found

    async def before_request(self, ctx: Context) -> None:
        if self.catch_up(ctx) and "tool_search" not in ctx.tools:
            await refresh_prompt(ctx)  # the model has no other way to learn of new tools

    async def missing_tool(self, ctx: Context, name: str) -> None:
        for server in self.servers.values():
            if name.startswith(prefix(server.name)):
                await server.ready()
        self.catch_up(ctx)

    async def before_tool(self, ctx: Context, prepared: PreparedCall) -> None:
        if prepared.call.name != "tool_search":
            return
        # Names come from the list that the model was given. Keywords may mean a tool that is newer.
        query = " ".join(str(word) for word in prepared.call.arguments.values() if word)
        by_name = all(word in ctx.tools for word in re.findall(r"[\w-]+", query))
        resting = [server for server in self.servers.values() if server.state == "idle"]
        for server in resting:
            server.start()
        unsure = [s for s in self.servers.values() if s.catalog is None or (s in resting and not by_name)]
        await asyncio.gather(*(server.ready(2 * SLOW_SECONDS) for server in unsure))
        self.catch_up(ctx)

    async def turn_end(self, ctx: Context, outcome: Outcome) -> None:
        self.catch_up(ctx)

    async def session_end(self) -> None:
        if self._timer:
            self._timer.cancel()
        await asyncio.gather(*(server.close() for server in self.servers.values()))

    def catch_up(self, ctx: Context) -> bool:
        """Take in what happened in the background. True if the tools changed."""
        changed = False
        for name, server in self.servers.items():
            # A child's toolbox is a copy of its parent's, so only the main agent's is kept current.
            if (
                ctx.parent_agent_id is None
                and server.catalog
                and server.catalog is not self._offered.get(name)
            ):
                self._withdraw(ctx, name)
                self._offered[name], changed = server.catalog, True
                for lazy in lazy_tools(server, server.catalog):
                    ctx.tools.add(lazy)
            while server.news:
                ctx.notice(server.news.pop(0))
        return changed

    def _start(self, ctx: Context) -> None:
        """One task may never use a server, and the SDK alone would double its memory."""
        on_demand = not self.session.options.chatting and "tool_search" in ctx.tools
        for server in self.servers.values():
            if not (on_demand and server.can_wait):
                server.start()

    def _withdraw(self, ctx: Context, name: str) -> None:
        if catalog := self._offered.pop(name, None):
            for lazy in lazy_tools(self.servers[name], catalog):
                ctx.tools.remove(lazy.name)
