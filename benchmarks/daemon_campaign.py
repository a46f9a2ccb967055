"""Kills the daemon at seeded random points while it is sent messages, and checks what came of them.

python -m benchmarks.daemon_campaign --messages 1000 --kills 20 --seed 1
python -m benchmarks.daemon_campaign --memory 10000
"""

import argparse
import json
import random
import re
import socket
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil

from roost.core.history import MAY_HAVE_RUN, NEVER_RAN
from tests.support.endpoint import Reply, ScriptedEndpoint, call, say
from tests.support.user import User, until

MARK = r"mark-\d+"
CLIENTS, LOOPS = 4, 10
PATIENCE = 300  # seconds
NO_CAP = {"unattended_day_tokens": None}  # the default would be spent before the end


class Daemon:
    """The real command, in a fresh home."""

    def __init__(self, user):
        self.user = user
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def start(self):
        self.process = self.user.spawn("daemon", "start", "--port", str(self.port), "--quiet", stderr=None)
        until(lambda: self.process.poll() is not None or self.request("GET", "/health"))
        assert self.process.poll() is None, "the daemon did not start"

    def crash(self):
        self.process.kill()
        self.process.communicate()
        self.start()

    def request(self, method, path, body=None):
        """The answer, or None if none came."""
        try:
            headers = {"Authorization": f"Bearer {(self.user.home / 'token').read_text().strip()}"}
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
                headers["Content-Type"] = "application/json"
                connection.request(method, path, body and json.dumps(body), headers)
                response = connection.getresponse()
                answer = json.loads(response.read())
        except (OSError, HTTPException):
            return None
        assert response.status < 300, answer
        return answer

    def send(self, text, session_id=None):
        """Like a careful client: the same key again, until it is acknowledged."""
        body = {"text": text, "idempotency_key": text, "wait": False, "session_id": session_id}
        body["cwd"] = str(self.user.work)
        return until(lambda: self.request("POST", "/message", body), PATIENCE)

    def query(self, sql, *values):
        with closing(sqlite3.connect(self.user.home / "roost.db", timeout=30)) as database:
            return database.execute(sql, values).fetchall()

    def finished(self):
        return self.query("SELECT count(finished_at) FROM runs")[0][0]


@contextmanager
def running(model, **settings):
    with tempfile.TemporaryDirectory() as root, closing(ScriptedEndpoint()) as endpoint:

        def answer(request):
            endpoint.requests.clear()  # they would fill the memory
            return model(request)

        endpoint.play(answer)
        daemon = Daemon(User(Path(root).resolve(), endpoint))
        daemon.user.configure(permissions={"mode": "bypassPermissions"}, **settings)
        try:
            daemon.start()
            yield daemon
            assert not endpoint.faults, endpoint.faults
        finally:
            daemon.process.terminate()
            daemon.process.communicate()


def append_each_mark(request):
    """Goes by the history alone: runs what is known not to have run, then answers what is unanswered."""
    asked, called, tried, answered = [], {}, set(), set()
    for message in request.messages:
        marks = re.findall(MARK, str(message.get("content")))
        if message["role"] == "user":
            asked += marks
        elif message["role"] == "assistant":
            answered.update(marks)
            called |= {made["id"]: re.search(MARK, str(made))[0] for made in message.get("tool_calls", [])}
        elif message["role"] == "tool" and NEVER_RAN not in message["content"]:
            tried.add(called[message["tool_call_id"]])
    if waiting := [mark for mark in asked if mark not in tried]:
        return call("bash", command=f"echo {waiting[0]} >> effects")
    return say("Done: " + " ".join(mark for mark in asked if mark not in answered))


def deliveries(messages, kills, seed):
    """Every fourth message goes to the session of the one before, and so may steer its turn."""
    chance, acknowledged = random.Random(seed), {}
    with running(append_each_mark, budget=NO_CAP) as daemon, ThreadPoolExecutor(CLIENTS) as clients:

        def send_four(first):
            answer = None
            for number in range(first, min(first + 4, messages)):
                until(lambda: len(acknowledged) - daemon.finished() < 20, PATIENCE)  # so kills meet sends too
                session_id = answer["session_id"] if number % 4 == 3 else None
                acknowledged[f"mark-{number}"] = answer = daemon.send(f"mark-{number}", session_id)

        sent = clients.map(send_four, range(0, messages, 4))
        for point in sorted(chance.sample(range(1, messages), kills)):
            until(lambda point=point: len(acknowledged) >= point, PATIENCE)
            time.sleep(chance.uniform(0, 0.05))
            daemon.crash()
        list(sent)
        until(lambda: daemon.finished() >= messages, PATIENCE)
        return audit(daemon, acknowledged)


def audit(daemon, acknowledged):
    effects = Counter((daemon.user.work / "effects").read_text().split())
    runs = {row[0]: row[1:] for row in daemon.query("SELECT id, status, reply, attempts, steered FROM runs")}
    faults = [] if len(runs) == len(acknowledged) else [f"{len(runs)} runs for {len(acknowledged)} messages"]
    for mark, answer in acknowledged.items():
        status, reply, _, _ = runs[answer["run_id"]]
        log = daemon.query("SELECT type, data FROM events WHERE session_id = ?", answer["session_id"])
        said = [json.loads(data)["message"].get("text", "") for type, data in log if type == "model.response"]
        answers = re.findall(MARK, " ".join(said)).count(mark)
        if status != "unverified" or mark not in re.findall(MARK, reply) or answers != 1:
            faults.append(f"{mark} ended {status} with {answers} answers: {reply!r}")
        if effects[mark] > 1 or not (effects[mark] or any(MAY_HAVE_RUN in str(data) for _, data in log)):
            faults.append(f"{mark} took effect {effects[mark]} times")
    if (verdict := daemon.query("PRAGMA integrity_check")) != [("ok",)]:
        faults.append(f"the database is damaged: {verdict}")
    return {
        "acknowledged": len(acknowledged),
        "resumed": sum(attempts > 1 for _, _, attempts, _ in runs.values()),
        "steered": sum(steered for *_, steered in runs.values()),
        "cut_before_their_effect": len(acknowledged) - len(effects),  # the model was told, and did not retry
        "faults": faults,
    }


def shared_cap(cap, kills, seed):
    """Jobs that never stop by themselves. The server counts, so replies to a killed daemon count too."""
    chance, served, lock = random.Random(seed), [0], threading.Lock()

    def go_on(request):
        with lock:
            reply = Reply(calls=[("bash", {"command": f"echo {served[0]}"})], input_tokens=1000)
            served[0] += reply.input_tokens + reply.output_tokens
        return reply

    limits = {"agent": {"max_steps": 100_000, "max_tokens": 300}, "budget": {"unattended_day_tokens": cap}}
    with running(go_on, daemon={"workers": LOOPS}, **limits) as daemon:
        for number in range(LOOPS):
            daemon.send(f"loop {number}")
        for point in sorted(chance.sample(range(cap // 2), kills)):
            until(lambda point=point: served[0] >= point or daemon.finished() == LOOPS, PATIENCE)
            daemon.crash()
        until(lambda: daemon.finished() == LOOPS, PATIENCE)
        errors = [str(error) for (error,) in daemon.query("SELECT error FROM runs")]
    faults = [f"a job ended otherwise: {error}" for error in errors if "unattended_day_tokens" not in error]
    return {"cap": cap, "served": served[0], "faults": faults + ["the cap was passed"] * (served[0] > cap)}


def memory(turns, idle_seconds=20):
    """Sessions of ten turns. A wake-up is a context switch of any thread, which Linux alone reports."""
    with running(lambda _: say("ok"), budget=NO_CAP) as daemon:
        process = psutil.Process(daemon.process.pid)

        def switches():
            return sum(sum(psutil.Process(thread.id).num_ctx_switches()) for thread in process.threads())

        def converse(_):
            session_id = None
            for _ in range(10):
                body = {"text": "hello", "session_id": session_id}
                session_id = daemon.request("POST", "/message", body)["session_id"]

        def report(**figures):
            held = {"rss_mib": round(process.memory_info().rss / 2**20, 1), "files": process.num_fds()}
            print(json.dumps(figures | held), flush=True)

        time.sleep(2)
        before = switches()
        time.sleep(idle_seconds)
        report(turns=0, idle_seconds=idle_seconds, wake_ups=switches() - before)
        with ThreadPoolExecutor(CLIENTS) as clients:
            for done in range(1000, turns + 1, 1000):
                list(clients.map(converse, range(100)))
                report(turns=done)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--memory", type=int, metavar="TURNS", help="measure memory instead")
    args = parser.parse_args()
    if args.memory:
        return memory(args.memory)
    results = [deliveries(args.messages, args.kills, args.seed), shared_cap(500_000, 3, args.seed)]
    print(json.dumps(results, indent=2))
    return int(any(result["faults"] for result in results))


if __name__ == "__main__":
    sys.exit(main())
