"""The list_files, glob and grep tools."""

from typing import ClassVar

from roost.core.context import Context
from roost.core.tool import Action
from roost.protocol.effects import Read
from roost.tools.files.paths import locate

MAX_CONTEXT = 500


class ListFiles(Action, frozen=True):
    """List the files in a folder (default: the current one)."""

    path: str = "."

    def effects(self, ctx: Context) -> list[Read]:
        return [Read(locate(ctx, self.path))]

    async def run(self, ctx: Context) -> str:
        from roost.tools.files.search import list_folder

        return await list_folder(ctx, locate(ctx, self.path))


class Glob(Action, frozen=True):
    """Find files by name, such as *.py or src/**/*.ts. Skips ignored files."""

    pattern: str
    path: str = "."
    limit: int = 0
    ignored: bool = False  # search ignored files too; a result that left some out names it

    unlisted: ClassVar[tuple[str, ...]] = ("limit", "ignored")

    def effects(self, ctx: Context) -> list[Read]:
        return [Read(locate(ctx, self.path))]

    async def run(self, ctx: Context) -> str:
        from roost.tools.files.search import find_names

        return await find_names(ctx, locate(ctx, self.path), self)


class Grep(Action, frozen=True):
    """Search inside files for a regular expression. Optional glob limits the files, such as *.py;
    context adds lines around each match. Skips ignored files."""

    pattern: str
    path: str = "."
    glob: str = ""
    ignore_case: bool = False
    context: int = 0
    files_only: bool = False
    before: int | None = None
    after: int | None = None
    count: bool = False
    limit: int = 0
    type: str = ""  # one of ripgrep's, such as py
    multiline: bool = False
    ignored: bool = False

    unlisted: ClassVar[tuple[str, ...]] = (
        "before",
        "after",
        "count",
        "limit",
        "type",
        "multiline",
        "ignored",
    )

    def __post_init__(self) -> None:
        if not all(0 <= (lines or 0) <= MAX_CONTEXT for lines in (self.context, self.before, self.after)):
            raise ValueError(f"context is from 0 to {MAX_CONTEXT} lines")

    def effects(self, ctx: Context) -> list[Read]:
        return [Read(locate(ctx, self.path))]

    async def run(self, ctx: Context) -> str:
        from roost.tools.files.search import find_lines

        return await find_lines(ctx, locate(ctx, self.path), self)
