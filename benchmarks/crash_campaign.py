"""Kills `roost` at seeded random points of a turn, continues the session, and checks what survived.

python -m benchmarks.crash_campaign --kills 1000 --seed 1
"""

import argparse
import json
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from roost.core.history import MAY_HAVE_RUN, NEVER_RAN
from tests.support.endpoint import Reply, ScriptedEndpoint
from tests.support.user import User

RUN = ("run", "--yes", "--json")
REQUEST = "Carry out the long task."
ANSWER = "All\nof it\nis done."
EFFECT_FILES = ("commands.txt", "edits.txt")


def read(path):
    return "read_file", {"path": path}


def command(mark):
    return "bash", {"command": f"sleep 0.01; echo {mark} >> commands.txt; sleep 0.01"}


def edit(mark):
    return "edit_file", {"path": "edits.txt", "old_string": "END", "new_string": f"{mark}\nEND"}


STEPS = [
    Reply("First\nI will\nlook\naround.", [read("a.txt"), read("b.txt"), read("edits.txt")]),
    Reply("Now\nthe changes.", [command("mark-1"), read("edits.txt"), edit("mark-2"), command("mark-3")]),
    Reply("", [read("edits.txt"), edit("mark-4"), command("mark-5")]),
    Reply(ANSWER),
]
MARKS = [f"mark-{number}" for number in range(1, 6)]


def next_step(request):
    """The model goes on from the history it is given, so a reply that was lost is made again."""
    replies = sum(message["role"] == "assistant" for message in request.messages)
    return STEPS[min(replies, len(STEPS) - 1)]


def streaming_endpoint():
    endpoint = ScriptedEndpoint()

    class Slow(endpoint.RequestHandlerClass):
        def setup(self):
            super().setup()
            write = self.wfile.write

            def drip(data):
                for line in data.splitlines(keepends=True):
                    write(line)
                    if line.startswith(b"data:"):
                        time.sleep(0.008)

            self.wfile.write = drip

    endpoint.RequestHandlerClass = Slow
    endpoint.play(next_step)
    return endpoint


@dataclass
class Point:
    """`delay` seconds after the launch, the database file's appearance, or a number of events."""

    after: str | int
    delay: float


def draw(chance, start_up, events):
    kind = chance.random()
    if kind < 0.08:
        return Point("launch", chance.uniform(0, start_up))
    if kind < 0.2:
        return Point("database", chance.uniform(0, 0.015))
    return Point(chance.randint(1, events), chance.choice([0, 0.002, 0.02]) * chance.random())


@contextmanager
def fresh_user(endpoint):
    endpoint.requests.clear()
    endpoint.faults.clear()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        user = User(Path(folder).resolve(), endpoint)
        user.env["PYTHONPATH"] = str(Path(sys.modules["roost"].__file__).parents[1])
        for name, text in {"a.txt": "a", "b.txt": "b", "commands.txt": "", "edits.txt": "END\n"}.items():
            user.write(name, text)
        yield user


def rehearse(endpoint):
    """The seconds to the first event and the number of events, in a turn that is left alone."""
    with fresh_user(endpoint) as user:
        started = time.monotonic()
        with user.spawn(*RUN, REQUEST) as process:
            process.stdout.readline()
            start_up = time.monotonic() - started
            events = 1 + len(process.stdout.readlines())
        assert effects(user) == Counter(MARKS), f"the undisturbed turn had the effects {effects(user)}"
    return start_up, events


def kill_at(user, point):
    """The whole events that were shown, and whether the signal found the process alive."""
    with user.spawn(*RUN, REQUEST) as process:
        output = b""
        if point.after == "database":
            while not (user.home / "roost.db").exists() and process.poll() is None:
                time.sleep(0.0005)
        elif point.after != "launch":
            output = b"".join(process.stdout.readline() for _ in range(point.after))
        time.sleep(point.delay)
        process.kill()
        output += process.stdout.read()
    return [json.loads(line) for line in output.split(b"\n")[:-1]], process.returncode < 0


def landing(user, shown):
    if not shown:
        return "database creation" if (user.home / "roost.db").exists() else "start-up"
    last = shown[-1]
    if running := unfinished(shown):
        return f"running {running[-1]['tool']}"
    if last["type"] in ("model.request", "text.delta"):
        return "streaming" if last["type"] == "text.delta" else "waiting for the model"
    replies = [event["data"]["message"] for event in shown if event["type"] == "model.response"]
    if not replies:
        return "preparing the turn"
    return "between calls" if replies[-1].get("calls") else "finishing"


def unfinished(events):
    running = {}
    for event in events:
        if event["type"] == "tool.started":
            running[event["data"]["call_id"]] = event["data"]
        elif event["type"] in ("tool.completed", "tool.failed"):
            running.pop(event["data"]["call_id"], None)
    return list(running.values())


def effects(user):
    words = [word for name in EFFECT_FILES for word in (user.work / name).read_text().split()]
    return Counter(word for word in words if word != "END")


def resume(user, shown):
    done = user.run(*RUN, "--continue", "Go on.", code=None)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0, f"the session does not continue: {events[-1:]} {done.stderr}"
    assert events[-1]["data"]["text"] == ANSWER, "the task was not finished"
    return events


def saved_events(user):
    with closing(sqlite3.connect(user.home / "roost.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",), "the database is damaged"
        rows = database.execute("SELECT seq, type, data FROM events ORDER BY seq").fetchall()
    return {seq: {"type": type, "data": json.loads(data)} for seq, type, data in rows}


def check_nothing_lost(shown, saved, request, notices):
    for event in shown:
        kept = saved.get(event["seq"])
        assert kept == {"type": event["type"], "data": event["data"]}, f"shown but not saved: {event}"
        if text := event["data"].get("message", {}).get("text"):
            assert json.dumps(text, ensure_ascii=False)[1:-1] in request.text, f"not in the history: {text}"
    assert not shown or REQUEST in request.text or REQUEST in notices, "the request was dropped in silence"


def check_calls(happened, saved, request, notices):
    """Holds what the model is told about each call against the log and the files. Returns the fates."""
    assert max(happened.values(), default=1) == 1, f"an effect was repeated: {happened}"
    started = Counter(event["data"]["call_id"] for event in saved.values() if event["type"] == "tool.started")
    cut_short = {data["call_id"] for data in unfinished(saved.values())}
    results = {each["tool_call_id"]: each["content"] for each in request.messages if each["role"] == "tool"}
    fates = Counter()
    for call in (call for message in request.messages for call in message.get("tool_calls", ())):
        result, arguments = results[call["id"]], call["function"]["arguments"]
        mark = next((mark for mark in MARKS if mark in arguments), None)
        assert started[call["id"]] <= 1, f"started twice: {arguments}"
        if call["id"] in cut_short:
            assert MAY_HAVE_RUN in result, f"may have run, but the model reads {result!r}"
            assert f"may have run: {call['function']['name']}" in notices, "the person was not told"
            fates["may have run" + (", and had its effect" if happened[mark] else "")] += 1
        elif not started[call["id"]]:
            assert NEVER_RAN in result, f"never started, but the model reads {result!r}"
            assert not happened[mark], f"{mark} happened, but is reported as never started"
            fates["never started"] += 1
        else:
            assert mark is None or happened[mark], f"{mark} did not happen; the model reads {result!r}"
    return fates


def verify(user, endpoint, shown):
    resumed = resume(user, shown)
    assert not endpoint.faults, f"an invalid history was sent: {endpoint.faults}"
    assert not shown or shown[0]["session_id"] == resumed[-1]["session_id"], "another session was continued"
    saved = saved_events(user)
    notices = "\n".join(event["data"]["text"] for event in resumed if event["type"] == "notice")
    check_nothing_lost(shown, saved, endpoint.last, notices)
    return check_calls(effects(user), saved, endpoint.last, notices)


def campaign(kills, seed):
    """Yields each kill's landing place, the fates of its interrupted calls, and its failure if any."""
    chance = random.Random(seed)
    with closing(streaming_endpoint()) as endpoint:
        start_up, events = rehearse(endpoint)
        while kills:
            point = draw(chance, start_up, events)
            with fresh_user(endpoint) as user:
                shown, killed = kill_at(user, point)
                if not killed:
                    assert shown and shown[-1]["data"].get("text") == ANSWER, f"ended by itself: {shown[-1:]}"
                    continue
                kills -= 1
                place = landing(user, shown)
                try:
                    yield place, verify(user, endpoint, shown), None
                except AssertionError as failure:
                    yield place, Counter(), f"{point}, {place}: {failure}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    places, fates, failures = Counter(), Counter(), 0
    try:
        for place, calls, failure in campaign(arguments.kills, arguments.seed):
            places[place] += 1
            fates += calls
            if failure:
                failures += 1
                print(f"kill {places.total()} failed: {failure}", flush=True)
    finally:
        print(f"{places.total()} kills, {failures} failed (seed {arguments.seed})")
        for title, counts in {"Where they landed": places, "Interrupted calls": fates}.items():
            print(title, *(f"{count:6}  {name}" for name, count in counts.most_common()), sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
