import pytest

from roost.core.tool import Action, tool_from
from roost.core.toolbox import Offer
from tests.support.endpoint import call, say


class Forecast(Action, frozen=True):
    city: str

    def effects(self, ctx):
        return []

    async def run(self, ctx):
        return f"Rain in {self.city}"


@pytest.fixture(autouse=True)
def forecast(session):
    session.ctx.tools.add(Offer("forecast", "Tomorrow's weather", lambda: tool_from("forecast", Forecast)))


@pytest.mark.parametrize("query", ["forecast", "select:forecast", "Weather"])
async def test_a_found_tool_is_added_last_and_stays(session, endpoint, query):
    endpoint.play(call("tool_search", query=query), say("done"))
    await session.send()
    await session.send()
    first = endpoint.requests[0]
    assert "forecast" in first.system
    assert endpoint.last.tools == [*first.tools, "forecast"]


async def test_a_miss_lists_what_there_is(session):
    assert "forecast" in (await session.call("tool_search", query="zzz")).text


async def test_a_tool_works_without_the_search_and_a_wrong_call_gets_the_schema(session):
    assert (await session.call("forecast", city="Oslo")).text == "Rain in Oslo"
    assert '"city":{"type":"string"}' in (await session.call("forecast", town="Oslo")).text
