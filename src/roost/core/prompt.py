"""The system prompt and the tool list. Each version is a log entry, and one break of the cache."""

from collections.abc import Iterable

from roost.core.context import Context
from roost.core.history import Prompt

_NAMES_LISTED = 60


async def refresh_prompt(ctx: Context) -> None:
    sections = [ctx.role, _deferred_tools(ctx)]
    sections += [await plugin.prompt(ctx) for plugin in ctx.session.plugins.having("prompt")]
    system = "\n\n".join(section.strip() for section in sections if section)
    # Without the search, a deferred tool's schema would be out of reach.
    names = [offer.name for offer in ctx.tools if offer.upfront or "tool_search" not in ctx.tools]
    _set_prompt(ctx, system, [*_shown(ctx), *names])


def show_tools(ctx: Context, names: Iterable[str]) -> None:
    """Put these tools' schemas in all later requests."""
    _set_prompt(ctx, ctx.history.prompt.system, [*_shown(ctx), *names])


def _shown(ctx: Context) -> list[str]:
    return [spec.name for spec in ctx.history.prompt.tools]


def _deferred_tools(ctx: Context) -> str:
    names = [offer.name for offer in ctx.tools if not offer.upfront]
    if not names or "tool_search" not in ctx.tools:
        return ""
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return f"More tools, loaded with tool_search: {', '.join(names[:_NAMES_LISTED])}{more}."


def _set_prompt(ctx: Context, system: str, names: list[str]) -> None:
    tools = tuple(tool.spec for name in dict.fromkeys(names) if (tool := ctx.tools.find(name)))
    if Prompt(system, tools) != ctx.history.prompt:
        ctx.emit("prompt.set", system=system, tools=tools)
