from roost.core.context import Context
from roost.core.plugin import Plugin, PreparedCall
from roost.features.resident.schedules import MANIFEST
from roost.policy.decide import Decision
from roost.policy.parts import GateRequest

CHAT = "channel"  # the origin of a paired sender's message


class Schedules(Plugin):
    async def session_start(self, ctx: Context) -> None:
        """Unattended work must not be able to arrange more work."""
        if self.session.options.origin not in ("person", CHAT):
            for name in MANIFEST.tools:
                ctx.tools.remove(name)

    async def review(
        self, ctx: Context, prepared: PreparedCall, request: GateRequest, decision: Decision
    ) -> Decision:
        """From a chat, each change takes a yes to its card, in any mode."""
        from_chat = self.session.options.origin == CHAT and prepared.call.name in MANIFEST.tools
        if from_chat and prepared.effects and decision.decision == "allow":
            return Decision("ask", "confirmation_required", "A chat changes a schedule only on a yes.")
        return decision

    async def turn_start(self, ctx: Context, text: str) -> None:
        store, run = self.session.store, self.session.tally.run
        if self.session.options.origin != "schedule" or not run or ctx.parent_agent_id:
            return
        from roost.features.resident.schedules.table import ScheduleTable

        if schedule := ScheduleTable(store).get(store.runs.get(run).source):
            from roost.features.resident.schedules.timing import clock

            ctx.remind(
                f"This run's schedule is in the time zone {schedule.tz}, where it is {clock(schedule.tz)}. "
                "Go by that date and time, not the machine's."
            )
