"""Encodes a growing conversation a piece at a time, so that a step costs only what it added."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from roost.core.model import ModelInfo
from roost.protocol.messages import AssistantMessage, Json, Message, ToolResult, UserMessage

Lead = UserMessage | AssistantMessage
Shown = TypeVar("Shown", UserMessage, ToolResult)
# (a message, the tool results that follow it, the message before it) -> items on the wire
Translate = Callable[[Lead, list[ToolResult], Message | None], list[Json]]


def encode(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # a lone surrogate, as in a file name that is not UTF-8
        import json

        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


class Transcript:
    """One conversation as one model reads it. A piece is a message with the results that follow it."""

    def __init__(self, model: ModelInfo, translate: Translate) -> None:
        self._model = model
        self._translate = translate
        self._messages: list[Message] = []
        self._starts: list[int] = []
        self._pieces: list[bytes] = []
        self._trusted_from = 0  # earlier messages go without their thinking

    def pieces(self, messages: Sequence[Message]) -> list[bytes]:
        """JSON array items, with the commas between them."""
        current = list(messages)
        position = self._keep_common_start(current)
        while position < len(current):
            lead, end = current[position], position + 1
            if isinstance(lead, ToolResult):
                raise ValueError("a tool result must follow its call")
            results = []
            while end < len(current) and isinstance(result := current[end], ToolResult):
                results.append(self._visible(result))
                end += 1
            if isinstance(lead, AssistantMessage):
                lead, results = self._replayable(lead, results, position)
            else:
                lead = self._visible(lead)
            items = encode(self._translate(lead, results, current[position - 1] if position else None))[1:-1]
            self._pieces.append(b"," + items if position else items)
            self._starts.append(position)
            self._messages += current[position:end]
            position = end
        return self._pieces

    def reset(self) -> None:
        self._messages, self._starts, self._pieces = [], [], []

    def drop_thinking(self, count: int) -> bool:
        """From now on, leave out the thinking of the first `count` messages. False if none was sent."""
        sent = self._messages[self._trusted_from : count]
        if not any(isinstance(message, AssistantMessage) and message.thinking for message in sent):
            return False
        self._trusted_from = count
        self.reset()
        return True

    def _keep_common_start(self, current: list[Message]) -> int:
        known = self._messages
        common = len(known)
        if current[:common] != known:  # compares by identity first, which is nearly free
            pairs = enumerate(zip(known, current, strict=False))
            common = next((index for index, (old, new) in pairs if old != new), len(current))
            self._trusted_from = min(self._trusted_from, common)
        while known and (len(known) > common or _is_result(current, len(known))):
            self._pieces.pop()
            del known[self._starts.pop() :]
        return len(known)

    def _visible(self, message: Shown) -> Shown:
        if self._model.vision or not message.images:
            return message
        note = f"[{len(message.images)} image(s) left out: this model cannot see images]"
        return replace(message, text=f"{message.text}\n{note}".lstrip("\n"), images=())

    def _replayable(
        self, message: AssistantMessage, results: list[ToolResult], position: int
    ) -> tuple[AssistantMessage, list[ToolResult]]:
        if not message.calls and not message.text.strip():
            message = replace(message, text="(no answer)")  # servers refuse an empty message
        if message.model == self._model.id:
            return (message if position >= self._trusted_from else replace(message, thinking=())), results
        # Another maker's signatures mean nothing here, and its ids may be refused or repeat.
        # Nine letters and digits suit every provider.
        ids = {call.id: f"c{position:05x}{index:03x}" for index, call in enumerate(message.calls)}
        calls = tuple(replace(call, id=ids[call.id], opaque=None) for call in message.calls)
        results = [replace(result, call_id=ids.get(result.call_id, result.call_id)) for result in results]
        return replace(message, calls=calls, thinking=()), results


def _is_result(messages: list[Message], index: int) -> bool:
    return index < len(messages) and isinstance(messages[index], ToolResult)
