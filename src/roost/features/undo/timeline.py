"""A session's turns, as far as they can be taken back."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from roost.core.journal import Journal, standing, turn_starts
from roost.features.undo.restore import Restored, restore
from roost.features.undo.store import Checkpoints, Turn, open_checkpoints
from roost.protocol.errors import RoostError, SessionBusy, UsageError
from roost.protocol.events import Event
from roost.protocol.messages import UserMessage
from roost.store.runs import Run
from roost.store.store import Store

T = TypeVar("T")
_FILES_TOLD = 40
_DROPPED = "That turn's checkpoint has been dropped, so its files cannot be restored."


class NothingToDo(RoostError):
    pass


async def undo_turn(home: Path, store: Store, session_id: str, number: int) -> Restored:
    """Revert one turn's files. Turns count from 1, rewound ones included. A running session is refused."""
    with owned_timeline(home, store, session_id) as timeline:
        return await timeline.undo(number)


async def undo_run(store: Store, run: Run) -> Restored:
    if not run.finished_at:
        raise SessionBusy(f"{run.id} has not ended. Stop it first: roost runs stop {run.id}")
    if run.steered:
        raise NothingToDo(f"{run.id} joined another run's turn. Undo that run instead.")
    if not (run.session_id and run.turn and store.log.find_ref(run.session_id, run.id)):
        raise NothingToDo(f"Nothing to undo: {run.id} never began, or its session was deleted.")
    return await undo_turn(store.home, store, run.session_id, run.turn)


@contextmanager
def owned_timeline(home: Path, store: Store, session_id: str) -> Iterator["Timeline"]:
    with store.ownership.hold(session_id):
        yield Timeline(home, store, session_id, Journal(store.log, session_id))


class Timeline:
    """For the holder of the session's lock."""

    def __init__(self, home: Path, store: Store, session_id: str, journal: Journal) -> None:
        self._home, self._session_id, self._journal = home, session_id, journal
        self._log = list(store.log.read(session_id))
        self._events = standing(self._log)

    async def undo(self, number: int | None = None) -> Restored:
        events = self._events if number is None else self._events_of(number)
        return self._tell(await self._with_store(lambda store: restore(store, _last_applied(store, events))))

    async def redo(self) -> Restored:
        def work(store: Checkpoints) -> Restored:
            chosen = None
            for turn in _newest_first(store, self._events):
                if turn is None or turn.state == "applied":
                    break
                chosen = turn
            if chosen is None:
                raise NothingToDo("Nothing to redo.")
            return restore(store, chosen)

        return self._tell(await self._with_store(work))

    async def show_last(self, render: Callable[[Checkpoints, Turn], str]) -> str:
        return await self._with_store(lambda store: render(store, _last_applied(store, self._events)))

    async def rewind(self, count: int) -> list[Restored]:
        starts = turn_starts(self._events)
        if not 0 < count <= len(starts):
            raise UsageError(f"Cannot rewind {count}: this session has {len(starts)} turn(s).")
        kept, dropped = self._events[: starts[-count]], self._events[starts[-count] :]

        def work(store: Checkpoints) -> list[Restored]:
            turns = list(_newest_first(store, dropped))
            if None in turns:
                raise RoostError(_DROPPED)
            return [restore(store, turn) for turn in turns if turn and turn.state == "applied"]

        results = await self._with_store(work)
        self._journal.write("history.rewound", {"turns": count})
        # What the remaining conversation would otherwise get wrong about the files.
        earlier = _checkpoints(kept)
        for event in dropped:
            if event.type == "files.restored" and event.data.get("checkpoint") in earlier:
                self._tell(msgspec.convert(event.data, Restored))
        for result in results:
            if result.conflicts:
                self._tell(result)
        return results

    def _events_of(self, number: int) -> list[Event]:
        bounds = [*turn_starts(self._log), len(self._log)]
        if not 0 < number < len(bounds):
            raise UsageError(f"Session {self._session_id} has no turn {number}.")
        return self._log[bounds[number - 1] : bounds[number]]

    async def _with_store(self, work: Callable[[Checkpoints], T]) -> T:
        def run() -> T:
            with open_checkpoints(self._home, self._session_id) as store:
                return work(store)

        return await asyncio.to_thread(run)

    def _tell(self, result: Restored) -> Restored:
        self._journal.write("files.restored", msgspec.to_builtins(result))
        note = f"<system-reminder>The user ran {result.action}. {result.text(_FILES_TOLD)}</system-reminder>"
        self._journal.write("message.added", {"message": UserMessage(note, from_harness=True)})
        return result


def _checkpoints(events: list[Event]) -> list[str]:
    return [str(event.data.get("checkpoint")) for event in events if event.type == "checkpoint.started"]


def _newest_first(store: Checkpoints, events: list[Event]) -> Iterator[Turn | None]:
    """The finished turns that changed files. None stands for one whose checkpoint was dropped."""
    recorded = {event.data.get("checkpoint") for event in events if event.type == "files.changed"}
    for turn_id in reversed(_checkpoints(events)):
        turn = store.turn(turn_id)
        if (turn.state != "open" and store.changes(turn)) if turn else turn_id in recorded:
            yield turn


def _last_applied(store: Checkpoints, events: list[Event]) -> Turn:
    for turn in _newest_first(store, events):
        if turn is None:
            raise RoostError(_DROPPED)
        if turn.state == "applied":
            return turn
    raise NothingToDo("Nothing to undo: no turn's changes to files are in place.")
