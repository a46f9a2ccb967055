import asyncio
import json
import os
import re
import sys
from pathlib import Path

import psutil
import pytest

from roost.features.extending.mcp import plugin as plugin_module
from roost.features.extending.mcp import server as server_module
from roost.features.extending.mcp.plugin import Servers
from roost.protocol.errors import UsageError
from tests.support.endpoint import call, say
from tests.support.user import until

RAW = str(Path(__file__).with_name("raw_server.py"))


def raw(**how):
    return {"command": sys.executable, "args": ["-S", RAW, json.dumps(how)]}


@pytest.fixture
def using(open_session):
    return lambda spec, **others: open_session(settings={"mcp_servers": {"s": spec, **others}})


async def tool_names(session):
    await session.command("/mcp reconnect s")
    return [o.name for o in session.ctx.tools if o.name.startswith("mcp__") and "resource" not in o.name]


async def eventually(condition):
    await asyncio.to_thread(until, condition)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_odd_names_get_distinct_aliases_and_are_called_by_the_original(using):
    originals = ["a.b", "a_b", "x" * 70]
    session = await using(raw(tools=originals))
    names = await tool_names(session)
    assert len(set(names)) == 3
    for name, original in zip(names, originals, strict=True):
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)
        assert (await session.call(name)).text == original + " {}"


async def test_a_union_at_the_root_is_widened_and_a_malformed_schema_costs_one_tool(using):
    union = {"anyOf": [{"properties": {key: {"type": "string"}}, "required": [key]} for key in "ab"]}
    extra = [{"name": "either", "inputSchema": union}, {"name": "bad", "inputSchema": {"anyOf": [3]}}]
    session = await using(raw(raw_tools=extra))
    assert await tool_names(session) == ["mcp__s__echo", "mcp__s__either"]
    schema = session.ctx.tools.find("mcp__s__either").spec.parameters
    assert schema == {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}}
    assert "mcp__s__bad is left out" in str(session.data("notice"))


async def test_no_odd_tool_or_prompt_costs_the_server(using):
    usable = {
        "php": {"inputSchema": {"type": "object", "properties": []}},
        "go": {"inputSchema": {"type": "object", "properties": {"any": True}, "required": None}},
        "bare": {"description": None, "annotations": [], "outputSchema": {"type": "array"}},
    }
    malformed = [{"name": "text", "inputSchema": "{}"}, {"inputSchema": {}}, None]
    odd = [*({"name": name, **rest} for name, rest in usable.items()), *malformed]
    session = await using(raw(raw_tools=odd, prompts=[{"name": None}]))
    assert await tool_names(session) == [f"mcp__s__{name}" for name in ("echo", *usable)]
    assert (await session.call("mcp__s__go", any=1)).text == 'go {"any": 1}'
    assert "mcp__s__text is left out" in str(session.data("notice"))


async def test_an_odd_result_never_passes_for_a_call_that_did_nothing(using):
    order = {"name": "order", "inputSchema": {}, "outputSchema": {"type": "object", "required": ["id"]}}
    session = await using(raw(tools=["garble"], raw_tools=[order]))
    result = await session.call("mcp__s__order")
    assert (result.text, result.error) == ("order {}", None)
    assert "may have taken effect" in (await session.call("mcp__s__garble")).text


async def test_the_home_folder_and_cwd_are_honoured(using, user):
    home = Path(user.env["HOME"])
    (home / "notes").mkdir(parents=True)
    (home / "python").symlink_to(sys.executable)
    args = [*raw(tools=["where"])["args"], "~/a", "~b"]
    spec = {"command": "~/python", "args": args, "cwd": "~/notes"}
    session = await using(spec, lost=raw() | {"cwd": "absent"})
    assert json.loads((await session.call("mcp__s__where")).text) == [f"{home}/notes", f"{home}/a", "~b"]
    assert f"there is no folder '{user.work}/absent'" in (await session.command("/mcp")).text


@pytest.mark.parametrize("paging", ["pages", "stuck"])
async def test_every_page_is_read_once(using, paging):
    assert await tool_names(await using(raw(tools=["a", "b"], paging=paging))) == ["mcp__s__a", "mcp__s__b"]


async def test_noise_is_skipped_and_a_call_works_with_an_empty_cache(using):
    session = await using(raw(noisy=True))
    assert (await session.call("mcp__s__echo", n=1)).text == 'echo {"n": 1}'
    assert session.ctx.session.journal.state["untrusted"] == "MCP server s"


async def test_a_slow_server_blocks_nothing_is_named_and_joins_later(using, user, endpoint, monkeypatch):
    monkeypatch.setattr(server_module, "SLOW_SECONDS", 0.05)
    session = await using(raw(wait_for="go"), quick=raw())
    assert not (await session.call("mcp__quick__echo")).error
    if "MCP server s is slow" not in str(session.data("notice")):  # that call may have passed it on already
        await eventually(lambda: session.ctx.session.plugins.get(Servers).servers["s"].news)
    endpoint.play(say("hello"))
    assert (await session.send()).text == "hello"
    assert "MCP server s is slow" in str(session.data("notice"))
    assert "s: connecting" in (await session.command("/mcp")).text
    user.write("go")
    assert not (await session.call("mcp__s__echo")).error


async def test_a_death_is_explained_the_call_is_not_resent_and_the_next_reconnects(using, user):
    session = await using(raw(tools=["die", "echo"]))
    result = await session.call("mcp__s__die")
    assert result.error
    assert "out of cheese" in result.text
    assert not (await session.call("mcp__s__echo")).error
    assert (user.work / "received.log").read_text().count('"die"') == 1


async def test_a_call_times_out_and_the_server_is_told(using, user):
    session = await using(raw(tools=["hang", "echo"]) | {"timeout": 1})
    assert "did not answer in 1 s" in (await session.call("mcp__s__hang")).text
    assert not (await session.call("mcp__s__echo")).error
    assert "notifications/cancelled" in (user.work / "received.log").read_text()


async def test_results_resources_and_prompts(using):
    session = await using(raw(tools=["rich", "refuse", "env"]) | {"env": {"GIVEN": "yes"}})
    rich = await session.call("mcp__s__rich")
    assert '{"answer":42}' in rich.text
    assert [image.media_type for image in rich.images] == ["image/png"]
    assert (await session.call("mcp__s__refuse")).error
    environ = json.loads((await session.call("mcp__s__env")).text)
    assert environ["GIVEN"] == "yes"
    assert "ROOST_API_KEY" not in environ
    assert "note://one" in (await session.call("mcp__s__list_resources")).text
    assert (await session.call("mcp__s__read_resource", uri="note://one")).text == "the note"
    assert (await session.command("/mcp__s__greet the world")).prompt == "Greet the world"
    with pytest.raises(UsageError, match="who"):
        await session.command("/mcp__s__greet")


async def test_a_changed_list_is_taken_in(using):
    session = await using(raw(tools=["grow"]))
    await session.call("mcp__s__grow")
    server = session.ctx.session.plugins.get(Servers).servers["s"]
    await eventually(lambda: len(server.catalog.tools) == 2)
    assert not (await session.call("mcp__s__grown")).error


@pytest.fixture
async def listed_before(open_session, user, monkeypatch):
    """Opens a session, past its head start, whose server has gained a tool since its list was cached."""
    monkeypatch.setattr(plugin_module, "HEAD_START_SECONDS", 0)
    user.configure(mcp_servers={"s": raw(tools=["echo", "newer"])})
    await (await open_session()).call("mcp__s__echo")
    (cache,) = (user.home / "cache/mcp").glob("*.json")
    catalog = json.loads(cache.read_text())
    cache.write_text(json.dumps(catalog | {"tools": catalog["tools"][:1]}))

    async def opened(**how):
        session = await open_session(**how)
        await asyncio.sleep(0.01)
        return session, session.ctx.session.plugins.get(Servers).servers["s"]

    return opened, cache


@pytest.mark.parametrize(("query", "found"), [("mcp__s__echo", "mcp__s__echo"), ("newer", "mcp__s__newer")])
async def test_a_task_starts_a_known_server_only_when_it_searches(listed_before, query, found):
    session, server = await listed_before[0]()
    assert (server.state, "mcp__s__echo" in session.ctx.tools) == ("idle", True)
    assert f"Ready to call:\n{found}" in (await session.call("tool_search", query=query)).text
    assert server.state != "idle"
    assert not (await session.call(found)).error


async def test_a_chat_a_task_without_search_and_an_old_list_start_it_at_once(listed_before):
    opened, cache = listed_before
    for how in ({"chatting": True}, {"settings": {"tools": {"deny": ["tool_search"]}}}):
        _, server = await opened(**how)
        assert server.state != "idle"
        await server.ready()
    os.utime(cache, (0, 0))
    _, server = await opened()
    assert server.state != "idle"
    await server.ready()
    assert (await opened())[1].state == "idle"


async def test_calls_ask_by_default(open_session):
    session = await open_session(mode="default", settings={"mcp_servers": {"s": raw()}})
    assert (await session.call("mcp__s__echo")).error == "permission"


async def test_disabling_a_server_in_the_settings_stops_it(open_session, user):
    user.configure(mcp_servers={"s": raw()})
    session = await open_session()
    await session.call("mcp__s__echo")
    user.configure(mcp_servers={"s": raw() | {"disabled": True}})
    assert (await session.command("/mcp")).text == "s: disabled"
    assert "mcp__s__echo" not in session.ctx.tools
    assert gone(int((user.work / "server.pid").read_text()))


def test_list_fills_the_cache_that_the_first_request_uses(user, endpoint):
    user.configure(
        mcp_servers={"s": raw() | {"context": "For echoes."}, "broken": {"command": "no-such-program"}}
    )
    states = [(row["name"], row["state"], row["tools"]) for row in user.json("mcp", "list")]
    assert states == [("s", "connected", 1), ("broken", "failed", None)]
    endpoint.play(say("ok"))
    assert "broken" in user.run("run", "go").stderr
    assert "mcp__s__echo" in endpoint.last.system
    assert "For echoes." in endpoint.last.system


def test_a_server_given_by_flags_dies_with_a_killed_roost(user, endpoint):
    endpoint.play(call("mcp__cli__echo"))
    flags = ["--mcp", sys.executable, "--mcp-arg", RAW, "--mcp-arg", '{"wait_for": "never"}']
    process = user.spawn("run", "--yes", *flags, "go")
    file = user.work / "server.pid"
    pid = int(until(lambda: file.exists() and file.read_text()))
    process.kill()
    process.communicate()
    assert until(lambda: gone(pid))
