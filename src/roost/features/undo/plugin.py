"""Takes a checkpoint before a turn's changes, and records them at its end."""

import asyncio
import os
from collections.abc import Callable
from typing import TypeVar

from roost.core.context import Context
from roost.core.plugin import Plugin, Use
from roost.core.session import Session
from roost.features.undo.store import Checkpoints, Turn, open_checkpoints
from roost.protocol.effects import Act, Run, UseServer, Write
from roost.protocol.errors import describe
from roost.protocol.events import Outcome

T = TypeVar("T")
_NAMES_SHOWN = 5


class Checkpointer(Plugin):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._turn_id: str | None = None
        self._watching_tree = False
        self._warned: set[str] = set()
        self._one_at_a_time = asyncio.Lock()  # children wait for the checkpoint that one of them began

    async def before_change(self, ctx: Context, use: Use) -> None:
        if not self.session.options.persist:
            self._warn(ctx, "Changes cannot be undone: --no-persist keeps no checkpoints.")
            return
        async with self._one_at_a_time:
            for effect in use.effects:
                try:
                    if isinstance(effect, Write):
                        await self._watch_file(ctx, os.path.realpath(effect.path))
                    elif isinstance(effect, Run | UseServer | Act) and not self._watching_tree:
                        await self._watch_tree(ctx)
                except Exception as error:
                    self._warn(ctx, f"Undo will not cover this change: {describe(error)}")

    async def turn_end(self, ctx: Context, outcome: Outcome) -> None:
        if self._turn_id is None:
            return
        try:
            if files := await self._with_turn(ctx, _close):
                ctx.emit("files.changed", checkpoint=self._turn_id, files=files)
        except Exception as error:
            self._warn(ctx, f"This turn's changes were not recorded for undo: {describe(error)}")
        finally:
            self._turn_id, self._watching_tree = None, False

    async def _watch_file(self, ctx: Context, path: str) -> None:
        if not await self._with_turn(ctx, lambda store, turn: store.watch_file(turn, os.fsencode(path))):
            self._warn(ctx, f"Undo will not cover {path}: it is too large or unreadable.")

    async def _watch_tree(self, ctx: Context) -> None:
        self._watching_tree = True
        names = await self._with_turn(ctx, lambda store, turn: [*map(turn.label, store.watch_tree(turn))])
        if names:
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            listed = ", ".join(names[:_NAMES_SHOWN]) + more
            self._warn(ctx, f"Undo will not cover what commands do to ignored or very large files: {listed}")

    async def _with_turn(self, ctx: Context, work: Callable[[Checkpoints, Turn], T]) -> T:
        if self._turn_id is None:
            self._turn_id = os.urandom(8).hex()
            ctx.emit("checkpoint.started", checkpoint=self._turn_id)
        session, turn_id = self.session, self._turn_id

        def run() -> T:
            with open_checkpoints(session.config.home, session.id, turn_id) as store:
                return work(store, store.begin(turn_id, session.id, session.workspace.root))

        return await asyncio.to_thread(run)

    def _warn(self, ctx: Context, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            ctx.notice(text)


def _close(store: Checkpoints, turn: Turn) -> list[dict[str, str]]:
    store.close(turn)
    return [{"path": turn.label(change.path), "kind": change.kind} for change in store.changes(turn)]
