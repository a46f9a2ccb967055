"""Whether a file still parses, for the formats that Python can read without running anything."""

import warnings
from pathlib import PurePath

MAX_CHECKED = 256 * 1024  # characters


def syntax_error(name: str, text: str) -> str | None:
    if len(text) > MAX_CHECKED:
        return None
    try:
        _parse(PurePath(name).suffix, text.removeprefix("\ufeff"))
    except SyntaxError as error:
        return f"{error.msg} (line {error.lineno})"
    except ValueError as error:
        return str(error)
    except (RecursionError, MemoryError):
        return "it is nested too deeply"
    return None


def _parse(suffix: str, text: str) -> None:
    if suffix == ".py":
        import ast

        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    elif suffix == ".json":
        import json

        json.loads(text)
    elif suffix == ".toml":
        import tomllib

        tomllib.loads(text)
