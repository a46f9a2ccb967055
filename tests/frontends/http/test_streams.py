import threading

from tests.support.daemon import Daemon
from tests.support.endpoint import call, fail, say
from tests.support.user import until


def test_both_streams_resume_after_a_restart(user, endpoint):
    endpoint.play(call("glob", pattern="*"), say("one\ntwo"), say("a later turn"))
    daemon = Daemon(user)
    everything = daemon.stream("/events")
    message = {"text": "look", "source": "ci:main", "sender": "bot:1", "idempotency_key": "k"}
    own = list(daemon.stream("/message", message))
    assert [event.data["status"] for event in own if event.name == "tool"] == ["running", "completed"]
    assert "".join(event.data["text"] for event in own if event.name == "delta") == "one\ntwo"
    assert (own[-1].name, own[-1].data["reply"]) == ("done", "one\ntwo")
    seen = everything.through("agent_reply")
    assert [event.name for event in seen] == ["message_received", "tool_status", "tool_status", "agent_reply"]
    assert [seen[0].data[key] for key in ("source", "sender", "text")] == ["ci:main", "bot:1", "look"]
    daemon.post("/message", {"text": "more", "session_id": own[-1].data["session_id"]})
    daemon.kill()
    daemon.start()
    assert list(daemon.stream("/message", message, Last_Event_ID=str(own[0].id))) == own[1:]
    assert daemon.stream("/events", Last_Event_ID=str(seen[0].id)).through("agent_reply") == seen[1:]


def test_a_terminals_session_is_followed_and_cancelled(user, endpoint):
    release = threading.Event()
    endpoint.play(lambda request: release.wait(30) and say("late"))
    daemon = Daemon(user)
    terminal = user.spawn("run", "think")
    (session,) = until(lambda: daemon.get("/sessions").body["sessions"])
    path = f"/sessions/{session['id']}"
    stream = daemon.stream(f"{path}/events")
    assert stream.through("model.request")[0].data["data"]["text"] == "think"
    assert daemon.request("DELETE", path).status == 409
    daemon.post("/cancel", {"session_id": session["id"]})
    last = stream.through("turn.finished")[-1]
    assert (last.id, last.data["data"]["finish_reason"]) == (last.data["seq"], "cancelled")
    release.set()
    terminal.wait(30)
    assert next(iter(daemon.stream(f"{path}/events?after={last.id - 1}"))) == last
    assert daemon.request("DELETE", path).body == {"status": "deleted"}
    assert "turn.started" not in [event.name for event in stream]  # and it ends


def test_sessions_are_listed_and_searched_by_agent(user):
    user.write(user.home / "agents/ops/AGENT.md", "You are ops.")
    daemon = Daemon(user)
    plain = daemon.post("/message", {"text": "the blue heron"}).body["session_id"]
    ops = daemon.post("/message", {"text": "a grey heron", "agent": "ops"}).body["session_id"]
    (listed,) = daemon.get("/sessions").body["sessions"]
    assert (listed["id"], listed["title"], listed["msg_count"]) == (plain, "the blue heron", 2)
    (hit,) = daemon.get("/sessions/search?q=heron&agent=ops").body["results"]
    assert (hit["session_id"], hit["snippet"]) == (ops, "a grey heron")
    assert daemon.request("DELETE", f"/sessions/{plain}?agent=ops").status == 404


def test_shutdown_ends_streams_and_waiting_requests(user, endpoint):
    user.configure(permissions={"mode": "default"})
    endpoint.play(call("bash", command="touch made"))
    daemon = Daemon(user)
    stream, waiting = daemon.stream("/events"), daemon.send("POST", "/message", {"text": "go"})
    assert stream.through("approval_request")[-1].data["tool"] == "bash"
    assert daemon.post("/shutdown").body == {"status": "shutting_down"}
    assert daemon.process.wait(30) == 0
    assert list(stream) == []
    assert waiting.getresponse().status == 503
    assert "Traceback" not in daemon.log.read_text()


def test_a_retry_and_an_approval_are_told(user, endpoint):
    user.configure(permissions={"mode": "default"})
    endpoint.play(
        fail(503, "busy", headers={"retry-after": "0"}), call("bash", command="touch made"), say("done")
    )
    daemon = Daemon(user)
    everything = daemon.stream("/events")
    own = daemon.stream("/message", {"text": "go", "cwd": str(user.work)})
    retry, asked = own.through("approval")
    assert retry.name == "retry" and "busy" in retry.data["error"]
    answer = {"request_id": asked.data["request_id"], "decision": "allow"}
    daemon.post("/approval", answer)
    assert own.through("done")[-1].data["reply"] == "done"
    assert answer.items() <= everything.through("approval_resolved")[-1].data.items()
    assert (user.work / "made").exists()
