import asyncio

from roost.daemon import services
from tests.support.host import eventually


async def test_services_are_armed_on_entry_and_a_failing_one_backs_off(monkeypatch, caplog):
    monkeypatch.setattr(services, "FIRST_DELAY", 0.01)
    monkeypatch.setattr(services, "LONGEST_DELAY", 0.4)
    steps = []

    async def steady(host):
        steps.append("armed")
        try:
            await asyncio.Event().wait()
        finally:
            steps.append("closed")

    async def broken(host):
        raise ValueError("no good")

    async with services.running(None, {"broken": lambda: broken, "steady": lambda: steady}):
        assert steps == ["armed"]
        await eventually(lambda: len(caplog.records) >= 3)
    assert steps == ["armed", "closed"]
    assert [record.args for record in caplog.records[:3]] == [("broken", s) for s in (0.01, 0.02, 0.04)]
