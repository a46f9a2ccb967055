"""Failures of tools and plugins."""


class ToolError(Exception):
    """Fails or refuses a call. The model reads the message, and the turn goes on."""


class DefinitionError(Exception):
    """A tool or plugin cannot be used as it is written."""


def name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)


def explain(error: BaseException) -> str:
    if isinstance(error, ToolError | DefinitionError):
        return str(error)
    return f"{type(error).__name__}: {error}"
