"""The write_file and edit_file tools."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from roost.core.tool import Action, Output
from roost.protocol.effects import Write
from roost.tools.files.paths import locate

if TYPE_CHECKING:
    from roost.core.context import Context
    from roost.tools.files.planning import Plan


class _Change(Action, frozen=True):
    path: str

    def plan(self, ctx: Context) -> Plan:
        raise NotImplementedError

    def effects(self, ctx: Context) -> list[Write]:
        return [Write(locate(ctx, self.path))]

    async def preview(self, ctx: Context) -> str:
        return (await asyncio.to_thread(self.plan, ctx)).diff

    async def run(self, ctx: Context) -> Output:
        # Planned afresh: the file may have changed while a person looked at the preview.
        plan = await asyncio.to_thread(self.plan, ctx)
        await asyncio.to_thread(plan.apply, ctx.workspace.files[ctx.agent_id])
        return Output(plan.report, display=plan.diff)


class WriteFile(_Change, frozen=True):
    """Create a file, or replace all of a file you have read."""

    content: str

    def plan(self, ctx: Context) -> Plan:
        from roost.tools.files.planning import plan_write

        return plan_write(ctx, self.path, self.content)


class EditFile(_Change, frozen=True):
    """Replace old_string with new_string in a file. Copy old_string exactly, without line numbers.
    It must occur once, unless replace_all."""

    old_string: str
    new_string: str
    replace_all: bool = False

    def plan(self, ctx: Context) -> Plan:
        from roost.tools.files.planning import plan_edit

        return plan_edit(ctx, self.path, self.old_string, self.new_string, self.replace_all)
