"""`@tool`: a function's signature and docstring tell the model how to call it."""

import inspect
import json
import os
import re
import typing
from collections.abc import Callable, Sequence
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple, TypeVar, overload

from roost.authoring.errors import DefinitionError, name_of
from roost.authoring.interface import Effects, ToolDescription
from roost.authoring.shapes import Shape, plain, record, shape_of

F = TypeVar("F", bound=Callable[..., Any])

_MARK = "__roost_tool__"


class _Declared(NamedTuple):
    name: str | None = None
    description: str | None = None
    effects: Effects = Effects(reads=[], writes=[], runs=[], fetches=[], asks=False)
    untrusted: bool = False


class Tool(NamedTuple):
    function: Callable[..., Any]
    arguments: Shape
    description: ToolDescription


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    reads: str | Sequence[str] = (),
    writes: str | Sequence[str] = (),
    runs: str | Sequence[str] = (),
    fetches: str | Sequence[str] = (),
    asks: bool = False,
    untrusted: bool = False,
) -> Callable[[F], F]: ...
def tool(
    function: F | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    reads: str | Sequence[str] = (),
    writes: str | Sequence[str] = (),
    runs: str | Sequence[str] = (),
    fetches: str | Sequence[str] = (),
    asks: bool = False,
    untrusted: bool = False,
) -> F | Callable[[F], F]:
    """Mark a function, sync or async, as a tool. It stays an ordinary function.

    `reads` and `writes` (paths), `runs` (commands) and `fetches` (URLs) declare effects for the permission
    rules to judge; `{name}` in them stands for an argument. `asks` is any other effect. A tool that declares
    none runs unasked. `untrusted` says that strangers can write its result.
    """
    effects = Effects(
        reads=_listed(reads), writes=_listed(writes), runs=_listed(runs), fetches=_listed(fetches), asks=asks
    )

    def mark(function: F) -> F:
        if not callable(function):
            raise TypeError("@tool takes its options by keyword, as in @tool(name=...).")
        setattr(function, _MARK, _Declared(name, description, effects, untrusted))
        return function

    return mark if function is None else mark(function)


def is_tool(value: object) -> bool:
    return isinstance(getattr(value, _MARK, None), _Declared)


def define(function: Callable[..., Any], root: Path) -> Tool:
    """Annotations are read here, not by the decorator, so they may name classes that are defined later."""
    declared: _Declared = getattr(function, _MARK, _Declared())
    name = declared.name or name_of(function)
    try:
        return _define(function, name, declared, root)
    except (DefinitionError, NameError, TypeError, ValueError) as error:
        raise DefinitionError(f"The tool {name} cannot be used: {error}.") from None


def _define(function: Callable[..., Any], name: str, declared: _Declared, root: Path) -> Tool:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise DefinitionError("a name is 1 to 64 letters, digits, `_` and `-`")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise DefinitionError("it must return its result, not yield it")
    summary, notes = _read_docstring(inspect.getdoc(function) or "")
    hints = typing.get_type_hints(function, include_extras=True)
    fields, defaults = {}, {}
    for key, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise DefinitionError(f"`{key}` cannot be passed by name")
        fields[key] = shape_of(hints.get(key, Any), root).described(notes.get(key, ""))
        if parameter.default is not parameter.empty:
            defaults[key] = parameter.default
    paths = _paths_in(declared.effects, fields)

    def build(**values: Any) -> dict[str, Any]:
        return values | {key: _anchored(values.get(key, defaults.get(key)), root) for key in paths}

    arguments = record(fields, set(defaults), build)
    named = _named_in(declared.effects, fields)
    description = ToolDescription(
        name=name,
        description=declared.description or summary,
        parameters=arguments.schema,
        effects=declared.effects,
        defaults=json.loads(json.dumps({k: v for k, v in defaults.items() if k in named}, default=plain)),
        untrusted=declared.untrusted,
    )
    return Tool(function, arguments, description)


def _paths_in(effects: Effects, fields: dict[str, Shape]) -> list[str]:
    """The arguments that a declared path starts with. A fixed choice keeps its spelling."""
    starts = {template.partition("/")[0] for template in (*effects["reads"], *effects["writes"])}
    return [
        key
        for key, shape in fields.items()
        if f"{{{key}}}" in starts and "enum" not in shape.schema.get("items", shape.schema)
    ]


def _anchored(value: Any, root: Path) -> Any:
    """The path that the rules judged, whichever folder the process is in."""
    if isinstance(value, list):
        return [_anchored(item, root) for item in value]
    if isinstance(value, Path):
        return root / os.path.expanduser(value)
    return str(root / os.path.expanduser(value)) if type(value) is str else value


def _named_in(effects: Effects, fields: dict[str, Shape]) -> set[str]:
    named = set()
    for template in (*effects["reads"], *effects["writes"], *effects["runs"], *effects["fetches"]):
        if template in fields:  # as a fixed path it would hide the real one from the rules
            raise DefinitionError(f'write "{{{template}}}" to mean the argument `{template}`')
        for _, key, spec, conversion in Formatter().parse(template):
            if key is not None and (key not in fields or spec or conversion):
                raise DefinitionError(f"the braces in {template!r} must hold just an argument's name")
            named.add(key or "")
    return named


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The text without its `Args:` section, and what that section says about each argument."""
    section = re.search(r"^(?:Args|Arguments|Parameters):[ \t]*\n((?:[ \t]+.*\n?|\n)+)", text, re.MULTILINE)
    if not section:
        return text, {}
    entries = re.findall(
        r"^(\w+)(?: *\(.*?\))?:(.*(?:\n[ \t].*)*)", inspect.cleandoc("\n" + section[1]), re.MULTILINE
    )
    notes = {name: " ".join(note.split()) for name, note in entries}
    return (text[: section.start()] + text[section.end() :]).strip(), notes


def _listed(value: str | Sequence[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)
