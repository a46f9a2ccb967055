"""Runs in the daemon whose one command needs approval. The daemon is killed, and so is what answers."""

import json
import signal
from collections import Counter
from dataclasses import dataclass

from benchmarks.crashes.staged import submit
from benchmarks.daemon_campaign import Daemon
from roost.core.history import MAY_HAVE_RUN
from roost.workspace.service.record import running
from tests.support.endpoint import call, say

RUNS = 3
CHOICES = {"approve": "allow", "reject": "deny"}
PLACES = {  # by the last of these in the log
    "approval.requested": "answer taken, not logged",
    "approval.resolved": "answer logged",
    "tool.started": "call cut short",
    "tool.completed": "after the call",
    "tool.failed": "after the call",
}


@dataclass
class Asked:
    """A run, and what its user knows of it."""

    id: str
    session_id: str
    verb: str  # how it will be answered
    request_id: str | None = None
    answered: bool = False
    in_doubt: bool = False  # its answer was killed, and does not show yet


def next_step(request):
    mark = next(word for word in request.text.split() if word.startswith("mark-"))
    return say("Done.") if request.results else call("bash", command=f"echo {mark} >> effects")


def play(trial):
    trial.endpoint.play(next_step)
    trial.configure(permissions={"ask": ["Bash"]})
    trial.write("effects")
    runs = {}
    for mark in (f"mark-{number}" for number in range(RUNS)):
        run = submit(trial, prompt=f"Leave {mark} here.")
        runs[mark] = Asked(run.id, run.session_id, trial.chance.choice(list(CHOICES)))
    daemon = restart(trial, runs)
    for run in runs.values():
        while not run.answered:
            way = trial.chance.choice(["daemon is down", *["command is killed", "command", "http"] * 2])
            if way == "daemon is down" and trial.may_kill:
                daemon.stop(signal.SIGKILL)
                trial.count("daemon", "a run waits")
                look(trial, runs)
            if daemon.ended() or way == "command is killed":
                if not run.answered:
                    answer_killed(trial, run)
                trial.watch(daemon, lambda: at_rest(trial))
            else:
                with trial.aiming(f"daemon after {run.verb}", daemon):
                    answer(trial, run, way)
                    trial.watch(daemon, lambda: at_rest(trial))
                if daemon.killed:
                    trial.count("daemon", landing(trial, run))
            if daemon.ended():
                daemon = restart(trial, runs, run)
            look(trial, runs)
    daemon.stop(signal.SIGTERM)
    check_receipts(trial, runs)


def restart(trial, runs, latest=None):
    """A daemon that has taken every run as far as it can."""
    while True:
        trial.settle()
        look(trial, runs)
        work = "daemon again" if latest else "daemon"
        with trial.aiming(work, trial.daemon(), within=trial.chance.choice([0, 1])) as daemon:
            daemon.start()
            if trial.watch(daemon, lambda: getattr(running(trial.home), "ready", False) and at_rest(trial)):
                look(trial, runs)
                return daemon
        trial.count("daemon", landing(trial, latest) if latest else "asking")


def at_rest(trial):
    """Every run has ended, or waits for an answer."""
    waits = "status = 'waiting' AND session_id IN (SELECT session_id FROM approvals WHERE choice IS NULL)"
    return not trial.query(f"SELECT 1 FROM runs WHERE finished_at IS NULL AND NOT ({waits})")


def answer(trial, run, way):
    if way == "http":
        client = Daemon(trial)
        client.port = trial.port
        body = {"request_id": run.request_id, "decision": CHOICES[run.verb]}
        run.answered = bool(client.request("POST", "/approval", body)) or not is_waiting(trial, run)
    else:
        run.answered = bool(trial.run(run.verb, run.request_id))


def answer_killed(trial, run):
    process = trial.attempt("answer", run.verb, run.request_id)
    if process.killed:
        stored = not is_waiting(trial, run)
        trial.count(run.verb, "answer stored" if stored else "answer not stored")
        run.answered = stored or bool(process.stdout)
        run.in_doubt = not run.answered
    else:
        run.answered = bool(process.succeeded())


def is_waiting(trial, run):
    return any(row["request_id"] == run.request_id for row in trial.json("inbox"))


def landing(trial, run):
    for (choice,) in trial.query("SELECT choice FROM approvals WHERE session_id = ?", run.session_id):
        return "answer stored, not taken" if choice else "a run waits"
    if trial.query("SELECT finished_at FROM runs WHERE id = ?", run.id) != [(None,)]:
        return "run ended, others wait"
    types = trial.query("SELECT type FROM events WHERE session_id = ? ORDER BY seq DESC", run.session_id)
    return next(PLACES[type] for (type,) in types if type in PLACES)


def look(trial, runs):
    """Holds the inbox and the effects against what the user has seen and said."""
    inbox = {row["session_id"]: row["request_id"] for row in trial.json("inbox")}
    effects = Counter((trial.work / "effects").read_text().split())
    for mark, run in runs.items():
        listed = inbox.get(run.session_id)
        # A commit that is killed on its way to the disk shows only once SQLite recovers its log.
        run.answered |= run.in_doubt and not listed
        if run.answered:
            assert not listed, f"it asks again after {run.verb}"
        else:
            assert run.request_id in (None, listed), "a waiting approval was lost"
            run.request_id = listed
        allowed = run.answered and run.verb == "approve"
        assert effects[mark] <= allowed, f"{mark} ran {effects[mark]} times: {run}"


def check_receipts(trial, runs):
    receipts, effects = trial.json("runs"), (trial.work / "effects").read_text().split()
    ends = {run.id: "unverified" if run.verb == "approve" else "blocked" for run in runs.values()}
    assert sorted((row["id"], row["status"]) for row in receipts) == sorted(ends.items()), receipts
    for mark, run in runs.items():
        log = trial.query("SELECT type, data FROM events WHERE session_id = ?", run.session_id)
        types = Counter(type for type, _ in log)
        assert types["run.finished"] == 1, f"{types['run.finished']} receipts are in the log"
        assert types["tool.started"] == (run.verb == "approve"), f"{types['tool.started']} starts: {run}"
        choices = {json.loads(data)["choice"] for type, data in log if type == "approval.resolved"}
        assert choices == {CHOICES[run.verb]}, f"the log has the answers {choices}: {run}"
        if run.verb == "approve" and mark not in effects:
            assert any(MAY_HAVE_RUN in data for _, data in log), "an approved call was dropped in silence"
