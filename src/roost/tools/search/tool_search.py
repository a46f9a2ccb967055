import re

from roost.core.context import Context
from roost.core.prompt import show_tools
from roost.core.tool import Action
from roost.core.toolbox import Offer
from roost.protocol.effects import Effect
from roost.protocol.tool_names import canonical

_MOST_LOADED = 5


class ToolSearch(Action, frozen=True):
    """Load more tools, by name or keyword."""

    query: str

    def effects(self, ctx: Context) -> list[Effect]:
        return []

    async def run(self, ctx: Context) -> str:
        deferred = [offer for offer in ctx.tools if not offer.upfront]
        names = {canonical(word) for word in re.findall(r"[\w-]+", self.query)}
        found = [offer for offer in ctx.tools if offer.name in names] or _best(deferred, self.query)
        if not found:
            others = ", ".join(offer.name for offer in deferred[:200]) or "none"
            return f"No tool matches. These can be loaded: {others}."
        show_tools(ctx, [offer.name for offer in found])
        return "Ready to call:\n" + "\n".join(f"{offer.name}: {offer.summary}" for offer in found)


def _best(offers: list[Offer], query: str) -> list[Offer]:
    words = [word.removesuffix("s") for word in re.findall(r"[^\W_]{2,}", query.lower())]

    def score(offer: Offer) -> int:
        return sum(3 * (word in offer.name.lower()) + (word in offer.summary.lower()) for word in words)

    return sorted(filter(score, offers), key=score, reverse=True)[:_MOST_LOADED]
