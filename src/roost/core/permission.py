"""Applies the gate's decision to a call, asking a person where it says so."""

import msgspec

from roost.core.context import Context
from roost.core.plugin import Use
from roost.core.tool import Action
from roost.protocol.errors import ToolError
from roost.protocol.events import Choice, Question


async def authorise(ctx: Context, action: Action, use: Use) -> Context:
    """The context that the call may run in. Raises a `permission` error if it may not."""
    session, call = ctx.session, use.call
    decision = session.gate.judge(call.name, use.effects, attended=session.approvals.attended)
    ctx.emit("permission.decision", tool=call.name, effects=use.effects, **msgspec.structs.asdict(decision))
    refusal = decision.reason if decision.decision == "deny" else None
    if decision.decision == "ask":
        choices = (
            Choice("allow", "y", "yes, once"),
            Choice("always_allow", "a", f"always allow {call.name} in this session"),
            Choice("deny", "n", "no"),
        )
        title, preview = f"{call.name} {call.summary}", await action.preview(ctx)
        question = Question(title, choices, decision.reason, preview, call.name, call.arguments)
        answer = await session.approvals.ask(ctx, question)
        if answer.choice == "always_allow":
            session.set_state("rules", [*session.state.get("rules", []), call.name])
        if answer.choice == "deny":
            refusal = f"The user refused this call. {answer.note}".strip()
    if refusal:
        session.tally.denied_calls += 1
        raise ToolError("permission", refusal)
    return ctx
