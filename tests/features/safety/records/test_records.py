import json
import subprocess
import sys
from contextlib import closing

import pytest
from msgspec.structs import replace

from roost.features.safety.records import lines
from roost.protocol.errors import UsageError
from roost.protocol.messages import Usage
from roost.store.store import Store
from tests.support.endpoint import call, say
from tests.support.user import until


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def audit(user):
    return read(user.home / "logs/audit.jsonl")


async def test_each_call_has_one_line(user, open_session):
    session = await open_session(mode="default", answers=["allow", "deny"])
    await session.call("list_files")
    await session.call("write_file", path="a", content="1")
    await session.call("write_file", path="b", content="2")
    await session.call("read_file", path="missing")
    await session.call("no_such_tool")
    assert [(line["decision"], line["approved_by"], line["outcome"]) for line in audit(user)] == [
        ("allow", "gate", "ok"),
        ("ask", "person", "ok"),
        ("ask", None, "refused"),
        ("allow", "gate", "failed"),
        (None, None, "failed"),
    ]
    assert audit(user)[2]["args"] == {"path": "b", "content": "2"}
    assert audit(user)[2]["reason"]


def test_a_crash_leaves_a_line(user, endpoint):
    endpoint.play(call("bash", command="touch began; sleep 60"))
    process = user.spawn("run", "--yes", "go", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    until((user.work / "began").exists)
    process.kill()
    process.wait()
    assert [(line["tool"], line["outcome"]) for line in audit(user)] == [("bash", "unfinished")]


def test_records_are_private_and_hold_no_secret(user, endpoint):
    key = user.env["ROOST_API_KEY"]
    long = f"echo {'x' * 100} {key}"  # its summary ends inside the key
    endpoint.play(call("bash", command=long), call("login", password="hunter2"), say("ok"))
    session = user.events("run", "--yes", "go")[-1]["session_id"]
    files = [user.home / "logs/audit.jsonl", user.home / f"traces/{session}.jsonl"]
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o600]
    for text in (*(file.read_text() for file in files), user.run("trace", "99", "--json").stdout):
        assert "login" in text
        assert key[:11] not in text
        assert "hunter2" not in text
    assert user.json("trace", "99") == read(files[1])


async def test_a_step_writes_to_the_trace_once_and_to_the_audit_log_first(
    user, session, endpoint, monkeypatch
):
    written, write = [], lines.LineFile._write
    monkeypatch.setattr(
        lines.LineFile, "_write", lambda self, line: written.append((self.path, line)) or write(self, line)
    )

    def once_traced(requests, reply):
        """The model works until its request is in the trace."""
        return lambda _: (
            until(lambda: sum(b"model.request" in line for _, line in written) == requests) and reply
        )

    user.write("f", "text")
    endpoint.play(once_traced(1, call("read_file", path="f")), once_traced(2, say("ok")))
    await session.send()
    at = next(n for n, (path, _) in enumerate(written) if path.name == "audit.jsonl")
    step = ["model.response", "permission.decision", "tool.started", "tool.completed", "model.request"]
    assert [json.loads(line)["type"] for line in written[at + 1][1].splitlines()] == step


@pytest.mark.parametrize("flag", ["--no-trace", "--no-persist"])
def test_the_trace_can_be_left_out(user, endpoint, flag):
    endpoint.play(call("list_files"), say("ok"))
    user.run("run", flag, "go")
    assert not (user.home / "traces").exists()
    assert len(audit(user)) == 1


async def test_an_unwritable_record_is_reported_once(user, endpoint, open_session):
    user.write(user.home / "logs", "a file")
    endpoint.play(call("list_files"), call("glob", pattern="*"), say("ok"))
    session = await open_session()
    assert (await session.send()).text == "ok"
    assert sum("Cannot write" in notice["text"] for notice in session.data("notice")) == 1


def test_processes_rotate_without_losing_a_line(tmp_path):
    script = (
        "import sys, pathlib; from roost.features.safety.records import lines; lines.MAX_BYTES = 20_000\n"
        "file = lines.LineFile(pathlib.Path(sys.argv[1])); sys.stdin.read()\n"
        "for n in range(2000): file.append_draft(f'[{sys.argv[2]},{n},'.encode(), b'0]').replace(b'1]')"
    )
    command = [sys.executable, "-c", script, str(tmp_path / "log")]
    writers = [subprocess.Popen([*command, str(n)], stdin=subprocess.PIPE) for n in range(3)]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    files = list(tmp_path.iterdir())
    assert len(files) == 4
    assert sorted(row for file in files for row in read(file)) == [
        [writer, n, 1] for writer in range(3) for n in range(2000)
    ]


def test_old_files_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_BYTES", 1)
    with closing(lines.LineFile(tmp_path / "log")) as file:
        for number in range(10):
            file.append(b"%d" % number)
    assert [read(path) for path in sorted(tmp_path.iterdir())] == [[9], [8], [7], [6], [5], [4]]


async def test_slash_commands(endpoint, session):
    endpoint.play(call("list_files"), say("ok"))
    await session.send()
    replace(session.ctx, agent_id="child", parent_agent_id="main").notice("\x1b[2Jhello")
    timeline = (await session.command("/trace")).text
    assert "The mode is Bypass permissions." in timeline
    assert "    [child] notice" in timeline
    assert "\x1b" not in timeline
    assert len((await session.command("/trace 2")).text.splitlines()) == 2
    assert "scripted" in (await session.command("/cost")).text
    with pytest.raises(UsageError):
        await session.command("/trace many")


def test_usage_sums_by_group_and_period(user):
    with closing(Store(user.home)) as store:
        session = store.sessions.create(user.work, agent="ops")
        for model, cost, parent in [
            ("old", 9, None),
            ("a", 0.5, None),
            ("a", 0.25, "main"),
            ("b", None, None),
        ]:
            data = {"model": model, "usage": Usage(10, 2), "cost_usd": cost}
            store.log.append("model.response", data, session, "any", parent)
        store.database.query("UPDATE events SET ts = '2001-01-01T00:00:00Z' WHERE seq = 1")
    rows = user.json("usage", "--by", "model")
    assert [(r["model"], r["input_tokens"], r["cost_usd"], r["unpriced_requests"]) for r in rows] == [
        ("a", 20, 0.75, 0),
        ("b", 10, 0, 1),
    ]
    shown = user.run("usage", "--days", "99999999").stdout
    assert "ops (sub-agents)" in shown
    assert "at least $9.7500" in shown
