"""`GET /events`: what all runs are doing, as one stream."""

from collections.abc import AsyncGenerator

from roost.core.host import Host
from roost.core.route import Request, Route, ServerEvent, Stream
from roost.frontends.http.feed import listening, position
from roost.frontends.http.sse import KEEP_ALIVE_SECONDS
from roost.frontends.http.vocabulary import CLOUD_EVENTS, TOOL_EVENTS, approval, split_origin, tool_status
from roost.protocol.events import Event
from roost.protocol.messages import Json
from roost.store.cursor import of_runs
from roost.store.store import Store

_OF_RUNS = (
    *TOOL_EVENTS,
    *CLOUD_EVENTS,
    "approval.requested",
    "approval.resolved",
    "run.started",
    "run.finished",
)


async def events(request: Request[None]) -> Stream:
    """Follow all runs, from now or from Last-Event-ID."""
    after, last = position(request), request.host.store.log.newest()
    return Stream(_follow(request.host, last if after is None else min(after, last)))


async def _follow(host: Host, after: int) -> AsyncGenerator[ServerEvent, None]:
    cursor = of_runs(host.store, after, _OF_RUNS, anywhere=("heartbeat.alert",))
    with listening(host) as news:
        while True:
            for event in cursor.read():
                if told := _tell(host.store, event):
                    yield ServerEvent(told[0], told[1] | {"session_id": event.session_id}, event.seq)
            await news.wait(KEEP_ALIVE_SECONDS)


def _tell(store: Store, event: Event) -> tuple[str, Json] | None:
    data = event.data
    if event.type in CLOUD_EVENTS:
        return CLOUD_EVENTS[event.type], data
    match event.type:
        case "heartbeat.alert":
            return "heartbeat_alert", {"agent": data["agent"], "text": data["text"]}
        case "approval.requested":
            return "approval_request", approval(event)
        case "approval.resolved":
            decision = {"request_id": data["request_id"], "decision": data["choice"]}
            return "approval_resolved", decision | {"resolved_by": "local"}
        case "run.started" | "run.finished":
            return _tell_of_run(store, event)
    return "tool_status", tool_status(event)


def _tell_of_run(store: Store, event: Event) -> tuple[str, Json] | None:
    run = event.data
    if run["trigger"] == "heartbeat":  # it speaks only through its alert
        return None
    source, sender = split_origin(run["source"]) if run["trigger"] == "message" else ("", run["source"])
    about = {"agent": run["agent"], "source": source or run["trigger"], "message_id": run["id"]}
    if event.type == "run.started":
        return "message_received", about | {"sender": sender, "text": store.runs.job(run["id"]).prompt}
    if run["steered"]:  # the turn that it joined has answered
        return None
    if run["error"] or run["status"] in ("failed", "cancelled", "missed"):
        return "agent_error", about | {"error": run["error"] or run["status"]}
    return "agent_reply", about | {"text": run["reply"]}


ROUTES = (Route("GET", "/events", events, returns=None, query=("after",), streams=True),)
