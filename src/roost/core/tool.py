"""A tool is a typed call that declares its effects. It never asks for permission itself."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
from msgspec import Struct

from roost.protocol.effects import Effect
from roost.protocol.errors import ToolError
from roost.protocol.messages import Image, Json, ToolSpec

if TYPE_CHECKING:
    from roost.core.context import Context


class Output(Struct, frozen=True):
    text: str  # what the model reads
    images: tuple[Image, ...] = ()
    display: str = ""  # what a screen shows besides, such as a diff
    tools: tuple[ToolSpec, ...] = ()  # that the call loads
    lasting: str = ""  # a name for `text`, if it is instructions that a compaction must keep


class PlainEdit(Struct, frozen=True):
    """One change to one file."""

    path: Path
    old: str | None  # None if `new` is the whole file
    new: str

    def as_call(self, ctx: "Context") -> tuple[str, Json]:
        """The tool and arguments with which a model would make it alone."""
        path = ctx.workspace.label(self.path)
        if self.old is None:
            return "write_file", {"path": path, "content": self.new}
        return "edit_file", {"path": path, "old_string": self.old, "new_string": self.new}


class Interrupted(asyncio.CancelledError):
    """A cancellation that leaves something to tell: its message becomes the call's result."""


class Action(Struct, frozen=True, forbid_unknown_fields=True):
    """One validated call. A subclass's fields are the arguments; its docstring tells the model what it does.

    Any method may raise `ToolError`. An `OSError` is reported to the model too.
    """

    unlisted: ClassVar[
        tuple[str, ...]
    ] = ()  # arguments that work, but are not worth their tokens in the schema

    def effects(self, ctx: "Context") -> Sequence[Effect]:
        """Everything that `run` would do outside Roost."""
        raise NotImplementedError

    def plain_edits(self, ctx: "Context") -> Sequence[PlainEdit]:
        """What a patch or the like amounts to, so a guard on `edit_file` or `write_file` holds for it."""
        return ()

    def starts(self) -> str:
        """The skill or type of sub-agent, which a rule may name as well as the main argument."""
        return ""

    def parallel(self) -> bool:
        """Whether it may overlap its neighbours although its effects are not all reads."""
        return False

    def resumable(self) -> bool:
        """Whether `run` may be called again after a restart: it only asks, or works through sub-agents."""
        return False

    def untrusted_source(self) -> str | None:
        """Who wrote the result, if not the owner: a site, a server. That marks the session."""
        return None

    def heading(self) -> str:
        """The title of its card, where the tool's name and main argument would say little."""
        return ""

    async def preview(self, ctx: "Context") -> str:
        """What a person sees before approving. Changes nothing."""
        return ""

    async def run(self, ctx: "Context") -> str | Output:
        raise NotImplementedError


class Tool(Struct, frozen=True):
    """Built-in, project and MCP tools are all this type."""

    spec: ToolSpec
    bind: Callable[[Json], Action]  # raises ToolError on wrong arguments
    fields: tuple[str, ...] | None = None  # all the arguments of a built-in tool


def tool_from(name: str, action: type[Action]) -> Tool:
    (_,), definitions = msgspec.json.schema_components([action])
    schema = _compact(definitions[action.__name__], definitions)
    description = " ".join(schema.pop("description", "").split())
    for hidden in action.unlisted:
        del schema["properties"][hidden]

    def bind(arguments: Json) -> Action:
        # Models send null for "not given", and numbers as strings.
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            return msgspec.convert(given, action, strict=False)
        except msgspec.ValidationError as error:
            raise ToolError("validation", str(error)) from None

    return Tool(ToolSpec(name, description, schema), bind, action.__struct_encode_fields__)


def _compact(schema: Json, definitions: dict[str, Json]) -> Json:
    """Inline references and drop what costs tokens without helping: titles, defaults and null branches."""
    merged: dict[str, Any] = dict(schema)
    branches = [branch for branch in merged.get("anyOf", ()) if branch != {"type": "null"}]
    if len(branches) == 1:
        del merged["anyOf"]
        merged = branches[0] | merged
    if reference := merged.pop("$ref", None):
        merged = definitions[reference.rpartition("/")[2]] | merged
    for key in ("title", "default"):
        merged.pop(key, None)
    if merged.get("additionalProperties") is False:
        del merged["additionalProperties"]
    if merged.get("required") == []:
        del merged["required"]
    if "enum" in merged:
        merged.setdefault("type", "string")
    if "items" in merged:
        merged["items"] = _compact(merged["items"], definitions)
    if "properties" in merged:
        merged["properties"] = {k: _compact(v, definitions) for k, v in merged["properties"].items()}
    return merged
