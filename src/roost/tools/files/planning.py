"""Works out a change to a file, and every reason to refuse it, before anything is written."""

from pathlib import Path

from msgspec import Struct

from roost.core.context import Context
from roost.protocol.errors import ToolError
from roost.tools.files.content import MAX_WHOLE, require_size, text_encoding
from roost.tools.files.diff import unified_diff
from roost.tools.files.matching import replace
from roost.tools.files.paths import locate, not_found
from roost.tools.files.syntax import syntax_error
from roost.workspace.atomic import check_writable
from roost.workspace.files import Files, OpenFile, Version

_TOO_LARGE = "Use bash to change it."


class Plan(Struct, frozen=True):
    path: Path
    label: str
    based_on: Version | None  # None for a new file
    data: bytes
    report: str  # for the model
    diff: str  # for the person

    def apply(self, files: Files) -> None:
        try:
            with OpenFile(self.path) as file:
                version: Version | None = file.version
        except FileNotFoundError:
            version = None
        if version != self.based_on:
            raise _changed(self.label)
        files.write(self.path, self.data)


def plan_write(ctx: Context, name: str, content: str) -> Plan:
    path = locate(ctx, name)
    label = ctx.workspace.label(path)
    if name.endswith("/"):
        raise ToolError("validation", f"{name} names a folder. Give a file's path; folders are made for you.")
    data = content.encode()
    require_size("content", len(data), MAX_WHOLE, "Use bash to make the file.")
    version, before = None, ""
    if check_writable(path):
        with OpenFile(path) as file:
            require_size(label, file.size, MAX_WHOLE, _TOO_LARGE)
            version, before = file.version, file.read_all().decode(errors="surrogateescape")
        state = ctx.workspace.files[ctx.agent_id].state(path, version)
        if state == "changed":
            raise _changed(label)
        if state == "unread" and before:
            raise ToolError(
                "business", f"{label} already exists. Read it with read_file before replacing it."
            )
    report = f"{'Created' if version is None else 'Replaced'} {label} ({len(data):,} bytes)."
    report += _broken(label, before if version else None, content)
    return Plan(path, label, version, data, report, unified_diff(label, before, content))


def plan_edit(ctx: Context, name: str, old: str, new: str, everywhere: bool) -> Plan:
    path = locate(ctx, name)
    label = ctx.workspace.label(path)
    if not check_writable(path):
        raise ToolError("validation", f"{not_found(ctx, path)} To create it, use write_file.")
    with OpenFile(path) as file:
        mark, codec = text_encoding(file.head, label)
        require_size(label, file.size, MAX_WHOLE, _TOO_LARGE)
        original = file.read_all()
    if ctx.workspace.files[ctx.agent_id].state(path, file.version) == "changed":
        raise _changed(label)
    errors = "surrogateescape" if codec == "utf-8" else "surrogatepass"
    try:
        before = original[len(mark) :].decode(codec, errors)
    except UnicodeDecodeError:
        raise ToolError("validation", f"{label} starts as UTF-16 but is not valid UTF-16.") from None
    after, note = replace(before, old, new, everywhere)
    data = mark + after.encode(codec, errors)
    require_size("The result", len(data), MAX_WHOLE, _TOO_LARGE)
    report = f"Edited {label}: {note}{_broken(label, before, after)}"
    return Plan(path, label, file.version, data, report, unified_diff(label, before, after))


def _broken(label: str, before: str | None, after: str) -> str:
    """A file that did not parse before may be a dialect, such as JSON with comments."""
    error = syntax_error(label, after)
    if error is None or (before and syntax_error(label, before)):
        return ""
    return f"\nWarning: it does not parse now: {error}."


def _changed(label: str) -> ToolError:
    return ToolError("business", f"{label} has changed since it was read. Read it again with read_file.")
