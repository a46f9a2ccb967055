import asyncio
import json
import sys
from contextlib import asynccontextmanager

import psutil
from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.support.user import until

SERVE = """
import os, pathlib
from roost.frontends.mcp_server import serve
from roost.settings.load import load_config
serve(load_config(pathlib.Path.cwd(), os.environ))
"""


@asynccontextmanager
async def connected(user):
    user.forget_model()
    server = StdioServerParameters(command=sys.executable, args=["-c", SERVE], env=user.env, cwd=user.work)
    async with stdio_client(server) as streams, ClientSession(*streams) as client:
        await client.initialize()
        yield client


async def test_calls_pass_the_gate_hooks_and_audit_without_a_model(user):
    user.write("a.txt", "hello")
    hook = user.write("hook.sh", "#!/bin/sh\necho not today >&2\nexit 2\n", 0o755)
    user.configure(
        tools={"deny": ["grep"]}, hooks={"PreToolUse": [{"matcher": "glob", "command": str(hook)}]}
    )
    async with connected(user) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        read = await client.call_tool("read_file", {"path": "a.txt"})
        write = await client.call_tool("write_file", {"path": "b.txt", "content": "x"})
        hooked = await client.call_tool("glob", {"pattern": "*"})
        absent = await client.call_tool("agent", {"prompt": "x"})
    assert {"read_file", "bash"} <= names
    assert not names & {"grep", "agent", "think", "tool_search"}
    assert "hello" in read.content[0].text
    assert write.is_error
    assert not (user.work / "b.txt").exists()
    assert "not today" in hooked.content[0].text
    assert "There is no tool" in absent.content[0].text
    audit = [json.loads(line) for line in (user.home / "logs/audit.jsonl").read_text().splitlines()]
    assert [line["outcome"] for line in audit] == ["ok", "refused", "refused", "failed"]
    assert user.json("sessions") == []


async def test_calls_overlap_and_a_cancelled_command_is_killed(user):
    user.configure(permissions={"mode": "bypassPermissions", "sandbox": "never"})
    pid = user.work / "pid"
    async with connected(user) as client:
        slow = asyncio.create_task(client.call_tool("bash", {"command": "echo $$ > pid; sleep 100"}))
        await asyncio.to_thread(until, lambda: pid.exists() and pid.read_text())
        assert "quick" in (await client.call_tool("bash", {"command": "echo quick"})).content[0].text
        slow.cancel()
        await asyncio.to_thread(until, lambda: not psutil.pid_exists(int(pid.read_text())), 5)
        assert not (await client.call_tool("list_files", {})).is_error
