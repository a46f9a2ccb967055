"""Creating and changing schedules, for the command, the tools and the routes alike."""

import os
import time
from itertools import islice
from typing import Any

from msgspec.structs import asdict, replace

from roost.core.host import folder_for
from roost.core.readiness import near, notify_fault
from roost.features.resident.schedules.table import Schedule, ScheduleTable
from roost.features.resident.schedules.timing import (
    instant,
    machine_zone,
    reading,
    seconds,
    times_after,
    written,
    zone,
)
from roost.protocol.errors import RoostError, UsageError, about
from roost.protocol.events import timestamp
from roost.settings.agents import read_agent
from roost.settings.config import Config
from roost.store.store import Store

MAX_SCHEDULES = 500
MAX_TEXT = 100_000
KINDS = ("cron", "every", "at")
NO_DAEMON = "No daemon is running, so no schedule runs. Start one with: roost daemon start -d"


def draft(config: Config, fields: dict[str, Any]) -> Schedule:
    """A valid new schedule that is not stored."""
    blank = Schedule(id=os.urandom(4).hex(), prompt="", created_at=timestamp(), enabled=False)
    return revised(config, blank, {"enabled": True} | fields)


def revised(config: Config, old: Schedule, changes: dict[str, Any]) -> Schedule:
    if changes == {"enabled": False}:  # a broken one can be switched off too
        return replace(old, enabled=False)
    if any(changes.get(kind) for kind in KINDS):
        changes = dict.fromkeys(KINDS, "") | changes
    new = replace(old, **changes)
    with about("tz"):
        new = replace(new, tz=zone(new.tz).key if new.tz else machine_zone())
    _validate(config, new)
    with about("notify"):
        if new.notify and new.notify != old.notify and (fault := notify_fault(config, new.notify)):
            raise UsageError(fault)
    with about(next(kind for kind in KINDS if getattr(new, kind))):
        if new.at:
            new = replace(new, at=written(instant(new.at, new.tz), new.tz))
        if all(getattr(new, name) == getattr(old, name) for name in (*KINDS, "tz", "enabled")):
            return new
        now = time.time()
        if next(times_after(new, now), None) is None:
            raise UsageError(f"{new.at or new.cron!r} names no time in the future.")
    return replace(new, armed_at=now, settled_until=now)


def _validate(config: Config, schedule: Schedule) -> None:
    for name, value in asdict(schedule).items():
        if isinstance(value, str) and (len(value) > MAX_TEXT or "\0" in value or not _is_text(value)):
            with about(name):
                raise UsageError(f"`{name}` must be text of at most {MAX_TEXT:,} characters.")
    with about("prompt"):
        if not schedule.prompt.strip():
            raise UsageError("A schedule needs a prompt.")
    if sum(bool(getattr(schedule, kind)) for kind in KINDS) != 1:
        raise UsageError("A schedule needs exactly one of cron, every and at.")
    with about("budget_usd"):
        if schedule.budget_usd is not None and not 0 <= schedule.budget_usd < 1e9:
            raise UsageError("The budget must be an amount in USD, such as 0.50.")
    with about("grace"):
        seconds(schedule.grace)
    with about("agent"):
        if schedule.agent:
            read_agent(config.home, schedule.agent)
    with about("cwd"):
        try:
            folder_for(config, schedule.agent, schedule.cwd or None)
        except UsageError as error:
            raise UsageError(f"{error}{near(os.path.expanduser(schedule.cwd))}") from None


def _is_text(value: str) -> bool:
    """Bytes in an argument that are not UTF-8 arrive as surrogates, which cannot be stored."""
    return value.encode(errors="ignore").decode() == value


def create(config: Config, store: Store, fields: dict[str, Any]) -> Schedule:
    schedule = draft(config, fields)
    with store.database.durably(), store.database.transaction():
        if ScheduleTable(store).count() >= MAX_SCHEDULES:
            raise UsageError(f"There are {MAX_SCHEDULES} schedules already. Remove one first.")
        ScheduleTable(store).add(schedule)
    store.wake_daemon()
    return schedule


def update(config: Config, store: Store, schedule_id: str, changes: dict[str, Any]) -> Schedule:
    with store.database.durably(), store.database.transaction():
        schedule = revised(config, ScheduleTable(store).require(schedule_id), changes)
        ScheduleTable(store).update(schedule_id, **asdict(schedule))
    store.wake_daemon()
    return schedule


def remove(store: Store, schedule_id: str) -> None:
    with store.database.durably():
        ScheduleTable(store).remove(ScheduleTable(store).require(schedule_id).id)
    store.wake_daemon()


def when(schedule: Schedule) -> str:
    if schedule.cron:
        return f"{schedule.cron} {schedule.tz}".strip()
    return f"every {schedule.every}" if schedule.every else f"at {schedule.at}"


def _require_place(store: Store, schedule: Schedule) -> None:
    agents_own = read_agent(store.home, schedule.agent).keys.cwd if schedule.agent else None
    folder = schedule.cwd or agents_own
    if folder and not os.path.isdir(os.path.expanduser(folder)):
        raise UsageError(f"Its folder {folder} is gone.")


def next_times(schedule: Schedule) -> list[str]:
    return [written(due, schedule.tz) for due in islice(times_after(schedule, time.time()), 3)]


def shown(store: Store, schedule: Schedule) -> dict[str, Any]:
    """Its public fields, its next times or why it has none, and its last run."""
    fields = asdict(schedule)
    del fields["armed_at"], fields["settled_until"]
    try:
        _require_place(store, schedule)
        zoned = replace(schedule, tz=schedule.tz or machine_zone())  # an imported one has none yet
        coming = next_times(zoned)  # also if it is disabled, which finds a fault in its times
        times = coming if schedule.enabled else []
        fields |= {"reading": reading(zoned), "next_times": times, "sync_status": "ok", "problem": None}
    except RoostError as error:
        fields |= {
            "reading": when(schedule),
            "next_times": [],
            "sync_status": "failed",
            "problem": str(error),
        }
    runs = store.runs.latest(1, trigger="schedule", source=schedule.id)
    return fields | {"last_run": {"id": runs[0].id, "status": runs[0].status} if runs else None}
