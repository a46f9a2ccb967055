"""A staged session works in a copy of its folder, and each turn leaves its changes as a proposal."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from roost.core.context import Context
from roost.policy.paths import AGENT_NAMES
from roost.protocol.changes import Change
from roost.protocol.errors import UsageError
from roost.protocol.events import Outcome, TurnStarted, timestamp
from roost.protocol.feature_events import CheckFinished, FileChange, ProposalCreated
from roost.settings.config import Config
from roost.settings.copies import Copy
from roost.settings.load import load_config
from roost.store import staged
from roost.store.proposals import Proposal, Proposals, Verdict
from roost.store.sessions import storable
from roost.store.store import Store
from roost.workspace.copies import making

_NAMED = 10
# What an agent, git, a shell or an editor acts on without being asked to run anything.
_SELF_STARTING = (
    *AGENT_NAMES,
    *(".githooks", ".husky", ".pre-commit-config.yaml", "lefthook.yml", ".gitmodules"),
    *(".envrc", ".vscode", ".devcontainer"),
)
_RUNS_UNASKED = re.compile(rf"(^|/)({'|'.join(map(re.escape, _SELF_STARTING))})(/|$)", re.IGNORECASE)


class Draft(Struct, frozen=True):
    proposal: Proposal
    changes: Sequence[Change]


@asynccontextmanager
async def in_a_copy(config: Config, store: Store, session_id: str) -> AsyncIterator[Config]:
    """The session goes on in the copy that it has, until the work there has been accepted or rejected."""
    if store.database.path is None:
        raise UsageError("A staged run stores its proposal, so it cannot go with --no-persist.")
    with staged.using(store, session_id):
        copy = staged.copy_at_work(store, session_id)
        if copy is None:
            waiting = staged.waiting_proposal(store, session_id)
            changes = Proposals(store.database).changes(waiting.id) if waiting else []
            copy = await asyncio.to_thread(making.make, config, session_id, changes)
            staged.mark_spent(copy)  # until a turn has been taken in it
        try:
            cwd = copy.inside(config.cwd)
            if not cwd.is_relative_to(copy.root):
                raise UsageError(f"This session has staged work in a copy of {copy.origin}. Resume it there.")
            yield load_config(cwd, config.environ, config.overrides, config.agent_name, config.own)
        finally:
            if not staged.copy_at_work(store, session_id):
                await asyncio.to_thread(making.remove, copy.folder)


async def draft(ctx: Context, outcome: Outcome) -> Draft:
    """Of the turn that has just ended, however it ended."""
    session, copy = ctx.session, _copy_of(ctx)
    staged.mark_spent(copy, spent=False)
    changes = await asyncio.to_thread(making.changes_in, copy, session.config.environ)
    prompt, finished, edited = "", None, set(outcome.check.edited if outcome.check else ())
    cwd, changed = session.config.cwd, {Path(copy.root, storable(change.path)) for change in changes}
    for event in session.store.log.of_type(session.id, TurnStarted.TYPE, CheckFinished.TYPE, Outcome.TYPE):
        if started := event.get(TurnStarted):
            prompt, finished = started.text, None
        finished = event.get(CheckFinished) or finished
        if (ended := event.get(Outcome)) and ended.check:  # an earlier turn's edit is still in the diff
            edited.update(name for name in ended.check.edited if cwd / name in changed)
    run = session.store.runs.get(session.tally.run) if session.tally.run else None
    warnings = []
    if outcome.finish_reason != "stop" and not (outcome.finish_reason == "check_failed" and finished):
        warnings.append(f"The run did not finish. {outcome.error or 'It was stopped.'}")
    if outcome.denied_calls:
        warnings.append(f"{outcome.denied_calls} of its calls were refused.")
    notable = {
        "It changed what its check runs": sorted(edited),
        "It changed settings or hooks that can run commands on your machine": [
            change.path for change in changes if change.new and _RUNS_UNASKED.search(change.path)
        ],
        "Written in the copy but not proposed, since git ignores them": await asyncio.to_thread(
            making.left_out, copy, changes
        ),
    }
    warnings += [f"{what}: {_some(names)}" for what, names in notable.items() if names]
    proposal = Proposal(
        id=os.urandom(4).hex(),
        root=copy.origin,
        prompt=prompt,
        summary=outcome.text,
        created_at=timestamp(),
        files=tuple(FileChange(storable(change.path), change.kind) for change in changes),
        check=outcome.check.command if outcome.check else "",
        verdict=_verdict(outcome, finished, edited=bool(edited)),
        check_output=finished.output if finished else "",
        cost_usd=outcome.cost_usd,
        warnings=tuple(warnings),
        trigger=session.options.origin,
        source=run.source if run else "",
        agent=session.config.agent_name,
        session_id=session.id,
        run_id=run.id if run else None,
    )
    return Draft(proposal, changes)


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMED
    return storable(", ".join(names[:_NAMED])) + f" and {more} more" * (more > 0)


def _verdict(outcome: Outcome, finished: CheckFinished | None, *, edited: bool) -> Verdict:
    if outcome.check and outcome.check.passed:
        return "edited" if edited else "passed"
    return "failed" if finished and not finished.passed else "none"


def put_forward(ctx: Context, drafted: Draft) -> None:
    """It takes the place of the session's waiting proposal. Repeated after a crash, it adds nothing."""
    store, proposal = ctx.session.store, drafted.proposal
    table = Proposals(store.database)
    if twin := _already_waiting(table, drafted):
        staged.mark_spent(_copy_of(ctx))
        ctx.notice(f"These changes already wait as proposal {twin.id}.")
        return
    with store.database.durably(), store.database.transaction():
        waiting = staged.waiting_proposal(store, ctx.session.id)
        last = next(iter(table.latest(1, session_id=ctx.session.id)), None)
        known = last and last.run_id and last.run_id == proposal.run_id and last
        if known and table.changes(known.id) == drafted.changes:
            proposal = known
        elif drafted.changes:
            if waiting:
                table.update(waiting.id, status="returned", settled_at=timestamp())
                proposal = _continuing(waiting, proposal)
            table.add(proposal, drafted.changes)
        elif waiting:
            table.update(waiting.id, status="rejected", settled_at=timestamp())
    staged.mark_spent(_copy_of(ctx), spent=not drafted.changes)
    if not drafted.changes:
        ctx.notice("Nothing changed in the copy, so there is no proposal.")
    elif not any(event.is_a(ProposalCreated) for event in ctx.session.tally.earlier) or proposal is not known:
        ctx.emit(staged.announcement(proposal))
        ctx.notice(f"Your files are untouched. To review the changes: roost proposals show {proposal.id}")
        store.wake_daemon()


def _already_waiting(table: Proposals, drafted: Draft) -> Proposal | None:
    """A job that recurs would otherwise leave the same proposal, and its copy, each time."""
    new = drafted.proposal
    if new.trigger not in ("schedule", "heartbeat", "watch"):
        return None
    alike = table.latest(
        status="open", trigger=new.trigger, source=new.source, root=new.root, verdict=new.verdict
    )
    others = (old for old in alike if old.session_id != new.session_id and old.files == new.files)
    return next((old for old in others if table.changes(old.id) == drafted.changes), None)


def _continuing(earlier: Proposal, later: Proposal) -> Proposal:
    """The changes are those of both turns, and so are the task and the cost."""
    if earlier.run_id and earlier.run_id == later.run_id:  # one turn, taken up after a crash
        return replace(later, prompt=earlier.prompt)
    if earlier.note:  # sent back, and so still the work of the job that began it
        later = replace(later, trigger=earlier.trigger, source=earlier.source)
    cost = None if earlier.cost_usd is None or later.cost_usd is None else earlier.cost_usd + later.cost_usd
    return replace(later, prompt=f"{earlier.prompt}\n\n{earlier.note or later.prompt}", cost_usd=cost)


def _copy_of(ctx: Context) -> Copy:
    return ctx.session.config.copies[-1]
