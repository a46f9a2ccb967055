"""A schedule, and the queries on the table of them."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from roost.protocol.errors import NotFound
from roost.store.store import Store

IfMissed = Literal["once", "skip"]


class Schedule(Struct, frozen=True, kw_only=True):
    """Exactly one of `cron`, `every` and `at` is set. An empty text is a value that is not set."""

    id: str
    prompt: str
    cron: str = ""
    every: str = ""
    at: str = ""
    tz: str = ""
    agent: str = ""
    cwd: str = ""
    check: str = ""
    staged: bool = False
    budget_usd: float | None = None
    notify: str = ""
    if_missed: IfMissed = "once"
    grace: str = "1h"
    enabled: bool = True
    created_at: str
    armed_at: float = 0  # when its times were last set; an interval counts from here
    settled_until: float = 0  # every due time up to this one has been run or recorded


_FIELDS = Schedule.__struct_fields__
_COLUMNS = ", ".join(f'"{name}"' for name in _FIELDS)


class ScheduleTable:
    def __init__(self, store: Store) -> None:
        self._database = store.database

    def all(self) -> Sequence[Schedule]:
        return self._select("1 ORDER BY rowid")

    def count(self) -> int:
        return int(self._database.query("SELECT count(*) FROM schedules")[0][0])

    def get(self, schedule_id: str) -> Schedule | None:
        return next(iter(self._select("id = ?", schedule_id)), None)

    def require(self, schedule_id: str) -> Schedule:
        if found := self.get(schedule_id):
            return found
        raise NotFound(f"There is no schedule {schedule_id!r}. `roost schedule list` shows them.")

    def add(self, schedule: Schedule) -> None:
        marks = ", ".join("?" * len(_FIELDS))
        self._database.query(f"INSERT INTO schedules ({_COLUMNS}) VALUES ({marks})", *astuple(schedule))

    def update(self, schedule_id: str, **columns: Any) -> None:
        names = ", ".join(f'"{name}" = ?' for name in columns)
        self._database.query(f"UPDATE schedules SET {names} WHERE id = ?", *columns.values(), schedule_id)

    def remove(self, schedule_id: str) -> None:
        self._database.query("DELETE FROM schedules WHERE id = ?", schedule_id)

    def _select(self, where: str, *values: Any) -> Sequence[Schedule]:
        rows = self._database.query(f"SELECT {_COLUMNS} FROM schedules WHERE {where}", *values)
        records = [dict(zip(_FIELDS, row, strict=True)) for row in rows]
        return msgspec.convert(records, list[Schedule], strict=False)
