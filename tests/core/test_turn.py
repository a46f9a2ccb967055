import asyncio

from roost.core.tool import Action, tool_from
from roost.core.toolbox import LazyTool
from roost.core.turn import MAX_CONTINUATIONS
from roost.protocol.effects import Read, Write
from tests.support.endpoint import call, calls, say


async def test_adjacent_reads_overlap_and_a_write_runs_alone(session, endpoint):
    pair, order = asyncio.Barrier(2), []

    class Probe(Action, frozen=True):
        name: str

        def effects(self, ctx):
            return [(Write if self.name == "write" else Read)(ctx.workspace.root / self.name)]

        async def run(self, ctx):
            order.append(self.name)
            await (asyncio.sleep(0) if self.name == "write" else pair.wait())  # a lone read would never end
            order.append(self.name)
            return self.name

    session.ctx.tools.add(LazyTool("probe", "", lambda: tool_from("probe", Probe)))
    names = ["a", "b", "write", "c", "d"]
    endpoint.play(calls(*(("probe", {"name": name}) for name in names)), say("done"))
    await session.send()
    assert (set(order[:4]), order[4:6], set(order[6:])) == ({"a", "b"}, ["write"] * 2, {"c", "d"})
    assert endpoint.last.results == names


async def test_a_cut_reply_is_continued_and_joined(session, endpoint):
    endpoint.play(say("one ", finish="length"), say("two ", finish="length"), say("three"), say("next"))
    assert (await session.send()).text == "one two three"
    assert (await session.send()).text == "next"


async def test_a_reply_that_is_always_cut_ends_the_turn_and_keeps_its_text(session, endpoint):
    endpoint.play(say("x", finish="length"))
    outcome = await session.send()
    assert (outcome.finish_reason, outcome.text) == ("error", "x" * (MAX_CONTINUATIONS + 1))
    assert "--max-tokens" in outcome.error


async def test_the_step_limit_counts_requests_and_starts_afresh_each_turn(open_session, endpoint):
    session = await open_session(settings={"agent": {"max_steps": 2}})
    endpoint.play(call("list_files"))
    for sent in (2, 4):
        assert (await session.send()).finish_reason == "max_steps"
        assert len(endpoint.requests) == sent


async def test_each_request_extends_the_one_before(session, endpoint):
    endpoint.play(call("write_file", path="new.txt", content="x"), say("done"))
    await session.send()
    await session.send()
    first, second, third = (request.messages for request in endpoint.requests)
    assert second[: len(first)] == first
    assert third[: len(second)] == second


async def test_a_step_that_reads_a_file_makes_six_commits_and_no_query(user, session, endpoint):
    for name in "abc":
        user.write(name, name)
    statements, marks = [], []
    session.ctx.session.store.database._connection.set_trace_callback(statements.append)
    endpoint.play(
        *(lambda _, n=n: marks.append(len(statements)) or call("read_file", path=n) for n in "abc"), say("ok")
    )
    await session.send()
    assert [sql.split()[2] for sql in statements[marks[1] : marks[2]]] == ["spending", *["events"] * 5]
