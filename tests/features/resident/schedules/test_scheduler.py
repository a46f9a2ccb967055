"""The scheduler on a real dispatcher. The clock is the argument of `tick`."""

import asyncio
from datetime import datetime
from itertools import islice

import pytest

from roost.features.resident.schedules import service
from roost.features.resident.schedules.table import Schedule, ScheduleTable
from roost.features.resident.schedules.timing import times_after, written
from tests.support.endpoint import call, say
from tests.support.host import eventually, open_host

HOUR, DAY = 3600, 86400
NINE = datetime.fromisoformat("2027-01-04T09:00Z").timestamp()


def daily(**fields):
    usual = {"id": "a", "prompt": "Report", "cron": "0 9 * * *", "tz": "UTC", "settled_until": NINE - HOUR}
    return Schedule(created_at="", **usual | fields)


@pytest.fixture
async def host(user, endpoint):
    endpoint.play(say("Done."))
    async with open_host(user) as opened:
        yield opened


async def tick(host, now):
    nap = service.Scheduler(host).tick(now)
    await eventually(lambda: not host.store.runs.latest(unfinished=True))
    return nap


def statuses(host, source="a"):
    return sorted(run.status for run in host.store.runs.latest(1000, source=source))


@pytest.mark.parametrize(
    ("fields", "start", "expected"),
    [
        ({}, "2026-10-24T00:00Z", ["10-24T09:00:00+02:00", "10-25T09:00:00+01:00"]),
        ({}, "2027-03-27T00:00Z", ["03-27T09:00:00+01:00", "03-28T09:00:00+02:00"]),
        ({"cron": "30 2 * * *"}, "2026-10-24T12:00Z", ["10-25T02:30:00+02:00", "10-26T02:30:00+01:00"]),
        ({"cron": "30 2 * * *"}, "2026-10-25T01:10Z", ["10-26T02:30:00+01:00", "10-27T02:30:00+01:00"]),
        ({"cron": "30 2 * * *"}, "2027-03-27T12:00Z", ["03-28T03:00:00+02:00", "03-29T02:30:00+02:00"]),
        ({"cron": "", "every": "2h"}, "2026-10-24T23:00Z", ["10-25T02:00:00+02:00", "10-25T03:00:00+01:00"]),
    ],
)
def test_times_across_a_clock_change(fields, start, expected):
    times = times_after(daily(tz="Europe/Berlin", **fields), datetime.fromisoformat(start).timestamp())
    assert [written(due, "Europe/Berlin")[5:] for due in islice(times, 2)] == expected


@pytest.mark.parametrize(
    ("policy", "late", "last"),
    [
        ("once", 1800, "unverified"),
        ("once", 11 * HOUR, "missed"),
        ("skip", 1800, "missed"),
        ("skip", 5, "unverified"),
    ],
)
async def test_three_days_asleep(host, endpoint, policy, late, last):
    ScheduleTable(host.store).add(daily(if_missed=policy))
    await tick(host, NINE + 3 * DAY + late)
    await tick(host, NINE + 3 * DAY + late + 1)
    assert statuses(host) == ["missed"] * 3 + [last]
    assert len(endpoint.requests) == (last != "missed")


async def test_a_long_gap_leaves_few_receipts(host):
    ScheduleTable(host.store).add(daily(cron="* * * * *"))
    await tick(host, NINE + 3650 * DAY)
    assert statuses(host) == ["missed"] * service.MAX_MISSES + ["unverified"]
    assert "all later times" in host.store.runs.latest(1)[0].error


async def test_a_time_runs_once_despite_two_schedulers_a_crash_and_a_clock_set_back(host, endpoint):
    ScheduleTable(host.store).add(daily())
    service.Scheduler(host).tick(NINE)
    service.Scheduler(host).tick(NINE)
    ScheduleTable(host.store).update("a", settled_until=NINE - HOUR)  # as if it died just after the claim
    for now in (NINE + 1, NINE - 600, NINE + 2):
        await tick(host, now)
    assert (statuses(host), len(endpoint.requests)) == (["unverified"], 1)


async def test_a_clock_that_was_years_ahead_stops_nothing(host):
    ScheduleTable(host.store).add(daily(settled_until=NINE + 3650 * DAY))
    assert await tick(host, NINE - 5) == 5
    assert await tick(host, NINE) == service.LONGEST_NAP
    assert statuses(host) == ["unverified"]


async def test_runs_do_not_overlap(host):
    ScheduleTable(host.store).add(daily())
    service.Scheduler(host).tick(NINE)
    await tick(host, NINE + DAY)
    assert statuses(host) == ["missed", "unverified"]


async def test_a_one_off_runs_once_with_its_fields_and_then_nothing_wakes(host, user):
    user.write(user.home / "agents/ops/AGENT.md", "Run things.")
    user.write(user.home / "agents/ops/config.yaml", "notify: telegram")
    ScheduleTable(host.store).add(daily(cron="", at="2027-01-04T09:00", agent="ops", cwd=str(user.work)))
    ScheduleTable(host.store).add(daily(id="b", check="true", notify="slack"))
    ScheduleTable(host.store).add(daily(id="c", budget_usd=0.5))
    ScheduleTable(host.store).add(daily(id="off", enabled=False))
    await tick(host, NINE)
    jobs = {run.source: host.store.runs.job(run.id) for run in host.store.runs.latest()}
    assert (jobs["a"].notify, jobs["a"].cwd, jobs["b"].notify) == ("telegram", str(user.work), "slack")
    assert jobs["c"].settings == {"budget": {"run_usd": 0.5}}
    assert (statuses(host, "b"), statuses(host, "off")) == (["verified"], [])
    ScheduleTable(host.store).remove("b")
    ScheduleTable(host.store).remove("c")
    assert await tick(host, NINE + DAY) is None
    assert statuses(host) == ["unverified"]


async def test_a_bad_schedule_stops_no_other(host, user):
    ScheduleTable(host.store).add(daily(id="zone", tz="Mars/Olympus"))
    ScheduleTable(host.store).add(daily(id="folder", cwd=str(user.work / "gone")))
    ScheduleTable(host.store).add(daily(id="agent", agent="gone"))
    ScheduleTable(host.store).add(daily())
    await tick(host, NINE)
    await tick(host, NINE + 1)
    assert [statuses(host, name) for name in ("zone", "folder", "agent", "a")] == [["failed"]] * 3 + [
        ["unverified"]
    ]
    assert [schedule.enabled for schedule in ScheduleTable(host.store).all()] == [False, True, True, True]


async def test_the_service_is_woken_and_a_parked_run_gives_way(host, user, endpoint, monkeypatch):
    class Clock:
        now = NINE

        def time(self):
            return self.now

    monkeypatch.setattr(service, "time", clock := Clock())
    endpoint.play(call("file_write", path="note.txt", content="x"), say("Done."))
    task = asyncio.create_task(service.run(host))
    await eventually(lambda: host.wakers)
    ScheduleTable(host.store).add(daily(cwd=str(user.work)))
    host.store.wake_daemon()
    await eventually(lambda: statuses(host) == ["waiting"])
    clock.now += DAY
    host.store.wake_daemon()
    await eventually(lambda: statuses(host) == ["blocked", "unverified"])
    second, first = host.store.runs.latest()
    assert first.finished_at <= second.created_at
    assert not (user.work / "note.txt").exists()
    task.cancel()
    await asyncio.wait([task])
    assert not host.wakers


async def test_a_run_is_told_its_time_zone(host, endpoint):
    ScheduleTable(host.store).add(daily(cron="0 18 * * *", tz="Asia/Tokyo"))
    await tick(host, NINE)
    assert "time zone Asia/Tokyo" in endpoint.last.text and "(UTC+0900)" in endpoint.last.text


async def test_a_burst_of_changes_takes_a_few_looks_and_the_last_is_seen(host, monkeypatch):
    table, sizes, look = ScheduleTable(host.store), [], service.Scheduler.tick
    monkeypatch.setattr(service.Scheduler, "tick", lambda *given: sizes.append(table.count()) or look(*given))
    running = asyncio.create_task(service.run(host))
    for number in range(150):
        table.add(daily(id=str(number), cron="", at="2999-01-01T09:00"))
        host.wake()
        for _ in range(3):
            await asyncio.sleep(0)
    await eventually(lambda: sizes[-1] == 150)
    running.cancel()
    await asyncio.wait([running])
    assert len(sizes) < 75


async def test_the_service_stops_although_it_was_just_woken(host):
    ScheduleTable(host.store).add(daily(cron="", at="2999-01-01T09:00"))
    running = asyncio.create_task(service.run(host))
    await asyncio.sleep(0.01)
    host.wake()
    await asyncio.sleep(0)
    host.wake()
    running.cancel()
    await asyncio.wait([running], timeout=5)
    assert running.cancelled()
