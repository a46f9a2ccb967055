"""Keeps a session's tools and plugins in step with the project's files."""

from pathlib import Path

from roost.core.context import Context
from roost.core.extension import ExtensionPlugin
from roost.core.toolbox import Offer
from roost.features.projects import builtin, layout
from roost.features.projects.remote import RemoteExtension


class ProjectCode(ExtensionPlugin):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx.session)
        self._builtin = list(ctx.tools)
        self._off: list[Offer] = []
        self._stamps: dict[Path, tuple[int, int]] = {}

    async def update(self, ctx: Context, trusted: bool) -> bool:
        """Whether the code was replaced. A failure is raised once for each edit, and changes nothing."""
        root = ctx.workspace.root
        before, self._stamps = self._stamps, layout.stamps(root) if trusted else {}
        edited = before != self._stamps
        if edited and trusted and layout.loadable(root):
            await self.install(ctx, RemoteExtension(root, ctx.workspace.processes.environ))
        elif edited:
            from roost.authoring.local import LocalExtension

            await self.install(ctx, LocalExtension((), (), root))
        self._choose_builtin(ctx, builtin.switched_off(self.session, self._builtin) if trusted else [])
        return edited

    def _choose_builtin(self, ctx: Context, off: list[Offer]) -> None:
        # A project's tool may have a built-in's name, so these go by identity.
        present = {offer.name: offer for offer in ctx.tools}
        for offer in self._off:
            if offer not in off and offer.name not in present:
                ctx.tools.add(offer)
        for offer in off:
            if present.get(offer.name, offer) is offer:
                ctx.tools.remove(offer.name)
        self._off = off
