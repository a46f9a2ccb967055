from roost.core.context import Context
from roost.core.plugin import Plugin
from roost.features.schedules import MANIFEST


class OwnerOnly(Plugin):
    async def session_start(self, ctx: Context) -> None:
        """Unattended work and chat senders must not be able to arrange more work."""
        if self.session.options.origin != "person":
            for name in MANIFEST.tools:
                ctx.tools.remove(name)
