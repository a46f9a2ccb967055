"""Events as they may be written down or shown."""

from typing import Any

from msgspec.structs import replace

from roost.models.selection import key_variables
from roost.protocol.events import Event, MessageAdded, ModelResponse, TurnStarted
from roost.protocol.messages import AssistantMessage, ToolCall
from roost.protocol.redaction import Redactor
from roost.settings.config import Config
from roost.settings.secrets import secrets_with_variables

MAX_STRING = 2000


def _redactor(config: Config) -> Redactor:
    return Redactor(secrets_with_variables(config, key_variables(config)), limit=MAX_STRING)


class Scrubber:
    """Takes one session's events in order."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._redactor = _redactor(config)
        self._calls: dict[str, dict[str | None, tuple[ToolCall, ToolCall]]] = {}

    def scrub(self, event: Event) -> Event:
        data = event.data
        if event.is_a(TurnStarted) and self._config.keychain:
            self._redactor = _redactor(self._config)  # opening the turn's model may have read a key
        if event.is_a(ModelResponse, MessageAdded):
            safe = replace(event, data=self._redactor.json(data))
            if calls := calls_in(event):
                self._calls[event.agent_id] = {
                    pair[0].id: pair for pair in zip(calls, calls_in(safe), strict=False)
                }
            return safe
        raw, clean = self._calls.get(event.agent_id, {}).get(event.span_id, (None, None))
        if raw and clean and raw.arguments != clean.arguments and (summary := raw.summary):
            # A summary has lost its field's name and may end inside a secret, so it is made anew.
            texts = {name: value for name, value in data.items() if isinstance(value, str)}
            data = data | {
                name: text.replace(summary, clean.summary)
                for name, text in texts.items()
                if name in ("summary", "args", "title")
            }
        return replace(event, data=self._redactor.json(data))

    def text(self, text: str) -> str:
        return self._redactor.text(text)

    def json(self, value: Any) -> Any:
        return self._redactor.json(value)


def calls_in(event: Event) -> tuple[ToolCall, ...]:
    said = event.get(ModelResponse) or event.get(MessageAdded)
    return said.message.calls if said and isinstance(said.message, AssistantMessage) else ()
