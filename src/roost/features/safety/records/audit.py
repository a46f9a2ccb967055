"""One line for each call. It is written before the call runs, and its outcome is filled in afterwards."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from roost.features.safety.records.lines import Ending, LineFile
from roost.features.safety.records.scrubbing import calls_in
from roost.policy.decide import PermissionDecision
from roost.protocol.events import (
    ApprovalResolved,
    Event,
    MessageAdded,
    ModelResponse,
    Outcome,
    ToolCompleted,
    ToolEnded,
    ToolFailed,
    ToolStarted,
)
from roost.protocol.messages import Json
from roost.store.log import encode

_ENDING_WIDTH = 56


class _Line(Struct):
    ts: str
    session_id: str
    agent_id: str
    call_id: str | None
    tool: str | None
    args: Json | None
    decision: str | None = None  # None when the call was too malformed to be judged
    reason_code: str | None = None
    reason: str | None = None
    rule: object = None
    mode: str | None = None
    confinement: object = None
    answer: str | None = None
    approved_by: str | None = None
    error: str | None = None  # why it never ran


class Audit:
    def __init__(self, file: LineFile, redact: Callable[[Any], Any]) -> None:
        self.file = file
        self._redact = redact
        self._arguments: dict[str, dict[str | None, Json]] = {}  # of each agent's latest calls
        self._judged: dict[tuple[str, str | None], _Line] = {}
        self._running: dict[tuple[str, str | None], Ending] = {}

    def take(self, event: Event) -> None:
        key = (event.agent_id, event.span_id)
        match said := event.payload:
            case ModelResponse() | MessageAdded():
                if calls := calls_in(event):
                    self._arguments[event.agent_id] = {call.id: call.arguments for call in calls}
            case PermissionDecision():
                line = self._judged[key] = self._line(event, said.tool)
                line.decision, line.reason_code = said.decision, said.reason_code
                line.reason, line.rule = self._redact(said.reason), self._redact(said.rule)
                line.mode, line.confinement = said.mode, said.confinement
                if line.decision == "allow":
                    line.approved_by = "rule" if line.rule else "gate"
            case ApprovalResolved() if key in self._judged:
                line = self._judged[key]
                line.answer = self._redact(said.choice)
                line.approved_by = None if line.answer == "deny" else "person"
            case ToolStarted():
                line = self._judged.pop(key) if key in self._judged else self._line(event, said.tool)
                self._running[key] = self.file.append_draft(_start(line), _ending("unfinished"))
            case ToolEnded() if key in self._running:
                outcome = "ok" if isinstance(said, ToolCompleted) else "failed"
                self._running.pop(key).replace(_ending(outcome, said.duration_ms))
            case ToolFailed():
                line = self._judged.pop(key) if key in self._judged else self._line(event, said.tool)
                line.error = self._redact(said.message.text)
                outcome = "refused" if said.message.error == "permission" else "failed"
                self.file.append(_start(line) + _ending(outcome))
            case Outcome():
                self.abandon()

    def abandon(self) -> None:
        """Close the lines of the calls that will get no result."""
        while self._running:
            self._running.popitem()[1].replace(_ending("cancelled"))
        while self._judged:
            self.file.append(_start(self._judged.popitem()[1]) + _ending("cancelled"))

    def _line(self, event: Event, tool: str) -> _Line:
        args = self._redact(self._arguments.get(event.agent_id, {}).get(event.span_id))
        return _Line(event.ts, event.session_id, event.agent_id, event.span_id, self._redact(tool), args)


def _start(line: _Line) -> bytes:
    return encode(line)[:-1] + b","


def _ending(outcome: str, duration_ms: float | None = None) -> bytes:
    return encode({"outcome": outcome, "duration_ms": duration_ms})[1:].ljust(_ENDING_WIDTH)
