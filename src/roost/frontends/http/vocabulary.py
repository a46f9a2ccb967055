"""What the streams of `/message` and `/events` say about an event of the log."""

from urllib.parse import quote, unquote

from roost.protocol.events import Event
from roost.protocol.messages import Json
from roost.store.log import encode

TOOL_EVENTS = ("tool.started", "tool.completed", "tool.failed")
CLOUD_EVENTS = {"cloud.agent": "cloud_agent", "cloud.progress": "cloud_progress", "cloud.plan": "cloud_plan"}


def tool_status(event: Event) -> Json:
    if event.type == "tool.started":
        return {"tool": event.data.get("tool"), "status": "running"}
    return {
        "tool": event.data.get("tool"),
        "status": "completed",
        "elapsed": (event.data.get("duration_ms") or 0) / 1000,
        "is_error": event.type == "tool.failed",
    }


def approval(event: Event) -> Json:
    return {
        "request_id": event.data.get("request_id"),
        "tool": event.data.get("tool") or "",
        "args": encode(event.data.get("args") or {}).decode(),
        "title": event.data.get("title"),
        "session_id": event.session_id,
    }


def join_origin(source: str, sender: str) -> str:
    """A run has one label for where it came from."""
    return quote(source, safe=" /") + (f":{sender}" if sender else "")


def split_origin(label: str) -> tuple[str, str]:
    source, _, sender = label.partition(":")
    return unquote(source), sender
