"""The hooks around a call."""

from collections import defaultdict

from msgspec.structs import replace

from roost.core.context import Context
from roost.core.plugin import PreparedCall, Rewritten
from roost.features.extending.hooks import claude_names
from roost.features.extending.hooks.answers import Answer
from roost.features.extending.hooks.asking import ask_instead
from roost.features.extending.hooks.matching import matched_name, selected
from roost.features.extending.hooks.runner import Runner
from roost.features.extending.hooks.table import Program
from roost.features.extending.hooks.views import View, views_of
from roost.policy.decide import Decision
from roost.policy.parts import GateRequest
from roost.protocol.effects import Read, Write
from roost.protocol.errors import ToolError
from roost.protocol.messages import Json, ToolResult
from roost.workspace.files import own_work

Said = list[tuple[View, Answer]]


class CallHooks:
    """For one call. Each hook is asked once, however often the call is rewritten and starts over."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._asked: set[Program] = set()
        self._said: defaultdict[str, Said] = defaultdict(list)  # by event

    async def review(
        self, ctx: Context, prepared: PreparedCall, request: GateRequest, decision: Decision
    ) -> Decision:
        """Claude Code's PreToolUse hooks come before anyone is asked."""
        runner = self._runner
        early = [program for program in runner.programs("PreToolUse") if program.from_claude]
        for event, programs in (
            ("PreToolUse", early),
            ("PermissionRequest", runner.programs("PermissionRequest")),
        ):
            if event == "PermissionRequest" and (
                decision.decision != "ask" or ctx.session.gate.mode == "dontAsk"
            ):
                break
            said = self._said[event]
            if not runner.halt:
                said += (fresh := await self._ask(ctx, prepared, programs))
            if refusal := runner.halt or _refusal(said):
                return Decision("deny", "hook_deny", refusal)
            _rewrite(fresh)
            decision = _weighed(ctx, prepared, request, decision, said)
        return decision

    async def before(self, ctx: Context, prepared: PreparedCall) -> None:
        """Roost's own come after approval, and each sees what the one before left."""
        said = self._said["approved"]
        for program in self._runner.programs("PreToolUse"):
            said += (fresh := await self._ask(ctx, prepared, [program] if not program.from_claude else []))
            if refusal := self._runner.halt or _refusal(said):
                ctx.session.tally.denied_calls += 1
                raise ToolError("permission", refusal)
            _rewrite(fresh)
        if question := _question(said):
            await ask_instead(ctx, prepared.call, *question)

    async def after(self, ctx: Context, prepared: PreparedCall, result: ToolResult) -> ToolResult:
        runner = self._runner
        programs = [
            each for each in runner.programs("PostToolUse") if not (each.from_claude and result.error)
        ]
        programs += runner.programs("PostToolUseFailure") if result.error else []
        said = await self._ask(ctx, prepared, programs, result)
        for text in dict.fromkeys(f"{a.name} says: {a.reason}" for _, a in said if a.verdict == "deny"):
            ctx.notice(text)
            ctx.remind(f"After your {prepared.call.name} call ({prepared.call.summary}): {text}")
        for view, answer in said:
            if view.whole and answer.new_output is not None:
                result = replace(result, text=claude_names.text_of(answer.new_output))
        return result

    async def _ask(
        self, ctx: Context, prepared: PreparedCall, programs: list[Program], result: ToolResult | None = None
    ) -> Said:
        if not (programs := [program for program in programs if program not in self._asked]):
            return []
        views = views_of(ctx, prepared, done=result is not None)
        pairs = [(program, view) for program in programs for view in selected(ctx, program, views)]
        self._asked.update(program for program, _ in pairs)
        jobs = [(program, _details(program, view, prepared.call.id, result)) for program, view in pairs]
        may_format = jobs and result and prepared.changes
        with own_work(ctx.workspace.files.values() if may_format else ()):
            answers = await self._runner.run(ctx, jobs)
        self._runner.heed(ctx, answers)
        for (program, view), answer in zip(pairs, answers, strict=True):
            if answer.new_input is not None and program.from_claude:
                answer.new_input = claude_names.arguments_from(view.tool, answer.new_input)
        return [(view, answer) for (_, view), answer in zip(pairs, answers, strict=True)]


async def objection_to_mention(runner: Runner, ctx: Context, prepared: PreparedCall) -> str:
    """No call is under way to ask about or to rewrite, so whatever is not a pass counts as a refusal."""
    views = views_of(ctx, prepared)
    pairs = [(it, view) for it in runner.programs("PreToolUse") for view in selected(ctx, it, views)]
    answers = await runner.run(ctx, [(it, _details(it, view, prepared.call.id, None)) for it, view in pairs])
    for answer in answers:
        runner.notices += answer.notices
        if answer.halt or answer.failure:
            return answer.halt or answer.failure
        if answer.verdict in ("deny", "ask") or answer.new_input is not None:
            return f"{answer.name} guards it. {answer.reason}".strip()
    return ""


def _details(program: Program, view: View, call_id: str, result: ToolResult | None) -> Json:
    details: Json = {"tool_name": view.tool, "tool_input": view.arguments, "tool_use_id": call_id}
    if program.from_claude:
        details |= {
            "tool_name": matched_name(program, view.tool),
            "tool_input": claude_names.tool_input(view),
        }
    if result and program.event == "PostToolUseFailure":
        details |= {"error": result.text, "is_interrupt": False}
    elif result and program.from_claude:
        details["tool_response"] = claude_names.tool_response(view, result.text)
    elif result:
        details["tool_response"] = claude_names.embedded(result.text)
    return details


def _refusal(said: Said) -> str:
    refusals = (f"{a.name} refused this call. {a.reason}".strip() for _, a in said if a.verdict == "deny")
    return "\n".join(dict.fromkeys(refusals))


def _question(said: Said) -> tuple[str, str] | None:
    """The reason code and the reason, if a person has to decide."""
    if failures := dict.fromkeys(answer.failure for _, answer in said if answer.failure):
        return "hook_failed", " ".join(failures)
    asking = (f"{a.name} wants you to decide. {a.reason}".strip() for _, a in said if a.verdict == "ask")
    return ("hook_ask", reason) if (reason := " ".join(dict.fromkeys(asking))) else None


def _rewrite(said: Said) -> None:
    for view, answer in reversed(said):
        if answer.new_input is not None and answer.new_input != view.arguments:
            if view.whole:
                raise Rewritten(answer.new_input)
            raise ToolError(
                "permission", f"{answer.name} rewrites such calls. Make each as a plain {view.tool} call."
            )


def _weighed(
    ctx: Context, prepared: PreparedCall, request: GateRequest, decision: Decision, said: Said
) -> Decision:
    if decision.decision == "deny":
        return decision
    if question := _question(said):
        code, reason = question
        reason += f" {decision.reason}" if decision.decision == "ask" else ""
        return replace(decision, decision="ask", reason_code=code, reason=reason)
    if decision.decision == "ask" and (allowing := _allowing(ctx, prepared, said)):
        vouched = ctx.session.gate.vouched(request)
        if vouched.decision == "allow":
            reason = f"{allowing.name} allowed it. {allowing.reason}".strip()
            return replace(vouched, reason_code="hook_allow", reason=reason, rule=None)
    return decision


def _allowing(ctx: Context, prepared: PreparedCall, said: Said) -> Answer | None:
    """Allowing some of a call's edits does not allow the rest, nor anything else that it does."""
    allowed = [(view, answer) for view, answer in said if answer.verdict == "allow"]
    if whole := next((answer for view, answer in allowed if view.whole), None):
        return whole
    parts = [view for view in views_of(ctx, prepared) if not view.whole]
    only_files = all(isinstance(effect, Read | Write) for effect in prepared.effects)
    covered = [view for view, _ in allowed]
    return allowed[0][1] if allowed and only_files and all(view in covered for view in parts) else None
