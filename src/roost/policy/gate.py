"""One session's gate: it gathers the facts, and `decide` does the rest."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from roost.policy.decide import Decision, Policy, decide
from roost.policy.parts import GateRequest, examine
from roost.policy.paths import PathPolicy, user_home_of, within
from roost.policy.readings import readings
from roost.policy.rules import Rule, Rules, Verdict
from roost.protocol.effects import Effect
from roost.protocol.state import APPROVED, GRANTED_RULES, UNTRUSTED
from roost.settings.config import Config
from roost.settings.schema import Mode, RuleEntry
from roost.system.filenames import admit, resolved, rooted, written


class Gate:
    def __init__(
        self,
        config: Config,
        state: Mapping[str, Any] | None = None,
        readable: Sequence[Path] = (),
        sandbox_problem: Callable[[], str | None] = lambda: "no sandbox was looked for.",
    ) -> None:
        """From `state` it reads `GRANTED_RULES`, `UNTRUSTED` and `APPROVED`."""
        self.mode: Mode = config.settings.permissions.mode
        self.plan_file: Path | None = None
        self.turn_rules: tuple[RuleEntry, ...] = ()  # allow rules of the running command or skill
        self._config = config
        self._state = {} if state is None else state
        self._readable = list(readable)
        self._sandbox_problem = sandbox_problem
        self._compiled: tuple[tuple[str | RuleEntry, ...], Rules, PathPolicy] | None = None

    def reconfigure(self, config: Config) -> None:
        self._config, self._compiled = config, None

    def add_readable(self, *folders: Path) -> None:
        """Count these, such as a skill's folder, as part of the workspace for reading."""
        self._readable += [folder for folder in folders if folder not in self._readable]
        self._compiled = None

    @property
    def rules(self) -> Rules:
        return self._compile()[0]

    @property
    def paths(self) -> PathPolicy:
        return self._compile()[1]

    def examine(self, tool: str, effects: Sequence[Effect], subject: str = "") -> GateRequest:
        return examine(tool, subject, effects, self.paths)

    def policy_for(self, call: GateRequest) -> Policy:
        permissions = self._config.settings.permissions
        needs_sandbox = call.run is not None and permissions.sandbox != "never"
        return Policy(
            mode=self.mode,
            permissions=permissions,
            rules=self.rules,
            paths=self.paths,
            plan_file=str(self.plan_file) if self.plan_file else None,
            sandbox_problem=self._sandbox_problem() if needs_sandbox else None,
            untrusted=UNTRUSTED.read(self._state),
            approved=frozenset(APPROVED.read(self._state)),
        )

    def judge(
        self, tool: str, effects: Sequence[Effect], subject: str = "", *, attended: bool = True
    ) -> Decision:
        return self.verdict(self.look_closer(self.examine(tool, effects, subject)), attended=attended)

    def look_closer(self, call: GateRequest) -> GateRequest:
        """With what its commands would show or run unnamed. Slow: keep it off the event loop."""
        if call.run is None:
            return call
        from roost.policy.unnamed.look import with_unnamed

        policy = self.policy_for(call)
        decision = decide(call, policy)
        return call if decision.decision == "deny" else with_unnamed(call, policy, decision.confinement)

    def verdict(self, call: GateRequest, *, attended: bool = True) -> Decision:
        return self.settle(decide(call, self.policy_for(call)), attended=attended)

    def settle(self, decision: Decision, *, attended: bool) -> Decision:
        """A question that cannot be put is a refusal."""
        if decision.decision != "ask" or (attended and self.mode != "dontAsk"):
            return decision
        why = "the mode is dontAsk" if self.mode == "dontAsk" else "there is nobody to ask"
        reason = f"{decision.reason} That needs permission, and {why}."
        return replace(decision, decision="deny", reason_code="confirmation_auto_denied", reason=reason)

    def vouched(self, call: GateRequest) -> Decision:
        """The decision if an allow rule named the call's tool. That lifts no guard."""
        policy = self.policy_for(call)
        allow = (*policy.rules.allow, Rule.of("allow", "*", "/", "/"))
        return decide(call, replace(policy, rules=replace(policy.rules, allow=allow)))

    def allows_with(self, rules: Sequence[str], call: GateRequest) -> bool:
        """Whether these further allow rules would let the call through."""
        state = {**self._state, GRANTED_RULES.name: [*GRANTED_RULES.read(self._state), *rules]}
        trial = Gate(self._config, state, self._readable, self._sandbox_problem)
        trial.mode, trial.turn_rules = self.mode, self.turn_rules
        return decide(call, trial.policy_for(call)).decision == "allow"

    def may_read(self, path: Path, searched: Path) -> bool:
        """Whether a search may reveal `path`. The call that named `searched` has been allowed."""
        real, allowed = resolved(path), resolved(searched)
        if self._conceals({real, written(path)}, allowed):
            return False
        return self.mode == "bypassPermissions" or within(real, [*self.paths.readable, allowed])

    def sieve(self, folder: Path) -> Callable[[Sequence[str]], list[str]]:
        """Keeps those that `may_read`, of paths from a searched folder that pass through no link."""
        from roost.policy import clues

        rules, paths = self._compile()
        allowed = resolved(folder)
        tops = {allowed, written(folder)}
        hiding = [rule for rule in (*rules.deny, *rules.ask) if rule.binds(write=False)]
        wanted = clues.Clues(
            {it for top in tops for it in clues.of_rules(hiding, top) | clues.of_guarded(paths, top)}
        )

        def forms(name: str) -> set[str]:
            return {f"{top.rstrip('/')}/{name}".rstrip("/") for top in tops}

        @cache
        def closed(parent: str) -> bool:
            return bool(parent) and any(map(paths.denied, forms(parent)))

        def readable(names: Sequence[str]) -> list[str]:
            suspects = wanted.suspects(names)
            hidden = {
                it for it in suspects if closed(it.rpartition("/")[0]) or self._conceals(forms(it), allowed)
            }
            return [name for name in names if name not in hidden] if hidden else list(names)

        return readable

    def _conceals(self, forms: set[str], allowed: str) -> bool:
        rules, paths = self._compile()
        if any(paths.denied(form) or paths.is_protected(form) for form in forms):
            return True

        def needs_approval(form: str) -> bool:
            by_rule = any(rule.covers_path(form, write=False) for rule in rules.ask)
            return by_rule or (self.mode != "bypassPermissions" and paths.sensitive(form))

        return any(map(needs_approval, forms)) and not needs_approval(allowed)

    def _compile(self) -> tuple[Rules, PathPolicy]:
        granted: tuple[str | RuleEntry, ...] = (*GRANTED_RULES.read(self._state), *self.turn_rules)
        if self._compiled is None or self._compiled[0] != granted:
            permissions = self._config.settings.permissions
            admit(self._config.cwd)
            user_home = str(user_home_of(self._config))
            copies = reversed(self._config.copies)
            mirrors = tuple(
                dict.fromkeys(rooted(root) for copy in copies for root in (copy.root, copy.origin))
            )

            def compiled(verdict: Verdict, *entries: str | RuleEntry) -> tuple[Rule, ...]:
                rules = (
                    Rule.of(verdict, reading, str(folder), user_home)
                    for rule in entries
                    for folder in self._config.anchored(f"permissions.{verdict}", rule)
                    for reading in ([rule] if verdict == "allow" else readings(rule))
                )
                guards = mirrors and verdict != "allow"
                return tuple(replace(rule, mirrors=mirrors) if guards else rule for rule in rules)

            rules = Rules(
                compiled("allow", *permissions.allow, *granted),
                compiled("ask", *permissions.ask),
                compiled("deny", *permissions.deny),
            )
            self._compiled = granted, rules, PathPolicy(self._config, rules, self._readable)
        return self._compiled[1:]
