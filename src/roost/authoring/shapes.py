"""From a type annotation to a JSON Schema, and from a model's JSON to a value of that type."""

import dataclasses
import json
import os
import typing
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Required, Union

from roost.authoring.errors import DefinitionError
from roost.authoring.interface import Json

_PRIMITIVES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


class Mismatch(Exception):
    """A value does not fit. The message is for the model."""


class Shape(NamedTuple):
    schema: Json
    read: Callable[[Any, str], Any]  # gets the value and its place in the arguments
    nullable: bool = False

    def described(self, text: str) -> "Shape":
        return self._replace(schema=self.schema | {"description": text}) if text else self


def shape_of(kind: Any, root: Path, within: tuple[type, ...] = ()) -> Shape:
    """`root` is where relative paths start. `within` are the classes that hold this value."""
    origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)

    def inner(part: Any) -> Shape:
        return shape_of(part, root, within)

    if origin in (Annotated, Required, NotRequired):
        return inner(parts[0]).described(" ".join(note for note in parts[1:] if isinstance(note, str)))
    if origin in (Union, UnionType):
        return _union([inner(part) for part in parts if part is not NoneType], NoneType in parts)
    if origin is Literal:
        return _choice([(part.value if isinstance(part, Enum) else part, part) for part in parts])
    if origin in (list, Sequence):
        return _list(inner(parts[0] if parts else Any))
    if origin in (dict, Mapping) and (not parts or parts[0] is str):
        return _mapping(inner(parts[1] if parts else Any))
    return _named(kind, root, within)


def _named(kind: Any, root: Path, within: tuple[type, ...]) -> Shape:
    if kind in (Any, object):
        return Shape({}, lambda value, _: value)
    if kind is Path:
        text = _primitive(str)
        return Shape(text.schema, lambda value, place: root / os.path.expanduser(text.read(value, place)))
    if isinstance(kind, type):
        if kind in _PRIMITIVES:
            return _primitive(kind)
        if issubclass(kind, Enum):
            return _choice([(member.value, member) for member in kind])
        if kind in within:
            raise DefinitionError(f"{kind.__name__} contains itself")
        if dataclasses.is_dataclass(kind) or hasattr(kind, "__required_keys__"):
            return _class(kind, root, (*within, kind))
    raise DefinitionError(f"a model cannot give a value of the type {kind!r}")


def shape_from(schema: Json) -> Shape:
    """Checks a value against a schema that `shape_of` made, where the types themselves are out of reach."""

    def item(part: Json | bool) -> Shape:
        # A schema does not say where null is welcome, so that is left to the real type.
        return _union([shape_from(part if isinstance(part, dict) else {})], nullable=True)

    match schema:
        case {"enum": spellings}:
            return _choice([(spelling, spelling) for spelling in spellings])
        case {"anyOf": options}:
            return _union([shape_from(option) for option in options], nullable=False)
        case {"items": part}:
            return _list(item(part))
        case {"additionalProperties": part}:
            return _mapping(item(part))
        case {"properties": properties}:
            fields = {name: shape_from(part) for name, part in properties.items()}
            return record(fields, fields.keys() - schema.get("required", ()))
        case {"type": name}:
            return _primitive(next(kind for kind in _PRIMITIVES if _PRIMITIVES[kind] == name))
    return Shape(schema, lambda value, _: value)


def record(fields: dict[str, Shape], optional: set[str], build: Callable[..., Any] = dict) -> Shape:
    """An object with named fields. Null counts as "not given", which is what models mean by it."""
    required = [name for name, shape in fields.items() if name not in optional and not shape.nullable]

    def read(value: Any, place: str) -> Any:
        if not isinstance(value, dict):
            raise _mismatch(place, "an object", value)
        prefix, values = place and f"{place}.", {}
        for name in value:
            if name not in fields:
                raise Mismatch(f"`{prefix}{name}` is unknown. Known: {', '.join(fields) or 'none'}.")
        for name, shape in fields.items():
            if value.get(name) is not None:
                values[name] = shape.read(value[name], prefix + name)
            elif name in required:
                raise Mismatch(f"`{prefix}{name}` is required.")
            elif name not in optional:
                values[name] = None
        return build(**values)

    schema = {"type": "object", "properties": {name: shape.schema for name, shape in fields.items()}}
    return Shape(schema | ({"required": required} if required else {}), read)


def _class(kind: Any, root: Path, within: tuple[type, ...]) -> Shape:
    hints = typing.get_type_hints(kind, include_extras=True)
    if dataclasses.is_dataclass(kind):
        fields, missing = [field for field in dataclasses.fields(kind) if field.init], dataclasses.MISSING
        hints = {field.name: hints[field.name] for field in fields}
        optional = {f.name for f in fields if f.default is not missing or f.default_factory is not missing}
    else:
        # Under postponed annotations, `__optional_keys__` does not see these two markers.
        marks = {name: typing.get_origin(hint) for name, hint in hints.items()}
        optional = {name for name in kind.__optional_keys__ if marks[name] is not Required}
        optional |= {name for name, mark in marks.items() if mark is NotRequired}
    fields_of = {name: shape_of(hint, root, within) for name, hint in hints.items()}
    return record(fields_of, optional, within[-1])


def _primitive(kind: type) -> Shape:
    name = _PRIMITIVES[kind]

    def read(value: Any, place: str) -> Any:
        found = value
        if isinstance(value, str) and kind is not str:  # small models quote numbers and booleans
            with suppress(ValueError):
                found = json.loads(value)
        if type(found) is kind:
            return found
        if (kind, type(found)) == (float, int) or (kind is int and type(found) is float and found % 1 == 0):
            return kind(found)
        raise _mismatch(place, f"of type {name}", value)

    return Shape({"type": name}, read)


def _choice(options: list[tuple[Any, Any]]) -> Shape:
    """Each option is its JSON and its Python value."""
    spellings = [spelling for spelling, _ in options]
    kinds = {_PRIMITIVES.get(type(spelling)) for spelling in spellings}
    if None in kinds:
        raise DefinitionError(f"the choices {spellings!r} are not all text, numbers or booleans")

    def read(value: Any, place: str) -> Any:
        for spelling, option in options:
            if type(value) is type(spelling) and value == spelling:
                return option
        raise _mismatch(place, f"one of {json.dumps(spellings)}", value)

    return Shape(({"type": kinds.pop()} if len(kinds) == 1 else {}) | {"enum": spellings}, read)


def _union(options: list[Shape], nullable: bool) -> Shape:
    def read(value: Any, place: str) -> Any:
        if value is None and nullable:
            return None
        faults = []
        # Text stays text where it may: "7" is not turned into a number for `int | str`.
        text_first = sorted(options, key=lambda option: option.schema.get("type") != "string")
        for option in text_first:
            try:
                return option.read(value, place)
            except Mismatch as fault:
                faults.append(str(fault))
        raise Mismatch(" Or: ".join(faults))

    schemas = [option.schema for option in options]
    return Shape(schemas[0] if len(schemas) == 1 else {"anyOf": schemas}, read, nullable)


def _list(item: Shape) -> Shape:
    def read(value: Any, place: str) -> Any:
        if not isinstance(value, list):
            raise _mismatch(place, "an array", value)
        return [item.read(each, f"{place}[{index}]") for index, each in enumerate(value)]

    return Shape({"type": "array", "items": item.schema}, read)


def _mapping(item: Shape) -> Shape:
    def read(value: Any, place: str) -> Any:
        if not isinstance(value, dict):
            raise _mismatch(place, "an object", value)
        return {key: item.read(each, f"{place}.{key}") for key, each in value.items()}

    return Shape({"type": "object", "additionalProperties": item.schema or True}, read)


def _mismatch(place: str, wanted: str, value: Any) -> Mismatch:
    return Mismatch(f"`{place}` must be {wanted}, not {json.dumps(value)[:80]}.")


def plain(value: Any) -> Any:
    """For `json.dumps`: what stands for a value that JSON lacks."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Enum):
        return value.value
    return list(value) if isinstance(value, set | frozenset) else str(value)
