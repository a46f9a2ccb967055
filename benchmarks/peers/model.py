"""A scripted OpenAI-compatible server. It asks for one call a request, and notes when each request came."""

import contextlib
import itertools
import json
import time
import uuid
from dataclasses import dataclass, field

from benchmarks import server

now = time.perf_counter


@dataclass
class Exchange:
    body: bytes
    received: float
    replied: float = 0.0


@dataclass
class Script:
    """What the server answers during one run, and what it saw."""

    calls: list[dict]
    thinking: float = 0  # seconds before the first reply
    seen: list[Exchange] = field(default_factory=list)

    def gaps(self):
        """For each call, the milliseconds from the reply that asked for it to the next request."""
        return [(after.received - before.replied) * 1e3 for before, after in itertools.pairwise(self.seen)]

    def results(self):
        """For each call, what the harness told the model."""
        return [_last_result(json.loads(exchange.body)) for exchange in self.seen[1:]]


def _last_result(request):
    for item in reversed(request.get("messages") or request["input"]):
        if item.get("role") == "tool" or item.get("type", "").endswith("_output"):
            result = item.get("content") or item.get("output") or item
            return result if isinstance(result, str) else json.dumps(result)
    return ""


def _events(events):
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )


def _function(call):
    return {"name": call["name"], "arguments": json.dumps(call["args"])}


def _chat_reply(call, stream):
    uid = uuid.uuid4().hex[:9]
    message = {"role": "assistant", "content": None if call else "done"}
    if call:
        message["tool_calls"] = [{"index": 0, "id": uid, "type": "function", "function": _function(call)}]
    end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    base = {"id": uid, "created": 1, "model": "bench", "object": "chat.completion"}
    if not stream:
        return json.dumps(base | {"choices": [end | {"message": message}], "usage": usage})
    base["object"] = "chat.completion.chunk"
    first = base | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]}
    last = base | {"choices": [end | {"delta": {}}], "usage": usage}
    return _events([first, last]) + "data: [DONE]\n\n"


def _responses_reply(call):
    uid = uuid.uuid4().hex[:9]
    text = [{"type": "output_text", "text": "done", "annotations": []}]
    item = {"type": "message", "id": f"msg_{uid}", "role": "assistant", "content": text}
    if call:
        item = {"type": "function_call", "id": f"fc_{uid}", "call_id": uid, **_function(call)}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    done = {"id": uid, "status": "completed", "output": [item], "usage": usage}
    return _events(
        [
            {"type": "response.created", "response": {"id": uid}},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": done},
        ]
    )


class _Handler(server.Handler):
    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # harnesses drop their connections when they exit
            super().handle()

    def send(self, text, status="200 OK"):
        kind = "application/json" if text.startswith("{") else "text/event-stream"
        head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len(text)}"
        self.wfile.write(f"{head}\r\n\r\n{text}".encode())  # the text is ASCII

    def do_GET(self):  # noqa: N802
        if self.path.split("?")[0] != "/v1/models":
            return self.send("{}", "404 Not Found")
        return self.send(json.dumps({"object": "list", "data": [{"id": "bench", "object": "model"}]}))

    def answer(self, body):
        exchange, script = Exchange(body, now()), self.server.script
        if self.path not in ("/v1/chat/completions", "/v1/responses"):
            return self.send("{}", "404 Not Found")
        request, call = json.loads(body), None
        if request.get("tools"):  # one without is on the side, for a title or the like
            step = len(script.seen)
            script.seen.append(exchange)
            call = script.calls[step] if step < len(script.calls) else None
            if step == 0:
                time.sleep(script.thinking)
        chat = self.path == "/v1/chat/completions"
        text = _chat_reply(call, request.get("stream")) if chat else _responses_reply(call)
        exchange.replied = now()  # before the write, after which the harness may take the processor
        return self.send(text)


def serving():
    """A context that yields the server. Set its `script` before each run."""
    return server.serving(_Handler)
