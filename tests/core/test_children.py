import asyncio
import threading

import psutil
import pytest
from msgspec.structs import replace

from roost.core.children import MAX_RUNNING, run_child
from roost.protocol.errors import ToolError
from roost.protocol.operations import Cancel
from tests.support.endpoint import call, calls, fail, say


def start(session, prompt="task", **details):
    return run_child(session.ctx, prompt, role="A child.", kind="test", description="a test", **details)


async def test_a_child_starts_clean_shares_the_tally_and_leaves_no_history(session, endpoint):
    endpoint.play(call("agent", prompt="child-task"), say("report"), say("done"))
    outcome = await session.send("parent-words")
    assert "child-task" in endpoint.requests[1].text
    assert "parent-words" not in endpoint.requests[1].text
    assert (endpoint.last.results, outcome.steps) == (["report"], 3)
    own = [event.type for event in session.events if event.parent_agent_id == "main"]
    assert (own[0], own[-1]) == ("subagent.started", "subagent.completed")
    assert not [type for type in own if type.startswith("turn.")]
    assert list(session.ctx.session.journal.histories) == ["main"]


@pytest.mark.parametrize("tool", ["bash", "Write", "agent", "enter_plan_mode"])
async def test_a_tool_outside_the_list_does_not_run(open_session, endpoint, tool):
    session = await open_session(settings={"tools": {"deny": ["bash"]}})
    endpoint.play(call(tool), say("report"))
    await start(session, admits=lambda name: name != "write_file")
    assert "There is no tool" in endpoint.last.results[0]


async def test_a_child_cannot_start_another(session):
    child = replace(session.ctx, agent_id="sub", parent_agent_id="main")
    with pytest.raises(ToolError, match="cannot start another"):
        await run_child(child, "task", role="", kind="test", description="")


async def test_only_so_many_run_at_once(session, endpoint):
    full = threading.Event()

    def once_every_slot_is_taken(_):
        if len(endpoint.requests) >= MAX_RUNNING:
            full.set()
        full.wait(60)
        return say("ok")

    endpoint.play(once_every_slot_is_taken)
    await asyncio.gather(*(start(session) for _ in range(MAX_RUNNING + 3)))
    running = peak = 0
    for event in session.events:
        running += {"subagent.started": 1, "subagent.completed": -1}.get(event.type, 0)
        peak = max(peak, running)
    assert (peak, running) == (MAX_RUNNING, 0)


async def test_one_failure_is_a_failed_call_and_spares_its_neighbour(session, endpoint):
    def child(request):
        return fail(400, "no such luck") if "doomed" in request.text else say("fine")

    endpoint.play(calls(("agent", {"prompt": "doomed"}), ("agent", {"prompt": "b"})), child, child, say("ok"))
    assert (await session.send()).finish_reason == "stop"
    assert "no such luck" in endpoint.last.results[0]
    assert endpoint.last.results[1] == "fine"


async def test_the_step_limit_ends_the_whole_turn(open_session, endpoint):
    session = await open_session(settings={"agent": {"max_steps": 2}})
    endpoint.play(call("agent", prompt="a"), call("list_files"))
    assert (await session.send()).finish_reason == "max_steps"
    assert len(endpoint.requests) == 2


async def test_a_cancel_ends_every_child_and_the_session_goes_on(session, endpoint):
    endpoint.play(calls(*[("agent", {"prompt": "a"})] * 2), call("bash", command="sleep 60"))
    turn = asyncio.create_task(session.send())
    async with asyncio.timeout(30):
        while len(session.data("tool.started")) < 4:
            await asyncio.sleep(0.01)
    session.conversation.submit(Cancel())
    assert (await turn).finish_reason == "cancelled"
    assert len(session.data("subagent.failed")) == 2
    endpoint.play(say("again"))
    assert (await session.send()).text == "again"


async def test_its_processes_end_with_it(session, endpoint):
    endpoint.play(
        call("bash", command="echo $$ > new; mv new pid; exec sleep 60", background=True),
        call("bash", command="until test -f pid; do sleep 0.01; done"),
        say("report"),
    )
    await start(session)
    pid = int((session.root / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
