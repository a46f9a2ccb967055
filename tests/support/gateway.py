"""A stand-in for a Shannon gateway on loopback, with its limits and its errors."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

KEY = "sk-gateway-0123456789"
USAGE = {"input_tokens": 90, "output_tokens": 12, "total_tokens": 102, "cost_usd": 0.0005}
BREAK = "break"  # in a task's script: drop the connection, once
HOLD = "hold"  # in a task's script: wait for `release`


def completion(text="", **fields):
    return {"provider": "anthropic", "model": "some-model", "output_text": text, "usage": USAGE} | fields


def frame(name, message="", **data):
    return name, {"type": name, "message": message} | data


class Gateway(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []  # (path, body) pairs
        self.failures = {}  # the end of a path, to the statuses that it answers first
        self.completions = [completion("ok")]  # a list in it is a stream's events, sent as they are
        self.streams = True
        self.tools, self.tool_answer = [], {"success": True, "output": {"price": 7}, "text": None}
        self.script, self.result, self.ends_as = [], "The whole report.", "COMPLETED"
        self.status, self.resumed_after = "RUNNING", []
        self.release, self.lists = threading.Event(), threading.Event()
        self.lists.set()
        self.broken = set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def bodies(self, ending):
        return [body for path, body in self.seen if path.endswith(ending)]

    def await_review(self, position):
        plans = sum(step[0].startswith("RESEARCH_PLAN") for step in self.script[:position])
        while len(self.bodies("/review")) < plans and not self.release.wait(0.01):
            pass

    def close(self):
        self.release.set()
        self.lists.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients in mid-request."""


def _fault(body):
    blocks = [b for m in body["messages"] if isinstance(m["content"], list) for b in m["content"]]
    calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
    if calls != [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]:
        return "a call or a result lacks its partner"
    if body.get("model_tier", "small") not in ("small", "medium", "large"):
        return "no such tier"
    return "max_tokens may not exceed 32000" if body.get("max_tokens", 8192) > 32000 else None


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        gateway, url = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        gateway.seen.append((url.path, body))
        if self.headers.get("X-API-Key") != KEY:
            self._json({"error": "Unauthorized"}, 401)
            return
        for ending, statuses in gateway.failures.items():
            if url.path.endswith(ending) and statuses:
                self._json({"error": "It did not work"}, statuses.pop(0))
                return
        match [self.command, *map(unquote, url.path.removeprefix("/api").split("/")[2:])]:
            case ["POST", "completions"] if url.path == "/v1/completions":
                self._complete(body)
            case ["GET", "tools"]:
                gateway.lists.wait()
                self._json(gateway.tools)
            case ["POST", "tools", _, "execute"]:
                self._json(gateway.tool_answer)
            case ["POST", "tasks", "stream"] if body.get("query"):
                self._json({"workflow_id": "wf-1", "task_id": "wf-1", "stream_url": ""}, 201)
            case ["GET", "stream", "sse"]:
                self._follow(int(parse_qs(url.query).get("last_event_id", [0])[0]))
            case ["GET", "tasks", "wf-1"]:
                usage = {"input_tokens": 4000, "output_tokens": 1000, "estimated_cost": 0.25}
                result = gateway.result if gateway.status == "COMPLETED" else ""
                self._json({"status": f"TASK_STATUS_{gateway.status}", "result": result, "usage": usage})
            case ["POST", "tasks", "wf-1", "review"]:
                self._json({})
            case ["POST", "tasks", "wf-1", "cancel"]:
                gateway.status = "CANCELLED"
                self._json({}, 202)
            case _:
                self._json({"error": "Not found"}, 404)

    do_GET = do_POST = answer  # noqa: N815

    def _complete(self, body):
        if fault := _fault(body):
            self._json({"detail": fault}, 422)
            return
        steps = self.server.completions
        step = steps.pop(0) if len(steps) > 1 else steps[0]
        if isinstance(step, dict):
            if step["provider"] == "mock" or not (self.server.streams and body.get("stream")):
                self._json(step)
                return
            step = [{"type": "content_delta", "text": c} for c in step["output_text"]] + [
                step | {"type": "done"}
            ]
        self._begin(200, "text/event-stream")
        for data in [*map(json.dumps, step), "[DONE]"]:
            self.wfile.write(f"data: {data}\n\n".encode())

    def _follow(self, after):
        gateway = self.server
        gateway.resumed_after.append(after)
        self._begin(200, "text/event-stream")
        self.wfile.write(b": connected\n\n")
        for number, step in list(enumerate(gateway.script, 1))[after:]:
            if step == HOLD:
                gateway.release.wait()
            elif step != BREAK:
                self.wfile.write(f"id: {number}\nevent: {step[0]}\ndata: {json.dumps(step[1])}\n\n".encode())
                if step[0] in ("RESEARCH_PLAN_READY", "RESEARCH_PLAN_UPDATED"):
                    gateway.await_review(number)
            elif number not in gateway.broken:
                gateway.broken.add(number)
                self.wfile.write(b'id: 99\nevent: PROGRESS\ndata: {"mess')
                return
        if gateway.status == "RUNNING":
            gateway.status = gateway.ends_as
        answer = json.dumps({"response": gateway.result[:10_000]})
        self.wfile.write(
            f"event: thread.message.completed\ndata: {answer}\n\nevent: done\ndata: [DONE]\n\n".encode()
        )

    def _begin(self, status, kind):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def _json(self, value, status=200):
        self._begin(status, "application/json")
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass
