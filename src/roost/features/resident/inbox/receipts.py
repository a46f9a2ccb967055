"""Runs as they are shown, with the reason for how each ended."""

from itertools import takewhile

import msgspec

from roost.console.origins import origin_of_run
from roost.console.text import edited_check, one_line
from roost.core.journal import standing, turn_starts
from roost.policy.decide import PermissionDecision
from roost.protocol.events import (
    ApprovalRequested,
    ApprovalResolved,
    Event,
    HistoryRewound,
    Outcome,
    ToolFailed,
    TurnStarted,
)
from roost.protocol.feature_events import FilesChanged
from roost.protocol.messages import Json
from roost.store import alerts
from roost.store.proposals import Proposals
from roost.store.runs import Run
from roost.store.store import Store

MAX_LISTED = 10_000
_YOU_REFUSED = "You refused"
_LIMITS = {
    "max_steps": "It reached its step limit.",
    "budget": "It reached its budget.",
    "check_failed": "Its check failed.",
}


def row(store: Store, run: Run) -> Json:
    alert = alerts.of_run(store, run.id)
    return {
        **msgspec.to_builtins(run),
        "reason": reason(store, run),
        "origin": origin_of_run(store, run.id),
        "alert": alert.text if alert else None,
        "has_session": store.sessions.get(run.session_id or "") is not None,
    }


def details(store: Store, run: Run) -> Json:
    proposals = Proposals(store.database).latest(1, run_id=run.id)
    return row(store, run) | {
        "prompt": store.runs.job(run.id).prompt,
        "undo": _undo(store, run) if run.files else None,
        "proposal_id": proposals[0].id if proposals else None,
    }


def _undo(store: Store, run: Run) -> Json | None:
    """How its files were taken back, at whichever front end. None if they were not, or were brought back."""
    types = TurnStarted.TYPE, HistoryRewound.TYPE, FilesChanged.TYPE, "files.restored"
    events = list(store.log.of_type(run.session_id or "", *types))
    starts = turn_starts(events)
    if not run.turn or run.turn > len(starts):
        return None
    first, end = [*starts, len(events)][run.turn - 1 : run.turn + 1]
    own = {event.data.get("checkpoint") for event in events[first:end] if event.is_a(FilesChanged)}
    since = first
    if rewound := events[first] not in standing(events):  # a rewind that went well logs no move
        since = next(n for n in range(first, len(events)) if _has_rewound(events, first, n))
    moves = [e.data for e in events[since:] if e.type == "files.restored" and e.data.get("checkpoint") in own]
    if moves[-1]["action"] == "redo" if moves else not rewound:
        return None
    undos = list(takewhile(lambda move: move["action"] == "undo", reversed(moves)))
    last = {move["checkpoint"]: move for move in reversed(undos)}.values()
    return {
        "finished": all(move.get("finished", True) for move in last),
        "crashed": any(move["crashed"] for move in last),
        "files": list({file["path"]: file for move in undos for file in move["files"]}.values()),
        "conflicts": [file for move in last for file in move["conflicts"]],
    }


def _has_rewound(events: list[Event], first: int, at: int) -> bool:
    return events[at].is_a(HistoryRewound) and events[first] not in standing(events[: at + 1])


def was_refused_by_owner(store: Store, run: Run) -> bool:
    return (reason(store, run) or "").startswith(_YOU_REFUSED)


def reason(store: Store, run: Run) -> str | None:
    """One line on why it waits, or did not end well."""
    if run.status == "waiting":
        asked = [request for request in store.mailbox.unanswered() if request.session_id == run.session_id]
        return one_line(f"Waits for {asked[0].request_id}: {asked[0].question.title}") if asked else None
    why = run.error or (_from_log(store, run) if run.status in ("blocked", "failed") else "")
    return " ".join(filter(None, [one_line(why, 300), edited_check(run.check_edited)])) or None


def _from_log(store: Store, run: Run) -> str:
    session_id, asked = run.session_id or "", ""
    start = store.log.find_ref(session_id, run.id)
    for event in store.log.read(session_id, start) if start else ():
        match said := event.payload:
            case Outcome() if said.finish_reason in _LIMITS:
                return _LIMITS[said.finish_reason]
            case Outcome():
                break
            case _ if run.status != "blocked":
                continue
            case ApprovalRequested():
                asked = said.title
            case ApprovalResolved(choice="deny", withdrawn=False):
                return f"{_YOU_REFUSED} {one_line(asked, 120)}" + (f": {said.note}" if said.note else "")
            case PermissionDecision(decision="deny"):
                return f"Refused {said.tool} {one_line(said.summary, 120)}: {said.reason}"
            case ToolFailed() if said.message.error == "permission":  # a hook or a plugin
                return f"Refused {said.tool}: {said.message.text}"
    return "A step was refused." if run.status == "blocked" else "It ended early, and no cause is on record."
