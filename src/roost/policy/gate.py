"""Decides whether a call runs, waits for a person or is refused."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from roost.protocol.effects import Effect, Read, Write
from roost.settings.config import Config


class Decision(Struct, frozen=True):
    decision: Literal["allow", "ask", "deny"]
    reason_code: str
    reason: str


class Gate:
    def __init__(self, config: Config, state: Mapping[str, Any], readable: Sequence[Path]) -> None:
        self._config = config
        self._state = state

    def changes(self, effects: Sequence[Effect]) -> bool:
        return not all(isinstance(effect, Read) for effect in effects)

    def may_read(self, path: Path, searched: Path) -> bool:
        return True

    def judge(self, tool: str, effects: Sequence[Effect], *, attended: bool) -> Decision:
        mode = self._config.settings.permissions.mode
        if not self.changes(effects):
            return Decision("allow", "readonly_tool", "It only reads.")
        if mode == "plan":
            return Decision("deny", "plan_write_blocked", "Plan mode changes nothing.")
        if mode == "bypassPermissions":
            return Decision("allow", "mode_bypass", "Approvals are switched off.")
        if tool in self._state.get("rules", ()):
            return Decision("allow", "rule_allow", "Allowed for this session.")
        if mode in ("acceptEdits", "auto") and all(isinstance(e, Read | Write) for e in effects):
            return Decision("allow", "mode_accept_edits", "File edits are accepted in this mode.")
        if attended and mode != "dontAsk":
            return Decision("ask", "confirmation_required", "It can change things.")
        return Decision("deny", "confirmation_auto_denied", "It needs approval, and there is nobody to ask.")
