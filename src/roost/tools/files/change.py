"""The write_file, edit_file and notebook_edit tools."""

import asyncio
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from roost.core.context import Context
from roost.core.tool import Action, Output, PlainEdit
from roost.protocol.effects import Write
from roost.protocol.errors import ToolError
from roost.tools.files.paths import locate

if TYPE_CHECKING:
    from roost.tools.files.planning import Plan


class _Change(Action, frozen=True):
    path: str

    def plan(self, ctx: Context) -> "Plan":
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

    def plan(self, ctx: Context) -> "Plan":
        from roost.tools.files.planning import plan_write

        return plan_write(ctx, self.path, self.content)


class Edit(Struct, frozen=True, forbid_unknown_fields=True):
    old_string: str
    new_string: str
    replace_all: bool | None = False


class EditFile(_Change, frozen=True):
    """Replace old_string with new_string in a file. Copy old_string exactly, without line numbers.
    It must occur once, unless replace_all. For several changes give edits instead: in order, all or none."""

    old_string: str | None = None
    new_string: str | None = None
    replace_all: bool = False
    edits: tuple[Edit, ...] = ()

    def __post_init__(self) -> None:
        if not self.edits or self.old_string or self.new_string:
            for name in ("old_string", "new_string"):
                if getattr(self, name) is None:
                    raise ValueError(f"`{name}` is missing")
        elif self.replace_all:
            raise ValueError("with `edits`, set `replace_all` in each edit that needs it")

    def plain_edits(self, ctx: Context) -> list[PlainEdit]:
        path = locate(ctx, self.path)
        return [PlainEdit(path, old, new) for old, new, _ in self._in_order()] if self.edits else []

    def plan(self, ctx: Context) -> "Plan":
        from roost.tools.files.planning import plan_edit

        return plan_edit(ctx, self.path, self._in_order())

    def _in_order(self) -> list[tuple[str, str, bool]]:
        edits = [(edit.old_string, edit.new_string, bool(edit.replace_all)) for edit in self.edits]
        single = (self.old_string or "", self.new_string or "", self.replace_all)
        # Some models fill in every argument, with nothing or with one of the edits again.
        if not edits or (any(single[:2]) and single not in edits):
            edits.insert(0, single)
        return edits


class NotebookEdit(_Change, frozen=True):
    """Replace, insert or delete one cell of a Jupyter notebook. cell_id is as read_file shows it. A new cell
    goes after cell_id, or first without one."""

    cell_id: str = ""
    new_source: str | None = None
    cell_type: Literal["code", "markdown", "raw"] | None = None
    edit_mode: Literal["replace", "insert", "delete"] = "replace"

    def __post_init__(self) -> None:
        if self.new_source is None and self.edit_mode != "delete":
            raise ValueError("`new_source` is missing")

    def plain_edits(self, ctx: Context) -> list[PlainEdit]:
        return [PlainEdit(locate(ctx, self.path), "", self.new_source or "")]

    def plan(self, ctx: Context) -> "Plan":
        from roost.tools.files.notebook import Notebook
        from roost.tools.files.planning import changed_error, plan_change, read_original

        original = read_original(ctx, locate(ctx, self.path))
        # Unlike old_string, a cell's name does not prove that it still holds what the model saw.
        if original.state == "reworked":
            raise changed_error(original.label)
        if original.state == "unread" and self.edit_mode != "insert":
            raise ToolError("business", f"Read {original.label} with read_file before changing a cell.")
        cell = (self.edit_mode, self.cell_id, self.new_source or "", self.cell_type)
        return plan_change(original, lambda text: Notebook(text).with_cell(*cell))
