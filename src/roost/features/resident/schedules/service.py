"""The daemon's task: starts each schedule when it is due, and records the times that it could not."""

import asyncio
import time
from contextlib import suppress
from itertools import islice

from roost.core.host import Host
from roost.core.pacing import Paced
from roost.features.resident.schedules.jobs import job_for, open_run, starting
from roost.features.resident.schedules.table import Schedule, ScheduleTable
from roost.features.resident.schedules.timing import last_within, seconds, times_after, times_within, written
from roost.protocol.errors import SessionBusy, StorageError, describe
from roost.protocol.events import Event, timestamp
from roost.settings.agents import notify_of
from roost.store.runs import RunFinished, RunRequest, RunStarted, RunStatus

LONGEST_NAP = 60  # the event loop's clock stops in sleep and ignores a jump, so the real one is read again
ON_TIME = 2 * LONGEST_NAP
MAX_MISSES = 20  # receipts for one gap
_REST_EACH = 0.002
_ASLEEP = "the machine was asleep or the daemon was not running"


async def run(host: Host) -> None:
    scheduler, woken = Scheduler(host), asyncio.Event()
    wake = Paced(woken.set, _REST_EACH)

    def on_event(event: Event) -> None:
        if (ended := event.get(RunFinished)) and ended.id in scheduler.ending:
            scheduler.ending.remove(ended.id)
            wake()
        elif (begun := event.get(RunStarted)) and begun.trigger == "schedule":
            wake()  # one that was started by hand has yet to learn when its questions expire

    host.wakers.append(wake)
    host.listeners.append(on_event)
    try:
        while True:
            woken.clear()
            nap = scheduler.tick(time.time())
            wake.items = scheduler.enabled
            with suppress(TimeoutError):
                async with asyncio.timeout(nap):  # `wait_for` loses a cancellation that comes with a wake-up
                    await woken.wait()
    finally:
        wake.close()
        host.wakers.remove(wake)
        host.listeners.remove(on_event)


class Scheduler:
    def __init__(self, host: Host) -> None:
        self._host, self._store = host, host.store
        self._schedules = ScheduleTable(self._store)
        self.enabled = 0  # how many, at the last look
        self.ending: set[str] = set()  # parked runs that were told to stop, and whose successors wait

    def tick(self, now: float) -> float | None:
        """Deal with all that is due. Returns the seconds until the next look; None if nothing is to come."""
        naps: list[float] = []
        try:
            schedules = [schedule for schedule in self._schedules.all() if schedule.enabled]
            self.enabled = len(schedules)
            unfinished = self._store.runs.latest(-1, unfinished=True, trigger="schedule")
            for source in {run.source for run in unfinished} - {schedule.id for schedule in schedules}:
                self._store.runs.expire_at("schedule", source, None)  # switched off, or deleted
        except StorageError:
            return LONGEST_NAP
        for schedule in schedules:
            try:
                if (nap := self._look_at(schedule, now)) is not None:
                    naps.append(min(nap, LONGEST_NAP))
            except SessionBusy:
                naps.append(1)
            except StorageError:  # the time stays due
                naps.append(LONGEST_NAP)
            except Exception as error:
                with suppress(StorageError), self._store.database.transaction():
                    self._schedules.update(schedule.id, enabled=False)
                    self._record(schedule, "failed", f"The schedule was disabled: {describe(error)}")
        return min(naps, default=None)

    def _look_at(self, schedule: Schedule, now: float) -> float | None:
        if schedule.settled_until > now:  # the clock was set back; the keys keep a time from running twice
            self._schedules.update(schedule.id, settled_until=now)
        elif (due := last_within(schedule, schedule.settled_until, now)) is not None:
            with starting(self._store, schedule):
                if self._schedules.get(schedule.id) != schedule:  # another process was quicker
                    return 0
                if not self._handle_due(schedule, due, now):
                    return LONGEST_NAP
        coming = next(times_after(schedule, now), None)
        self._store.runs.expire_at("schedule", schedule.id, coming)
        return None if coming is None else coming - now

    def _handle_due(self, schedule: Schedule, due: float, now: float) -> bool:
        """Start the latest due time if it may run, and record the others. False if that has to wait."""
        key, failure, missed = _key(schedule, due), None, None
        if not self._store.runs.with_key(key):
            earlier = open_run(self._store, schedule)
            if earlier and earlier.status == "waiting" and earlier.id not in self.ending:
                self.ending.add(earlier.id)
                self._store.runs.update(earlier.id, expires_at=timestamp())
                self._host.stop(earlier.id, "blocked", "Nobody answered before the next run was due.")
                earlier = open_run(self._store, schedule)
            if earlier and earlier.id in self.ending:
                return False
            if earlier:
                missed = f"{earlier.id} was still running"
            elif now - due > max(ON_TIME, seconds(schedule.grace) if schedule.if_missed == "once" else 0):
                missed = _ASLEEP
            else:
                failure = self._submit(schedule, key)
        with self._store.database.transaction():
            self._record_gap(schedule, due)
            if missed:
                self._record(schedule, "missed", f"Due {written(due, schedule.tz)}, but {missed}.")
            if failure:
                self._record(schedule, "failed", failure)
            self._schedules.update(schedule.id, settled_until=now)
        return True

    def _submit(self, schedule: Schedule, key: str) -> str | None:
        """Why it could not start, such as a folder that is gone. The next time is tried afresh."""
        try:
            self._host.submit(job_for(self._store, schedule, key))
        except StorageError:
            raise
        except Exception as error:
            return describe(error)
        return None

    def _record_gap(self, schedule: Schedule, latest: float) -> None:
        passed = (due for due in times_within(schedule, schedule.settled_until, latest) if due < latest)
        unclaimed = (due for due in passed if not self._store.runs.with_key(_key(schedule, due)))
        gap = list(islice(unclaimed, MAX_MISSES + 1))
        for number, due in enumerate(gap[:MAX_MISSES], 1):
            why = f"Due {written(due, schedule.tz)}, but {_ASLEEP}."
            if number == MAX_MISSES < len(gap):
                why += f" So were all later times before {written(latest, schedule.tz)}."
            self._record(schedule, "missed", why)

    def _record(self, schedule: Schedule, status: RunStatus, why: str) -> None:
        job = RunRequest(
            prompt=schedule.prompt,
            trigger="schedule",
            source=schedule.id,
            agent=schedule.agent,
            notify=schedule.notify or notify_of(self._store.home, schedule.agent),
        )
        self._host.record(job, status, why)


def _key(schedule: Schedule, due: float) -> str:
    return f"schedule:{schedule.id}:{int(due)}"
