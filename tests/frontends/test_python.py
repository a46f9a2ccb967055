import runpy
from pathlib import Path

import pytest

from roost import Agent, RoostError, ToolError, tool
from tests.support.endpoint import call, fail, say


@pytest.fixture(autouse=True)
def as_user(user, monkeypatch):
    monkeypatch.setattr("os.environ", user.env)
    monkeypatch.chdir(user.work)


def test_example(endpoint, capsys):
    endpoint.play(call("refund", order_id=7), say("Refunded."))
    runpy.run_path(str(Path(__file__).parents[2] / "examples/python/orders.py"))
    assert capsys.readouterr().out == "ran refund\nRefunded.\n"


@pytest.mark.parametrize("persist", [True, False])
async def test_runs_continue_after_a_stream_is_left(endpoint, persist):
    endpoint.play(say("first reply"), say("b"), say("c"))
    agent = Agent(persist=persist)
    await agent.run("one")
    async for event in agent.stream("two"):
        if event.type == "text.delta":
            break
    await agent.run("three")
    assert "first reply" in endpoint.last.text


async def test_calls_are_judged_validated_and_intercepted(endpoint, user):
    @tool(writes="{path}")
    def save(path: Path):
        path.touch()

    def double(n: int):
        return 2 * n

    def guard(host):
        host.after_call(lambda _, text: text + "!")

        @host.before_call
        def limit(use):
            if use.args["n"] == 9:
                raise ToolError("too big")

    endpoint.play(call("save", path="a"), *(call("double", n=n) for n in ("x", 9, 21)), say("ok"))
    async with Agent(tools=[save, double], plugins=[guard]) as agent:
        assert (await agent.run("go")).denied_calls == 2
    assert not (user.work / "a").exists()
    assert all(text in endpoint.last.text for text in ("of type integer", "too big", "42!"))


async def test_failures_raise(endpoint):
    endpoint.play(fail(400, "no such thing"))
    with pytest.raises(RoostError, match="no such thing"):
        await Agent().run("go")
    with pytest.raises(RoostError, match="ZeroDivisionError"):
        await Agent(plugins=[lambda _: 1 / 0]).run("go")
