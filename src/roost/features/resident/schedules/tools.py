import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from roost.core.context import Context
from roost.core.tool import Action
from roost.features.resident.schedules import editing
from roost.features.resident.schedules.checks import checked, warnings
from roost.features.resident.schedules.plugin import CHAT
from roost.features.resident.schedules.table import Schedule, ScheduleTable
from roost.features.resident.schedules.timing import reading
from roost.protocol.effects import Act, Effect, Persist
from roost.protocol.errors import RoostError, ToolError, UsageError
from roost.store.runs import RunRequest
from roost.store.store import Store


@contextmanager
def _store(ctx: Context) -> Iterator[Store]:
    """The home's own, since a session that is not saved has its store in memory."""
    try:
        with closing(Store(ctx.session.config.home)) as store:
            yield store
    except RoostError as error:
        raise ToolError("validation", str(error)) from None


def _chat_job(ctx: Context) -> RunRequest | None:
    session = ctx.session
    run = session.options.origin == CHAT and session.tally.run
    return session.store.runs.job(run) if run else None


def _in_sight(ctx: Context, schedules: Sequence[Schedule]) -> list[Schedule]:
    """A group sees only the schedules that report to it, since people who are not paired read along."""
    job = _chat_job(ctx)
    return [each for each in schedules if not (job and job.in_group) or each.notify == job.notify]


def _named(ctx: Context, store: Store, schedule_id: str) -> Schedule:
    schedule = ScheduleTable(store).require(schedule_id)
    if not _in_sight(ctx, [schedule]):
        raise UsageError("That schedule does not report to this group. The user can ask in a private chat.")
    return schedule


async def _card(ctx: Context, schedule: Schedule) -> str:
    """The prompt comes last, since a chat cuts a long card short."""
    try:
        coming, when = editing.next_times(schedule), reading(schedule)
    except RoostError:  # a broken one can be switched off or removed
        coming, when = [], editing.when(schedule)
    facts = {
        "When": when,
        "Next": coming[0][:16].replace("T", " ") if coming and schedule.enabled else "it will not run",
        "Agent": schedule.agent,
        "Folder": schedule.cwd,
        "Works on": "a copy, and leaves a proposal" if schedule.staged else "the folder itself",
        "Check": schedule.check,
        "Budget": "" if schedule.budget_usd is None else f"${schedule.budget_usd:g} a run",
        "Results go to": schedule.notify,
        "Warning": " ".join(await warnings(ctx.session.config, schedule)),
        "Prompt": schedule.prompt,
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items() if value)


async def _report(ctx: Context, store: Store, schedules: list[Schedule]) -> str:
    rows = await checked(ctx.session.config, store, schedules)
    lines = [msgspec.json.encode({k: v for k, v in row.items() if v not in ("", None, [])}) for row in rows]
    warning = "" if store.daemon_is_running else f"\nTell the user: {editing.NO_DAEMON}"
    return b"\n".join(lines).decode() + warning if rows else "There are no schedules."


class _Change(Action, frozen=True):
    def effects(self, ctx: Context) -> list[Effect]:
        if ctx.session.options.origin == CHAT:  # so that its card offers no "always"
            return [Persist("schedules"), Act("change what runs while you are away", always_ask=True)]
        return [Persist("schedules")]

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, "")}


class ScheduleCreate(_Change, frozen=True):
    """Have a prompt run later, unattended, in a new session. Give one of cron (five fields), every (such as
    30m) and at (an ISO time, once). tz is an IANA zone, by default the machine's. It runs in cwd, else its
    agent's folder, else this one. staged works on a copy and leaves a diff to accept: use it for jobs that
    edit files."""

    prompt: str
    cron: str = ""
    every: str = ""
    at: str = ""
    tz: str = ""
    agent: str = ""
    cwd: str = ""
    staged: bool = False
    budget_usd: float | None = None

    def heading(self) -> str:
        return "Create a schedule"

    def effects(self, ctx: Context) -> list[Effect]:
        """Its runs may read all of their folder, so no allow rule hands out another one."""
        config, folder = ctx.session.config, self._folder(ctx)
        if not folder.is_relative_to(config.original(config.cwd)):
            return [*super().effects(ctx), Act(f"have later runs work in {folder}", always_ask=True)]
        return super().effects(ctx)

    def _folder(self, ctx: Context) -> Path:
        """Never a staged session's copy, which will be gone."""
        config = ctx.session.config
        return config.original((config.cwd / os.path.expanduser(self.cwd)).resolve())

    def _fields(self, ctx: Context) -> dict[str, Any]:
        fields = self.given()
        if self.cwd or not self.agent:
            if not (folder := self._folder(ctx)).is_dir():  # the usual refusal would name its neighbours
                raise UsageError(f"There is no folder {folder}.")
            fields["cwd"] = str(folder)
        if job := _chat_job(ctx):  # it reports where it was asked for, and keeps that agent's limits
            fields |= {"notify": job.notify or "", "agent": self.agent or job.agent}
        return fields

    async def preview(self, ctx: Context) -> str:
        with _store(ctx):
            return await _card(ctx, editing.draft(ctx.session.config, self._fields(ctx)))

    async def run(self, ctx: Context) -> str:
        with _store(ctx) as store:
            return await _report(ctx, store, [editing.create(ctx.session.config, store, self._fields(ctx))])


class ScheduleList(Action, frozen=True):
    """List the schedules, with their ids and next times."""

    def effects(self, ctx: Context) -> list[Effect]:
        return []

    async def run(self, ctx: Context) -> str:
        with _store(ctx) as store:
            return await _report(ctx, store, _in_sight(ctx, ScheduleTable(store).all()))


class ScheduleUpdate(_Change, frozen=True):
    """Change the given fields of a schedule. One of cron, every and at replaces its times."""

    id: str
    prompt: str = ""
    cron: str = ""
    every: str = ""
    at: str = ""
    tz: str = ""
    staged: bool | None = None
    enabled: bool | None = None

    def heading(self) -> str:
        return "Change a schedule"

    def _changes(self) -> dict[str, Any]:
        return {name: value for name, value in self.given().items() if name != "id"}

    async def preview(self, ctx: Context) -> str:
        with _store(ctx) as store:
            old = _named(ctx, store, self.id)
            return await _card(ctx, editing.revised(ctx.session.config, old, self._changes()))

    async def run(self, ctx: Context) -> str:
        with _store(ctx) as store:
            _named(ctx, store, self.id)
            return await _report(
                ctx, store, [editing.update(ctx.session.config, store, self.id, self._changes())]
            )


class ScheduleRemove(_Change, frozen=True):
    """Remove a schedule."""

    id: str

    def heading(self) -> str:
        return "Remove a schedule"

    async def preview(self, ctx: Context) -> str:
        with _store(ctx) as store:
            return await _card(ctx, _named(ctx, store, self.id))

    async def run(self, ctx: Context) -> str:
        with _store(ctx) as store:
            editing.remove(store, _named(ctx, store, self.id).id)
        return f"Removed {self.id}."
