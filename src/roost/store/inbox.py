"""The questions that wait for the owner, and answering them from any front end."""

from typing import Literal

from msgspec import Struct

from roost.protocol.errors import NotFound, RoostError, UsageError
from roost.protocol.events import TYPED, Question, timestamp
from roost.protocol.operations import Answer
from roost.protocol.words import ANSWERS, UNANSWERED
from roost.store.mailbox import Waiting
from roost.store.store import Store

_PREFIX = "apr_"


class AlreadyAnswered(RoostError):
    http_status = 409


class Settled(Struct, frozen=True):
    request_id: str
    state: Literal["answered", "expired", "withdrawn"]
    choice: str | None = None

    @property
    def text(self) -> str:
        if self.choice is None:
            return UNANSWERED[self.state]
        return f"was already settled: {ANSWERS.get(self.choice, self.choice).lower()}"


def waiting(store: Store) -> list[Waiting]:
    """Oldest first. A stored run outlives its process; a question whose terminal died is left out."""
    parked = store.runs.owners()
    return [
        request
        for request in store.mailbox.unanswered()
        if request.session_id in parked or store.ownership.is_held(request.session_id)
    ]


def find(store: Store, given: str) -> Waiting:
    """By its id or the start of it, with or without `apr_`."""
    start = _PREFIX + given.removeprefix(_PREFIX)
    if start == _PREFIX:
        raise UsageError("Give the request's id. `roost inbox` lists them.")
    found = [request for request in waiting(store) if request.request_id.startswith(start)]
    if len(found) > 1:
        ids = ", ".join(request.request_id for request in found)
        raise UsageError(f"{given!r} fits several requests: {ids}.")
    if found:
        return found[0]
    if ended := settled(store, start):
        raise AlreadyAnswered(f"{ended.request_id} {ended.text}.")
    raise NotFound(f"No request {given[:80]!r} is waiting. `roost inbox` lists those that are.")


def settled(store: Store, start: str) -> Settled | None:
    """What became of a question that no longer waits, by the start of its id."""
    query = store.database.query
    for request_id, choice in query(
        "SELECT id, choice FROM approvals WHERE choice IS NOT NULL AND instr(id, ?) = 1", start
    ):
        return Settled(request_id, "answered", choice)
    for request_id, session_id, choice, withdrawn in query(
        "SELECT json_extract(data, '$.request_id'), session_id, json_extract(data, '$.choice'), "
        "json_extract(data, '$.withdrawn') FROM events "
        "WHERE type IN ('approval.requested', 'approval.resolved') AND json_valid(data) "
        "AND instr(json_extract(data, '$.request_id'), ?) = 1 ORDER BY seq DESC LIMIT 1",
        start,
    ):
        if choice and not withdrawn:
            return Settled(request_id, "answered", choice)
        late = query(
            "SELECT expires_at <= coalesce(finished_at, ?) FROM runs "
            "WHERE session_id = ? ORDER BY rowid DESC LIMIT 1",
            *(timestamp(), session_id),
        )
        return Settled(request_id, "expired" if late == [(1,)] else "withdrawn")
    return None


def expiry(store: Store, session_id: str) -> str | None:
    """When the session's question is withdrawn. Most wait for ever."""
    sql = "SELECT min(expires_at) FROM runs WHERE session_id = ? AND finished_at IS NULL"
    at: str | None = store.database.query(sql, session_id)[0][0]
    return at


def answer(store: Store, request: Waiting, decision: str, note: str = "") -> Answer:
    """`decision` is `allow`, `always_allow`, `deny`, or a choice's id or key. The first answer counts."""
    given = Answer(request.request_id, _choice(request.question, decision, note), note)
    with store.database.durably(), store.database.transaction():
        if not store.mailbox.record_answer(given):
            raise AlreadyAnswered(f"{request.request_id} was already settled.")
        # Before the commit: a crash after it would leave the run asleep, with nothing left to answer.
        store.ownership.wake(request.session_id)
    return given


def _choice(question: Question, decision: str, note: str) -> str:
    for choice in question.choices:
        if decision in (choice.id, choice.key):
            return choice.id
    if decision == "deny":
        return question.choices[-1].id
    agrees = decision in ("allow", "always_allow")
    if question.free_text:
        if note.strip() and (agrees or decision == TYPED):
            return TYPED
    elif agrees and question.accepts("allow"):
        return "allow"
    elif agrees and len(question.choices) == 2:
        return question.choices[0].id
    offered = "; ".join(f"{choice.id} ({choice.label})" for choice in question.choices)
    typed = "; or give your answer as the note" * question.free_text
    raise UsageError(f"This question needs one of its choices: {offered}{typed}.")
