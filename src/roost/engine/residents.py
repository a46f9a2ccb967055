"""The sessions that a resident process has open."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from msgspec.structs import replace

from roost.core.journal import Listener
from roost.engine.conversation import Conversation, open_conversation
from roost.protocol.messages import Json
from roost.settings.config import Config
from roost.settings.layers import Layer, merge
from roost.settings.load import load_config
from roost.settings.options import Options
from roost.store.runs import Job

UNATTENDED_STEPS = 25
MAX_KEPT = 8


class Residents:
    """A person's session stays open between turns, so that its mode, model and background jobs last."""

    def __init__(self, listener: Listener, options: Options, overrides: Json) -> None:
        self._listener = listener
        self._options = options
        self._overrides = overrides
        self._open: dict[str, tuple[Conversation, AsyncExitStack]] = {}
        self._in_use: Counter[str] = Counter()
        self._opening = asyncio.Lock()

    def get(self, session_id: str) -> Conversation | None:
        return self._open[session_id][0] if session_id in self._open else None

    @asynccontextmanager
    async def use(self, home: Config, job: Job) -> AsyncIterator[Conversation]:
        session_id = job.session_id or ""
        if job.trigger != "person":
            await self.close(session_id)  # unattended work never inherits a person's mode
        self._in_use[session_id] += 1
        try:
            async with self._opening:
                if session_id not in self._open:
                    self._open[session_id] = await self._start(home, job)
            self._open[session_id] = self._open.pop(session_id)  # the latest used goes last
            yield self._open[session_id][0]
        finally:
            self._in_use -= Counter([session_id])
            idle = [known for known in self._open if known not in self._in_use]
            for known in idle[:-MAX_KEPT] + [session_id] * (job.trigger != "person"):
                await self.close(known)

    async def close(self, session_id: str) -> None:
        if entry := self._open.pop(session_id, None):
            await entry[1].aclose()

    async def close_all(self) -> None:
        for session_id in list(self._open):
            await self.close(session_id)

    async def _start(self, home: Config, job: Job) -> tuple[Conversation, AsyncExitStack]:
        watched = job.trigger == "person"
        layers = [self._overrides if watched else {}, job.settings or {}]
        overrides = merge(Layer("flags", layer) for layer in layers)[0]
        config = load_config(Path(job.cwd or ""), home.environ, overrides, agent=job.agent)
        if not watched and config.settings.agent.max_steps is None:
            overrides["agent"] = overrides.get("agent", {}) | {"max_steps": UNATTENDED_STEPS}
            config = load_config(config.cwd, home.environ, overrides, agent=job.agent)
        base = self._options if watched else Options()
        options = replace(
            base,
            session=job.session_id,
            model=job.model or base.model,
            check=job.check or base.check,
            agent=job.agent,
            origin=job.trigger,
            chatting=watched,
            attended=True,  # a question parks in the inbox
        )
        stack = AsyncExitStack()
        return await stack.enter_async_context(open_conversation(config, options, self._listener)), stack
