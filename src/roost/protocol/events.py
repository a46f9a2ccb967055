"""What comes out of a session: the envelope of an event, and the types that the core writes.

`make docs` makes the manual's table from each type's fields and docstring.
"""

import builtins
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from msgspec import UNSET, Struct, UnsetType, ValidationError, convert

from roost.protocol.errors import FinishReason
from roost.protocol.messages import AssistantMessage, Image, Json, Message, ToolResult, Usage

MAIN_AGENT = "main"
TYPED = "answer"


class Payload(Struct, frozen=True):
    """What an event says. A field that is added later needs a default, since stored entries lack it."""

    TYPE: ClassVar[str]


P = TypeVar("P", bound=Payload)
PAYLOADS: dict[str, type[Payload]] = {}  # of the modules imported so far, which are all that can read one


def event_type(name: str) -> Callable[[type[P]], type[P]]:
    def declare(kind: type[P]) -> type[P]:
        assert PAYLOADS.get(name, kind).__module__ == kind.__module__, f"{name} is declared twice"
        kind.TYPE, PAYLOADS[name] = name, kind
        return kind

    return declare


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


class Event(Struct, frozen=True, dict=True):
    """One entry of the log. Readers skip types that they do not know."""

    type: str
    seq: int
    ts: str
    session_id: str
    agent_id: str
    parent_agent_id: str | None
    span_id: str | None
    data: Json  # as stored, to pass on whole; `payload` is for reading

    @property
    def payload(self) -> Payload | None:
        """None if the type is unknown or the data is damaged."""
        return self._payload if self.type in PAYLOADS else None

    @cached_property
    def _payload(self) -> Payload | None:
        try:
            return convert(self.data, PAYLOADS[self.type], dec_hook=lambda kind, value: kind(value))
        except ValidationError:
            return None

    def is_a(self, *kinds: builtins.type[Payload]) -> bool:
        """By its type alone, so also if it is damaged."""
        return issubclass(PAYLOADS.get(self.type, object), kinds)

    def get(self, kind: builtins.type[P]) -> P | None:
        return payload if self.is_a(kind) and isinstance(payload := self.payload, kind) else None


class Check(Struct, frozen=True):
    """Where a turn stands with the owner's check."""

    command: str
    passed: bool = False
    edited: tuple[str, ...] = ()  # files that the command names or implies, and that changed during the turn


@event_type("turn.finished")
class Outcome(Payload, frozen=True):
    """How the turn ended. `output` is the validated answer, if a schema was given and the turn succeeded."""

    finish_reason: FinishReason
    text: str = ""
    usage: Usage = Usage()
    cost_usd: float | None = None  # None when a price is unknown
    denied_calls: int = 0
    steps: int = 0
    error: str | None = None
    check: Check | None = None
    output: Any = UNSET


class Choice(Struct, frozen=True):
    id: str
    key: str  # what a person types
    label: str


class Question(Struct, frozen=True):
    """The last choice is the safe one."""

    title: str
    choices: tuple[Choice, ...]
    reason: str = ""
    preview: str = ""  # a diff, a command or a plan
    tool: str | None = None
    args: Json | None = None
    free_text: bool = False  # whether typed words will do: the choice `TYPED`, with the words as its note

    def accepts(self, choice: str) -> bool:
        return (self.free_text and choice == TYPED) or any(offered.id == choice for offered in self.choices)


@event_type("approval.requested")
class ApprovalRequested(Question, Payload, frozen=True, kw_only=True):
    """A question for a person. The last choice is the safe one; with `free_text`, typed words will do."""

    request_id: str


@event_type("approval.resolved")
class ApprovalResolved(Payload, frozen=True):
    """The answer to a question. If it is `withdrawn`, nobody gave one, and the safe choice stands."""

    request_id: str
    choice: str
    note: str = ""
    withdrawn: bool = False


@event_type("turn.started")
class TurnStarted(Payload, frozen=True):
    """A turn began. `ref` is the sender's name for the message, such as a run's id."""

    text: str
    model: str = ""
    ref: str | UnsetType | None = UNSET


@event_type("history.rewound")
class HistoryRewound(Payload, frozen=True):
    """The last `turns` of those still standing were taken back."""

    turns: int


@event_type("message.added")
class MessageAdded(Payload, frozen=True):
    """What the person said or, with `from_harness`, what Roost told the model. Also a call or a reply that
    Roost made itself."""

    message: Message
    ref: str | UnsetType | None = UNSET


@event_type("message.returned")
class MessageReturned(Payload, frozen=True):
    """The model never got this message: it was stopped, or its turn could not start."""

    text: str
    images: tuple[Image, ...] = ()


@event_type("notice")
class Notice(Payload, frozen=True):
    """For the person; the model does not see it."""

    text: str


@event_type("state.set")
class StateSet(Payload, frozen=True):
    """Something that the session remembers."""

    key: str
    value: Any


@event_type("text.delta")
class TextDelta(Payload, frozen=True):
    """The reply, as it streams."""

    text: str


@event_type("thinking.delta")
class ThinkingDelta(Payload, frozen=True):
    """The model's reasoning, as it streams."""

    text: str


class ModelEvent(Payload, frozen=True):
    model: str
    purpose: str


@event_type("model.request")
class ModelRequest(ModelEvent, frozen=True):
    """`purpose` is `step`, `summary`, `btw`, `intent` or `cloud`. The tokens are an estimate."""

    step: int
    input_tokens: int


@event_type("model.response")
class ModelResponse(ModelEvent, frozen=True, omit_defaults=True):
    """The model answered. There is a `message` when `purpose` is `step`."""

    usage: Usage
    cost_usd: float | None
    duration_ms: float
    message: AssistantMessage | None = None


@event_type("model.failed")
class ModelFailed(ModelEvent, frozen=True):
    """The request got no reply."""

    error: str
    duration_ms: float


@event_type("model.retry")
class Retry(Payload, frozen=True):
    """Drop the text that this request has streamed. It goes to `model` again in `delay` seconds."""

    error: str
    attempt: int
    delay: float
    model: str


class ToolEvent(Payload, frozen=True):
    call_id: str
    tool: str
    summary: str


@event_type("tool.started")
class ToolStarted(ToolEvent, frozen=True):
    """A refused or invalid call never starts."""

    args: Json


@event_type("tail.delta")
class TailDelta(Payload, frozen=True):
    """The last lines of a running command, with secrets masked. Each replaces the one before. `span_id` is
    the call; a `!` line has none."""

    text: str


class ToolEnded(ToolEvent, frozen=True):
    duration_ms: float
    display: str
    message: ToolResult


@event_type("tool.completed")
class ToolCompleted(ToolEnded, frozen=True):
    """`message` is the result, and `display` what to show a person."""


@event_type("tool.failed")
class ToolFailed(ToolEnded, frozen=True):
    """The call failed, or was refused."""


class SubagentEvent(Payload, frozen=True):
    kind: str
    description: str


@event_type("subagent.started")
class SubagentStarted(SubagentEvent, frozen=True):
    """A sub-agent began. `span_id` is the call that started it."""


@event_type("subagent.completed")
class SubagentCompleted(SubagentEvent, frozen=True):
    """`text` is the sub-agent's answer."""

    text: str
    duration_ms: float


@event_type("subagent.failed")
class SubagentFailed(SubagentEvent, frozen=True):
    """The sub-agent failed, or was cancelled."""

    error: str
    duration_ms: float
