"""The list_files, glob and grep tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roost.core.tool import Action
from roost.protocol.effects import Read
from roost.tools.files.paths import locate

if TYPE_CHECKING:
    from roost.core.context import Context


class ListFiles(Action, frozen=True):
    """List the files in a folder (default: the current one)."""

    path: str = "."

    def effects(self, ctx: Context) -> list[Read]:
        return [Read(locate(ctx, self.path))]

    async def run(self, ctx: Context) -> str:
        from roost.tools.files.search import list_folder

        return await list_folder(ctx, locate(ctx, self.path))


class Glob(Action, frozen=True):
    """Find files by name, such as *.py or src/**/*.ts."""

    pattern: str
    path: str = "."

    def effects(self, ctx: Context) -> list[Read]:
        return [Read(locate(ctx, self.path))]

    async def run(self, ctx: Context) -> str:
        from roost.tools.files.search import find_names

        return await find_names(ctx, locate(ctx, self.path), self.pattern)


class Grep(Action, frozen=True):
    """Search inside files for a regular expression. Optional glob limits the files, such as *.py."""

    pattern: str
    path: str = "."
    glob: str = ""

    def effects(self, ctx: Context) -> list[Read]:
        return [Read(locate(ctx, self.path))]

    async def run(self, ctx: Context) -> str:
        from roost.tools.files.search import find_lines

        return await find_lines(ctx, locate(ctx, self.path), self.pattern, self.glob)
