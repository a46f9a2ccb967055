"""How much of each request a provider can take from its cache: `python -m benchmarks.prefix`.

The installed command works through 200 steps on each wire format. The session loads built-in and MCP tools
and a skill, saves a fact, plans, leaves plan mode, and is resumed by a second process. A request is read in a
cache's order: tools, system prompt, messages. One that does not begin with all of the last is a break.
"""

import json
import sys
import tempfile
from itertools import pairwise, takewhile
from operator import eq
from pathlib import Path

from benchmarks.server import Handler, serving
from tests.support.user import User

STEPS = 200
MCP_SERVER = Path(__file__).parent / "peers/mcp_server.py"
# The last two declare a loaded tool in mid-conversation. The others have `tool_search` relay its calls.
MODELS = {
    "openai-chat": {"api": "openai-chat", "name": "m"},
    "openai-responses": {"api": "openai-responses", "name": "m"},
    "anthropic": {"api": "anthropic", "name": "m"},
    "openai-responses, GPT": {"api": "openai-responses", "provider": "openai", "name": "gpt-5.5"},
    "anthropic, Claude": {"api": "anthropic", "provider": "anthropic", "name": "claude-sonnet-5-5"},
}
# A change to one of these voids a cache too.
SETTINGS = ("model", "prompt_cache_key", "thinking", "reasoning", "reasoning_effort", "tool_choice")


def script(relays):
    """For each process, the lines that are typed. With each goes the calls that the model then makes."""
    numbers = iter(range(STEPS))

    def reads(count):
        return [("read_file", {"path": f"src/{next(numbers)}.txt"}) for _ in range(count)]

    def loaded(name, **arguments):
        relayed = "tool_search", {"name": name, "arguments": json.dumps(arguments)}
        return relayed if relays else (name, arguments)

    def load(name, **arguments):
        return [("tool_search", {"query": name}), loaded(name, **arguments)]

    ticket, edit = "mcp__desk__find_ticket", {"path": "new.txt", "old_string": "a", "new_string": "b"}
    first = {
        "Look around.": [*reads(20), *load("todo_write", todos=[{"content": "Look"}]), *reads(15)],
        "Find the ticket.": [*load(ticket, words="crash"), ("skill", {"name": "tidy"}), *reads(30)],
        "/plan Plan the change.": reads(30),
        "/mode bypassPermissions": None,
        "Make it.": [
            ("write_file", {"path": "new.txt", "content": "a"}),
            ("edit_file", edit),
            *load("memory_append", content="The tests are in src."),
            *reads(30),
        ],
    }
    second = {
        "Go on.": [loaded(ticket, words="again"), *reads(30)],
        "Finish.": [*load("session_search", query="ticket"), *reads(27)],
    }
    return first, second


def answer(api, number, call):
    """A reply with reasoning, which has to go back unchanged."""
    id, (name, arguments) = f"call_{number}", call or ("", {})
    function = {"name": name, "arguments": json.dumps(arguments)}
    if api == "anthropic":
        thought = {"type": "thinking", "thinking": "Next.", "signature": id}
        use = {"type": "tool_use", "id": id, "name": name, "input": arguments}
        return {"content": [thought, use if call else {"type": "text", "text": "Done."}]}
    if api == "openai-responses":
        thought = {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": id}
        said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        use = {"type": "function_call", "call_id": id, **function}
        return {"status": "completed", "output": [thought, use if call else said]}
    message = {"tool_calls": [{"id": id, "function": function}]} if call else {"content": "Done."}
    return {"choices": [{"message": message | {"reasoning_content": "Next."}, "finish_reason": "stop"}]}


class Model(Handler):
    def answer(self, body):
        server, body = self.server, json.loads(body)
        number = len(server.requests)
        settings = [self.headers["anthropic-beta"], *map(body.get, SETTINGS)]
        start = [settings, body["tools"], body.get("system") or body.get("instructions")]
        server.requests.append(json.dumps([*start, *(body.get("messages") or body["input"])])[:-1])
        self.reply(json.dumps(answer(server.api, number, server.calls[number])))


def requests_of(model, root, lines=32):
    """Each file that the model reads has `lines` lines of 64 bytes."""
    processes = script(relays="provider" not in model)
    turns = [calls for typed in processes for calls in typed.values() if calls]
    with serving(Model) as server:
        server.api, server.requests = model["api"], []
        server.calls = [call for calls in turns for call in (*calls, None)]
        user = User(root, server)
        user.forget_model()
        user.env["KEY"] = "scripted-key-0123456789"
        entry = model | {"base_url": server.url, "api_key_env": "KEY", "context_window": 2**20}
        desk = {"command": sys.executable, "args": [str(MCP_SERVER)]}
        user.configure(model="m", models={"m": entry}, mcp_servers={"desk": desk})
        user.write("AGENTS.md", "Keep changes small.")
        user.write("src/AGENTS.md", "These files are generated.")
        user.write(".roost/skills/tidy/SKILL.md", "---\ndescription: Tidy a file.\n---\nSort its lines.")
        for number in range(STEPS):
            user.write(f"src/{number}.txt", (f"file {number} ".ljust(63, ".") + "\n") * lines)
        for typed in processes:
            events = user.events("chat", "--yes", stdin="\n".join(typed))
            assert not [event["data"] for event in events if event["type"] == "tool.failed"]
    assert len(server.requests) == STEPS, len(server.requests)
    return server.requests


def repeated(requests):
    """The share of all bytes that repeat the start of the request before, and the steps that break it."""
    same, breaks = 0, []
    for step, (last, request) in enumerate(pairwise(requests), 2):
        if request.startswith(last):
            same += len(last)
        else:
            same += sum(takewhile(bool, map(eq, last, request)))
            breaks.append(step)
    return same / sum(map(len, requests)), breaks


if __name__ == "__main__":
    for label, model in MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            share, breaks = repeated(requests_of(model, Path(folder).resolve()))
        print(f"{label:24}{share:7.2%}  breaks: {len(breaks)} {breaks or ''}", flush=True)
