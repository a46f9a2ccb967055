"""Copies a session's events to its trace and to the audit log."""

import asyncio
from contextlib import suppress

from roost.core.context import Context
from roost.core.plugin import Plugin
from roost.core.session import Session
from roost.features.safety.records.audit import Audit
from roost.features.safety.records.lines import LineFile
from roost.features.safety.records.scrubbing import Scrubber
from roost.protocol.errors import describe
from roost.protocol.events import Event, Outcome, TailDelta, TextDelta, ThinkingDelta, TurnStarted
from roost.store.log import encode


class Recorder(Plugin):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        home, options = session.config.home, session.options
        self._scrubber = Scrubber(session.config)
        self._audit = Audit(LineFile(home / "logs" / "audit.jsonl"), self._scrubber.json)
        traced = options.trace and options.persist
        self._trace = LineFile(home / "traces" / f"{session.id}.jsonl") if traced else None
        self._unwritten: list[Event] = []
        self._failures: dict[LineFile, str] = {}
        self._reported: set[LineFile] = set()

    def observe(self, event: Event) -> None:
        if event.is_a(TextDelta, ThinkingDelta, TailDelta):
            return
        try:
            self._audit.take(event)
        except OSError as error:
            self._failures.setdefault(self._audit.file, describe(error))
        self._unwritten.append(event)
        # A turn may bring the scrubber a new key, and after its end the session may be deleted.
        if event.is_a(TurnStarted, Outcome):
            self._write_trace()
        elif len(self._unwritten) == 1:  # while the model works, so that no request waits for it
            asyncio.get_running_loop().call_soon(self._write_trace)

    async def before_request(self, ctx: Context) -> None:
        self._report(ctx)

    async def turn_end(self, ctx: Context, outcome: Outcome) -> None:
        self._write_trace()
        self._report(ctx)

    async def session_end(self) -> None:
        self._write_trace()
        with suppress(OSError):
            self._audit.abandon()
        for file in filter(None, (self._audit.file, self._trace)):
            with suppress(OSError):
                file.close()

    def _write_trace(self) -> None:
        events, self._unwritten = self._unwritten, []
        lines = [encode(self._scrubber.scrub(event)) for event in events]
        if self._trace and lines:
            try:
                self._trace.append(b"\n".join(lines))
            except OSError as error:
                self._failures.setdefault(self._trace, describe(error))

    def _report(self, ctx: Context) -> None:
        """Not from `observe`, where the notice would overtake the event that is being shown."""
        for file in self._failures.keys() - self._reported:
            self._reported.add(file)
            ctx.notice(f"Cannot write {file.path} ({self._failures[file]}). The work goes on without it.")
