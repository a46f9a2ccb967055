"""A loopback server that plays raw HTTP answers, and builders for each format's events."""

import asyncio
import json
from dataclasses import dataclass, field

from roost.core.model import Request
from roost.models.endpoint import Endpoint
from roost.models.wire import adapter_for
from roost.protocol.messages import UserMessage

APIS = ["openai-chat", "openai-responses", "anthropic"]
HI = UserMessage("hi")


@dataclass
class Answer:
    parts: list  # bytes to send, or an asyncio.Event to wait for
    status: int = 200
    headers: dict = field(default_factory=dict)
    drop: bool = False  # close the socket in mid-body


class Server:
    """The last answer repeats. An answer may be a function of the request's body."""

    def __init__(self):
        self.bodies, self.heads, self.connections = [], [], []
        self._script, self._models = [], []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *_):
        for model in self._models:
            await model.close()
        self._server.close()
        for task in self.connections:
            task.cancel()
        await asyncio.gather(*self.connections, return_exceptions=True)

    def play(self, *answers):
        self._script = list(answers)

    def model(self, api="openai-chat", **fields):
        defaults = {"provider": "custom", "name": "m", "base_url": self.url}
        self._models.append(adapter_for(Endpoint(api=api, **defaults | fields)))
        return self._models[-1]

    async def _serve(self, reader, writer):
        self.connections.append(asyncio.current_task())
        try:
            while await self._answer(reader, writer):
                pass
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _answer(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        size = int(head.partition("content-length: ")[2].partition("\r")[0] or 0)
        self.heads.append(head)
        self.bodies.append(json.loads(await reader.readexactly(size) or "null"))
        answer = self._script.pop(0) if len(self._script) > 1 else self._script[0]
        answer = answer(self.bodies[-1]) if callable(answer) else answer
        if answer is None:  # hang up
            return False
        headers = "".join(f"{name}: {value}\r\n" for name, value in answer.headers.items())
        writer.write(f"HTTP/1.1 {answer.status} X\r\nTransfer-Encoding: chunked\r\n{headers}\r\n".encode())
        for part in answer.parts:
            if isinstance(part, asyncio.Event):
                await part.wait()
            else:
                writer.write(b"%x\r\n%s\r\n" % (len(part), part))
                await writer.drain()
        if not answer.drop:
            writer.write(b"0\r\n\r\n")
        return not answer.drop


def sse(*events):
    return Answer([f"data: {e if isinstance(e, str) else json.dumps(e)}\n\n".encode() for e in events])


def whole(body, status=200, **headers):
    return Answer([json.dumps(body).encode()], status, {k.replace("_", "-"): v for k, v in headers.items()})


def refuse(status, message, **headers):
    return whole({"error": {"message": message}}, status, **headers)


def chunk(delta, finish=None):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def chat(*deltas, finish="stop"):
    return sse(*map(chunk, deltas), chunk({}, finish), "[DONE]")


def fragment(name, arguments, **extra):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **extra}]}


def say(text, api="openai-chat"):
    if api == "anthropic":
        delta = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}
        return sse(delta, {"type": "message_stop"})
    if api == "openai-responses":
        end = {"type": "response.completed", "response": {"output": []}}
        return sse({"type": "response.output_text.delta", "delta": text}, end)
    return sse(chunk({"content": text}), "[DONE]")


async def collect(model, *messages, **fields):
    return [item async for item in model.stream(Request("Be brief.", messages or (HI,), **fields))]


async def ask(model, *messages, **fields):
    return (await collect(model, *messages, **fields))[-1].message
