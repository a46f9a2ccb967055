"""What a provider's error means: a full window, a passing fault, or a final no."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from roost.protocol.errors import ContextOverflow, ModelError

MAX_EXPLANATION = 600

_OVERFLOW = (
    "context_length_exceeded",  # OpenAI, Groq
    "maximum context length",  # OpenAI, DeepSeek, Mistral, OpenRouter, vLLM
    "exceeds the context window",  # OpenAI Responses
    "prompt is too long",  # Anthropic
    "exceed context limit",
    "request_too_large",
    "input is too long",  # Bedrock
    "exceeds the maximum number of tokens",  # Gemini
    "maximum prompt length",  # xAI
    "reduce the length of the messages",  # Groq
    "exceeded model token limit",  # Moonshot
    "range of input length",  # Qwen
    "context window exceeds",  # MiniMax
    "exceed_context_size",  # llama.cpp
    "exceeds the available context size",
    "context size has been exceeded",
    "greater than the context length",  # LM Studio
    "context length of only",
    "exceeds the context length",  # Ollama
    "prompt too long",
    "longer than the maximum model length",  # vLLM
)
_OUT_OF_CREDIT = ("insufficient_quota", "exceeded_current_quota")
_FINAL = ("invalid_", "authentication", "permission", "not_found", "content_filter", "policy", "billing")


class Unreachable(ModelError):
    """No connection could be made."""


class Rejection(Exception):
    """An error that the server sent, as an HTTP status or inside a stream (`status` 200)."""

    def __init__(self, status: int, body: bytes, retry_after: float | None = None) -> None:
        self.status = status
        self.body = body
        self.retry_after = retry_after
        self.text = body[:20_000].decode(errors="replace").lower()  # for matching, never for showing

    def says(self, *phrases: str) -> bool:
        return any(phrase in self.text for phrase in phrases)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or (self.status != 429 and self.says(*_OVERFLOW))

    @property
    def is_about_key(self) -> bool:
        return self.status in (401, 403) or self.says("api key not valid", "api_key_invalid")

    def to_error(self, key: str | None, key_hint: str | None) -> ModelError:
        said = explanation(self.body, [key] if key else [])
        message = said if self.status == 200 else f"HTTP {self.status}: {said}"
        if self.is_overflow:
            return ContextOverflow(message)
        if self.is_about_key:
            source = f"the key came from {key_hint or 'the settings'}" if key else "no API key was sent"
            return ModelError(f"{message} ({source})")
        if self.status == 200:
            passing = not self.says(*_FINAL)
        else:
            passing = self.status in (408, 409, 429) or (self.status >= 500 and self.status != 501)
        retryable = passing and not self.says(*_OUT_OF_CREDIT)
        return ModelError(message, retryable=retryable, retry_after=self.retry_after)


def explanation(body: bytes, secrets: Iterable[str]) -> str:
    """The readable part of an error body, as one short line without `secrets`."""
    try:
        text = _message(msgspec.json.decode(body))
    except (ValueError, RecursionError):
        text = body[:20_000].decode(errors="replace")
        if text.lstrip().startswith("<"):
            title = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
            text = f"a web page ({title[1].strip()})" if title else "a web page"
    for secret in secrets:
        if len(secret) >= 8:  # a shorter one is a placeholder, such as "ollama", and may be a plain word
            text = text.replace(secret, "[key]")
    printable = "".join(c if c.isprintable() else " " for c in text[:MAX_EXPLANATION])
    return " ".join(printable.split()) or "no explanation"


def _message(value: Any) -> str:
    if isinstance(value, list) and value:
        return _message(value[0])
    if isinstance(value, dict):
        for key in ("error", "message", "detail", "response"):
            if value.get(key):
                return _message(value[key])
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def seconds_to_wait(retry_after: str | None) -> float | None:
    """A Retry-After header holds seconds or a date."""
    if not retry_after:
        return None
    with suppress(ValueError):
        seconds = float(retry_after)
        return seconds if 0 <= seconds < 1e10 else None
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
