"""Tells the owner, once, when a run needs them or went wrong."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from roost.console.origins import origin_of_run
from roost.console.text import one_line
from roost.core.host import Host
from roost.core.stopping import obey_requests
from roost.features.resident.inbox.receipts import reason, was_refused_by_owner
from roost.protocol.errors import NotFound, StorageError
from roost.protocol.events import ApprovalRequested, Event
from roost.protocol.feature_events import HeartbeatAlert, ProposalCreated
from roost.protocol.words import plain
from roost.store import alerts
from roost.store.runs import Run, RunFinished
from roost.workspace.notification import notify

_log = logging.getLogger("roost.inbox")
_WORTH_TELLING = ("failed", "blocked")


class Notice(Struct, frozen=True):
    key: str  # of all notices with one key, only the first is told
    title: str
    text: str
    run_id: str | None


async def run(host: Host) -> None:
    notices: asyncio.Queue[Notice] = asyncio.Queue()

    def on_event(event: Event) -> None:
        if notice := _notice_of(host, event):
            notices.put_nowait(notice)

    def on_wake() -> None:
        obey_requests(host)

    host.listeners.append(on_event)
    host.wakers.append(on_wake)
    try:
        on_wake()
        standing = alerts.standing(host.store)
        for notice in filter(None, _from_before(host)):
            notices.put_nowait(notice)
        if alerts.standing(host.store) != standing:
            host.store.wake_daemon()
        while True:
            with suppress(StorageError, NotFound):  # a full disk, or a receipt that is gone by now
                await _tell(host, await notices.get())
    finally:
        host.listeners.remove(on_event)
        host.wakers.remove(on_wake)


def _from_before(host: Host) -> Iterator[Notice | None]:
    """What a crash may have left untold."""
    store = host.store
    for status in _WORTH_TELLING:
        for ended in reversed(store.runs.latest(status=status)):
            if not ended.delivery:
                yield _ended(host, ended)
    for beat in reversed(store.runs.latest(trigger="heartbeat")):
        events = store.log.of_type(beat.session_id or "", HeartbeatAlert.TYPE)
        yield from (_notice_of(host, event) for event in events)
    for request in store.mailbox.unanswered():
        yield _parked(host, request.session_id, request.request_id, request.question.title)


def _notice_of(host: Host, event: Event) -> Notice | None:
    match said := event.payload:
        case ApprovalRequested():
            return _parked(host, event.session_id, said.request_id, said.title)
        case RunFinished() if said.status in _WORTH_TELLING:
            return _ended(host, host.store.runs.get(said.id))
        case HeartbeatAlert():
            key = f"alert {event.session_id} {event.seq}"
            return Notice(key, f"{said.agent} has an alert", said.text, said.run_id or None)
        case ProposalCreated() if said.run_id:
            text = f"{one_line(said.summary)} (roost proposals show {said.id})"
            return Notice(f"desktop {said.id}", f"{said.agent or 'A run'} has a proposal", text, said.run_id)
    return None


def _parked(host: Host, session_id: str, request_id: str, title: str) -> Notice | None:
    for parked in host.store.runs.latest(1, unfinished=True, session_id=session_id, status="waiting"):
        if parked.trigger != "person":
            text = f"{origin_of_run(host.store, parked.id)}: {one_line(title)} (roost inbox {request_id})"
            return Notice(request_id, f"{parked.agent or 'A run'} needs your answer", text, parked.id)
    return None


def _ended(host: Host, ended: Run) -> Notice | None:
    """Also puts its alert in the inbox: at once, since the chat channels look there after the same event."""
    if ended.trigger in ("person", "heartbeat"):  # a heartbeat decides for itself what is worth an alert
        return None
    title = f"{ended.agent or 'A run'} {'was blocked' if ended.status == 'blocked' else 'failed'}"
    why = plain(reason(host.store, ended) or "")
    if ended.trigger != "channel" and not was_refused_by_owner(host.store, ended):  # those two are no news
        alerts.add(host.store, ended, title, why)
    text = f"{origin_of_run(host.store, ended.id)}: {one_line(why, 280)} (roost runs {ended.id})"
    return Notice(ended.id, title, text, ended.id)


async def _tell(host: Host, notice: Notice) -> None:
    store = host.store
    if not store.database.query("INSERT OR IGNORE INTO notices VALUES (?) RETURNING key", notice.key):
        return
    title, text = one_line(notice.title), one_line(notice.text, 400)
    _log.warning("%s: %s", title, text)
    if notice.run_id:
        store.runs.delivered(notice.run_id, "log")
    if await notify(f"Roost: {title}", text, host.config.environ) and notice.run_id:
        store.runs.delivered(notice.run_id, "desktop")
