"""Questions to a person: an event with an id, settled by an operation."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from roost.protocol.events import ApprovalRequested, ApprovalResolved, Question
from roost.protocol.operations import Answer, Steer
from roost.store.mailbox import Mailbox, subject_of

if TYPE_CHECKING:
    from roost.core.context import Context


class Approvals:
    def __init__(self, mailbox: Mailbox, *, attended: bool) -> None:
        self.attended = attended  # whether anybody can answer
        self.suspended = False  # the process is leaving, and its next start takes the turn up again
        self._mailbox = mailbox
        self._one_at_a_time = asyncio.Lock()
        self._changed = asyncio.Event()
        self._used: set[str] = set()  # the requests whose answers this process has acted on

    async def ask(
        self, ctx: Context, question: Question, recheck: Callable[[], None] = lambda: None
    ) -> Answer:
        """An unknown choice, and a turn that ends first, both count as the last choice.

        `recheck` runs whenever something has changed, and withdraws the question by raising.
        """
        async with self._one_at_a_time:
            recheck()
            if earlier := self._answered_before_restart(ctx, question):
                return earlier
            request_id = self._mailbox.open_request(ctx.session.id, ctx.span_id or "", question)
            self._used.add(request_id)
            answer, given = Answer(request_id, question.choices[-1].id), None
            ctx.emit(ApprovalRequested(request_id=request_id, **asdict(question)))
            try:
                while (given := self._mailbox.latest_answer_to(request_id)) is None:
                    recheck()
                    await self._changed.wait()
                    self._changed.clear()
                if question.accepts(given.choice):
                    answer = given
            except asyncio.CancelledError:
                if not self.suspended and (given := self._mailbox.answer_to(request_id)) and given.note:
                    ctx.session.steering.append(Steer(given.note))  # it came in the same instant as the stop
                raise
            finally:
                if not self.suspended:
                    if given is None:  # listeners must not find it waiting
                        self._mailbox.close_request(request_id)
                    ctx.emit(ApprovalResolved(request_id, answer.choice, answer.note, given is None))
                    self._mailbox.close_request(request_id)  # an answer leaves only once the log has it
        return answer

    def _answered_before_restart(self, ctx: Context, question: Question) -> Answer | None:
        """An answer that a dead process logged, but whose call it did not finish. Each counts once."""
        for asked, given in ctx.history.answers_about(ctx.span_id):
            if given.request_id not in self._used and subject_of(asked) == subject_of(question):
                self._used.add(given.request_id)
                self._mailbox.close_request(given.request_id)
                return Answer(given.request_id, given.choice, given.note)
        return None

    def withdraw(self, ctx: Context) -> None:
        """Close what this call asked before a restart, and will not ask again."""
        for request_id in self._mailbox.close_requests_of(ctx.session.id, ctx.span_id or ""):
            ctx.emit(ApprovalResolved(request_id, "deny", withdrawn=True))

    def look_for_answers(self) -> None:
        self._changed.set()
