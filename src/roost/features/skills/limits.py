"""`allowed-tools`. It only refuses: a call that it admits has been through the gate like any other."""

from contextlib import suppress

from roost.core.context import Context
from roost.core.plugin import Use
from roost.features.skills.catalog import Skill
from roost.policy.matching import first_match
from roost.policy.parts import PathUse
from roost.policy.rules import Rule
from roost.protocol.errors import ConfigError, ToolError

_ALWAYS = ("skill", "tool_search")  # neither can lift a limit


def enforce(ctx: Context, skill: Skill, use: Use) -> None:
    allowed, gate = skill.allowed_tools, ctx.session.gate
    if allowed is None or use.call.name in _ALWAYS:
        return
    rules = []
    for written in allowed:
        with suppress(ConfigError):  # an entry that is no rule admits nothing
            rules.append(Rule.of("allow", written, str(gate.paths.root), str(gate.paths.user_home)))
    call = gate.examine(use.call.name, use.effects, use.call.subject)
    parts = [part for part in call.parts if not (isinstance(part, PathUse) and part.operand)]
    if not all(first_match(rules, call, part) for part in parts):
        ctx.session.tally.denied_calls += 1
        only = ", ".join(allowed) or "no tools"
        raise ToolError("permission", f"The skill {skill.name} limits this turn to: {only}.")
