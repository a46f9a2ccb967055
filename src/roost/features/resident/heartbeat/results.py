"""Turns a finished beat into silence or an alert. Every step can be repeated after a crash."""

from roost.core.host import Host
from roost.features.resident.heartbeat.state import State
from roost.features.resident.heartbeat.wording import is_ok, same
from roost.protocol.feature_events import HeartbeatAlert
from roost.store import alerts
from roost.store.proposals import Proposals
from roost.store.runs import Run
from roost.store.store import Store
from roost.store.transcript import untrusted_source

MAX_FAILURES = 3
UNANSWERED = "Nobody answered its question before the next beat."


def handle(host: Host, run: Run, state: State) -> None:
    if run.status == "failed" or run.error == UNANSWERED:
        _failed(host, run, state)
    elif run.status != "cancelled":
        state.failures = 0
        if run.status != "blocked" and is_ok(run.reply):
            state.alert, state.untrusted = "", None
            if not (run.files or Proposals(host.store.database).latest(1, run_id=run.id)):
                # Only a beat that changed nothing can do without its receipt.
                _forget(host.store, run, state)
        else:
            _report(host, run, state)
    state.handled = run.id


def _failed(host: Host, run: Run, state: State) -> None:
    state.failures += 1
    why = run.error or "It stopped before it had an answer."
    if state.failures == 1:
        _alert(host, run, f"The heartbeat did not finish: {why}")
    elif state.failures == MAX_FAILURES:
        resume = f"It tries again once a day. To resume sooner, save {run.agent}'s HEARTBEAT.md again."
        _alert(host, run, f"The heartbeat is paused after {MAX_FAILURES} failures in a row: {why}\n{resume}")


def _report(host: Host, run: Run, state: State) -> None:
    text = run.reply.strip() or "The heartbeat gave no answer."
    if run.status == "blocked":
        refused = "A step of the heartbeat was refused, so its check may be incomplete."
        text = refused if is_ok(text) else f"{text.removesuffix(refused).strip()}\n\n{refused}"
    if not same(text, state.alert):
        _alert(host, run, text)
        state.alert, state.untrusted = text, untrusted_source(host.store, run.session_id or "")


def _alert(host: Host, run: Run, text: str) -> None:
    store, session_id = host.store, run.session_id or ""
    if not store.sessions.get(session_id):  # deleted while the daemon was down
        session_id = store.sessions.create(store.home, run.agent, run.trigger)
    logged = next(store.log.of_type(session_id, HeartbeatAlert.TYPE), None)
    event = logged or store.log.write(HeartbeatAlert(run.agent, text, run.id), session_id)
    alerts.add(store, run, f"{run.agent} has an alert", text)
    for listener in list(host.listeners):
        listener(event)


def _forget(store: Store, run: Run, state: State) -> None:
    """Drop its session, and the receipt of the quiet beat before it."""
    session = store.sessions.get(run.session_id or "")
    if session and session.turns == 1:  # else somebody has continued it
        store.remove(session.id, keep_records=True)  # nobody has seen what it did
    store.database.query("DELETE FROM runs WHERE id = ?", state.quiet)
    state.quiet = run.id
