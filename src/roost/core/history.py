"""The model's context, derived from one agent's events.

Whatever the log holds, and wherever it ends, the result is a history that providers accept: each batch of
calls is followed at once by one result per call.
"""

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from roost.core.compaction import Compaction
from roost.core.omission import Omission
from roost.protocol.events import (
    ApprovalRequested,
    ApprovalResolved,
    MessageAdded,
    ModelResponse,
    Outcome,
    Payload,
    ToolEnded,
    ToolStarted,
    TurnStarted,
    event_type,
)
from roost.protocol.messages import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    ToolSpec,
    UserMessage,
)

MAY_HAVE_RUN = "Interrupted; the outcome is unknown. Check what it did before you run it again."
NEVER_RAN = "Interrupted before it started; it did nothing."
_BYTES_PER_TOKEN = 4
_TOKENS_PER_IMAGE = 1500


@event_type("prompt.set")
class Prompt(Payload, frozen=True):
    """Written when either changes. A tool that is loaded later is in the `tools` of a message."""

    system: str = ""
    tools: tuple[ToolSpec, ...] = ()


def estimate_tokens(item: Message | Prompt | ToolSpec | str) -> int:
    if isinstance(item, UserMessage | ToolResult):
        attached = _TOKENS_PER_IMAGE * len(item.images) + sum(map(estimate_tokens, item.tools))
        return estimate_tokens(item.text) + attached + 4
    return len(msgspec.json.encode(item)) // _BYTES_PER_TOKEN


class History(Struct):
    """A snapshot saves every field. Each gets its own empty list, set or dict."""

    prompt: Prompt = Prompt()
    messages: list[Message] = []
    ids: list[int] = []  # one for each message
    next_id: int = 0
    turn_from: int = 0  # the id of the latest turn's first message
    tokens: int = 0  # the size of the next request: estimated, and raised to what the provider reports
    unsent: str = ""  # what started the open turn, until it joins the messages
    _batch: tuple[ToolCall, ...] = ()
    _started: set[str] = set()
    _asked: dict[str | None, list[ApprovalRequested]] = {}  # by call
    _answers: dict[str, ApprovalResolved] = {}  # by request
    _results: dict[str, ToolResult] = {}
    _held: list[UserMessage] = []  # arrived in the middle of a batch
    _reset: str | None = None  # replaces everything once the batch closes

    def clear(self) -> None:
        for name, value in asdict(History()).items():
            setattr(self, name, value)

    @property
    def open_calls(self) -> list[ToolCall]:
        return [call for call in self._batch if call.id not in self._results]

    @property
    def awaits_reply(self) -> bool:
        return bool(self.messages) and not isinstance(self.messages[-1], AssistantMessage)

    @property
    def unfinished(self) -> bool:
        """Whether a turn could go on from here with no new message."""
        return self.awaits_reply or bool(self.open_calls)

    def has_started(self, call: ToolCall) -> bool:
        return call.id in self._started

    def was_asked_about(self, call_id: str | None) -> bool:
        """Whether a person was asked to allow it, or it asked them something itself."""
        return call_id in self._asked

    def answers_about(self, call_id: str | None) -> list[tuple[ApprovalRequested, ApprovalResolved]]:
        """What a person has answered about a call of the open batch."""
        asked = self._asked.get(call_id, ())
        return [(one, self._answers[one.request_id]) for one in asked if one.request_id in self._answers]

    def interruption_of(self, call: ToolCall) -> str:
        """What to tell the person about an open call that will not go on."""
        fate = "may have run" if self.has_started(call) else "never started"
        return f"Interrupted, and {fate}: {call.name} {call.summary}"

    def reply_parts(self) -> list[str]:
        """The latest reply's text, in as many parts as the output limit cut it into."""
        parts: list[str] = []
        for message in reversed(self.messages):
            if isinstance(message, AssistantMessage) and not message.calls and (message.cut or not parts):
                parts.append(message.text)
            elif not (isinstance(message, UserMessage) and message.from_harness):
                break
        return parts[::-1]

    def apply(self, payload: Payload | None, span_id: str | None) -> None:
        match payload:
            case Prompt():
                self.tokens += estimate_tokens(payload) - estimate_tokens(self.prompt)
                self.prompt = payload
            case TurnStarted():
                self._close_batch()
                self.unsent = payload.text
                if payload.text or not self.awaits_reply:  # a retry is still work on the message before
                    self.turn_from = self.next_id
            case Outcome():
                self._close_batch()
                self.unsent = ""
            case Compaction():
                self._compact(payload)
            case Omission():
                self._replace(list(zip(self.ids, payload.apply(self.messages), strict=True)))
            case ApprovalRequested() if self._batch:
                self._asked.setdefault(span_id, []).append(payload)
            case ApprovalResolved(withdrawn=False) if self._batch:
                self._answers[payload.request_id] = payload
            case ToolStarted():
                self._started.add(payload.call_id)
            case MessageAdded() | ToolEnded():
                self._add(payload.message)
            case ModelResponse() if payload.message:
                self._add(payload.message)
                self.tokens = max(self.tokens, payload.usage.total)

    def _add(self, message: Message) -> None:
        if not (isinstance(message, UserMessage) and message.from_harness):
            self.unsent = ""
        if isinstance(message, AssistantMessage):
            self._close_batch()
            self._append(message)
            self._batch = message.calls
        elif isinstance(message, ToolResult):
            self._results[message.call_id] = message
            if not self.open_calls:
                self._close_batch()
        elif self._batch:
            self._held.append(message)
        else:
            self._append(message)

    def _compact(self, compaction: Compaction) -> None:
        if compaction.kind != "reset":
            if self._batch and compaction.kind != "message":  # its results are still to come
                compaction = replace(compaction, cut=min(compaction.cut, self.ids[-1]))
            self._replace(compaction.apply(self.ids, self.messages))
            return
        self._reset, self._held = compaction.summary, []
        if not self._batch:
            self._close_batch()

    def _replace(self, entries: list[tuple[int, Message]]) -> None:
        self.ids = [id for id, _ in entries]
        self.messages = [message for _, message in entries]
        self.tokens = estimate_tokens(self.prompt) + sum(map(estimate_tokens, self.messages))

    def _close_batch(self) -> None:
        for call in self._batch:
            fate = MAY_HAVE_RUN if call.id in self._started else NEVER_RAN
            self._append(self._results.get(call.id) or ToolResult.failure(call, "transient", fate))
        if self._reset is not None:
            self._replace([])
            self._append(UserMessage(self._reset))
            self._reset = None
        for message in self._held:
            self._append(message)
        self._batch, self._started, self._results, self._held = (), set(), {}, []
        self._asked, self._answers = {}, {}

    def _append(self, message: Message) -> None:
        self.messages.append(message)
        self.ids.append(self.next_id)
        self.next_id += 1
        self.tokens += estimate_tokens(message)
