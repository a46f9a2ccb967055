"""A turn of reads, commands and edits, each of which leaves a mark. It is continued, and then undone."""

import json
from collections import Counter

from benchmarks.crashes.trial import assert_same
from roost.core.history import MAY_HAVE_RUN, NEVER_RAN
from tests.support.endpoint import Reply
from tests.support.staging import snapshot

RUN = ("run", "--yes", "--json")
REQUEST = "Carry out the long task."
ANSWER = "All\nof it\nis done."
EFFECT_FILES = ("commands.txt", "edits.txt")


def read(path):
    return "read_file", {"path": path}


def command(mark):
    return "bash", {"command": f"echo {mark} >> commands.txt"}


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


def play(trial):
    trial.endpoint.play(next_step)
    for name, text in {"a.txt": "a", "b.txt": "b", "commands.txt": "", "edits.txt": "END\n"}.items():
        trial.write(name, text)
    before, shown, words = snapshot(trial.work), [], ["--continue", REQUEST]
    while (process := trial.attempt("turn", *RUN, *words)).killed:
        trial.count("turn", landing(process.shown))
        shown += process.shown
        words = ["--continue", "Go on."] if shown else words
    outcome = process.succeeded().shown[-1]
    assert outcome["data"]["text"] == ANSWER, "the task was not finished"
    assert all(event["session_id"] == outcome["session_id"] for event in shown), (
        "another session was continued"
    )
    rows = trial.query("SELECT seq, type, data FROM events ORDER BY seq")
    saved = {seq: {"type": type, "data": json.loads(data)} for seq, type, data in rows}
    notices = "\n".join(event["data"]["text"] for event in saved.values() if event["type"] == "notice")
    assert REQUEST in trial.endpoint.last.text + notices, "the request was dropped in silence"
    check_nothing_lost(shown, saved, trial.endpoint.last)
    check_calls(effects(trial), saved, trial.endpoint.last, notices)
    for _ in range(trial.landed.total() + 1):  # each process had a turn of its own
        if snapshot(trial.work) != before:
            trial.move("undo")
    assert_same(snapshot(trial.work), before, "undo did not bring the folder back")


def landing(shown):
    if not shown:
        return "opening the database"
    if running := unfinished(shown):
        return f"{running[-1]['tool']} cut short"
    if shown[-1]["type"] in ("model.request", "text.delta"):
        return "reply cut short"
    replies = [event["data"]["message"] for event in shown if event["type"] == "model.response"]
    if not replies:
        return "preparing"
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


def check_nothing_lost(shown, saved, request):
    for event in shown:
        kept = saved.get(event["seq"])
        assert kept == {"type": event["type"], "data": event["data"]}, f"shown but not saved: {event}"
        if text := event["data"].get("message", {}).get("text"):
            assert json.dumps(text, ensure_ascii=False)[1:-1] in request.text, f"not in the history: {text}"


def check_calls(happened, saved, request, notices):
    """Holds what the model is told about each call against the log and the files."""
    assert max(happened.values(), default=1) == 1, f"an effect was repeated: {happened}"
    started = Counter(event["data"]["call_id"] for event in saved.values() if event["type"] == "tool.started")
    cut_short = {data["call_id"] for data in unfinished(saved.values())}
    results = {each["tool_call_id"]: each["content"] for each in request.messages if each["role"] == "tool"}
    for call in (call for message in request.messages for call in message.get("tool_calls", ())):
        result, arguments = results[call["id"]], call["function"]["arguments"]
        mark = next((mark for mark in MARKS if mark in arguments), None)
        assert started[call["id"]] <= 1, f"started twice: {arguments}"
        if call["id"] in cut_short:
            assert MAY_HAVE_RUN in result, f"may have run, but the model reads {result!r}"
            assert f"may have run: {call['function']['name']}" in notices, "the person was not told"
        elif not started[call["id"]]:
            assert NEVER_RAN in result, f"never started, but the model reads {result!r}"
            assert not happened[mark], f"{mark} happened, but is reported as never started"
        else:
            assert mark is None or happened[mark], f"{mark} did not happen; the model reads {result!r}"
