"""A session's turns, as far as they can be taken back."""

import asyncio
import os
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Struct

from roost.core.attachments import without_attachments
from roost.core.journal import Journal, standing, turn_starts
from roost.features.coding.undo.diffs import Diff, file_diffs
from roost.features.coding.undo.events import Action, CheckpointStarted, Restored
from roost.features.coding.undo.marks import unfinished_mark
from roost.features.coding.undo.restore import Act, OnConflict, merged, on_the_way, tidy
from roost.features.coding.undo.store import Checkpoints, Turn
from roost.features.coding.undo.tracker import Tracker
from roost.protocol.errors import RoostError, SessionBusy, UsageError
from roost.protocol.events import Event, HistoryRewound, MessageAdded, TurnStarted
from roost.protocol.feature_events import FileChange, FilesChanged
from roost.protocol.messages import UserMessage
from roost.store.runs import Run
from roost.store.store import Store

T = TypeVar("T")
Show = Callable[[Restored], None]
_EVENTS = (TurnStarted, HistoryRewound, CheckpointStarted, FilesChanged, Restored)  # what a timeline reads
_FILES_TOLD = 40
_DROPPED = "That turn's checkpoint has been dropped or lost, so its files cannot be restored."
_NOTHING = {"undo": "Nothing to undo: no turn's changes to files are in place.", "redo": "Nothing to redo."}
_ARRIVED = {"undo": "undone", "redo": "applied"}


class NothingToDo(RoostError):
    pass


class Rewind(NamedTuple):
    """What going back to before one prompt would take."""

    turns: int
    prompt: str
    files: list[str] | None  # None if a checkpoint is gone, so that it would be refused


class TurnFiles(Struct):
    """The files that one turn changed, by whether the change is in place."""

    turn: int
    applied: list[str] = []
    undone: list[str] = []


async def unreported(home: Path, events: list[Event]) -> list[FilesChanged]:
    """What the checkpoints that began in these events hold, if their process ended before it could say."""
    begun = [started.checkpoint for event in events if (started := event.get(CheckpointStarted))]
    reported = _checkpoints(events, FilesChanged)

    def read(store: Checkpoints) -> list[FilesChanged]:
        return [
            FilesChanged(id, [FileChange(turn.label(change.path), change.kind) for change in changes])
            for id in begun
            if id not in reported and (turn := store.turn(id)) and (changes := store.changes(turn))
        ]

    return await _with_store(home, read, begun)


async def session_diff(store: Store, session_id: str) -> Diff:
    """All of a session's changes that are in place."""
    return await read_timeline(store, session_id).whole_diff()


def read_timeline(store: Store, session_id: str) -> "Timeline":
    """For looking only, which needs no lock."""
    return Timeline(store, session_id, Journal(store.log, session_id))


async def undo_run(
    store: Store, run: Run, on_conflict: OnConflict = "stop", show: Show | None = None
) -> Restored:
    if not run.finished_at:
        raise SessionBusy(f"{run.id} has not ended. Stop it first: roost runs stop {run.id}")
    if run.steered:
        raise NothingToDo(f"{run.id} joined another run's turn. Undo that run instead.")
    if not (run.session_id and run.turn and store.log.find_ref(run.session_id, run.id)):
        raise NothingToDo(f"Nothing to undo: {run.id} never began, or its session was deleted.")
    with owned_timeline(store, run.session_id) as timeline:
        return await timeline.move("undo", on_conflict, run.turn, show)


async def unfinished_in(home: Path, root: Path) -> set[str]:
    """What to tell a person who works in a folder where an undo or redo was killed."""

    def find(checkpoints: Checkpoints) -> list[Turn]:
        turns = on_the_way(checkpoints, os.fsencode(root.resolve()))
        for turn in turns:
            tidy(checkpoints, turn)
        if not turns:
            unfinished_mark(home, root).unlink(missing_ok=True)
        return turns

    turns = await _with_store(home, find, roots=[os.fsencode(root.resolve())])
    with closing(Store(home)) as saved:
        return {
            f"The last {action} in this folder was interrupted, so only some of its files have changed. "
            f"`roost {action} --session {turn.session}` finishes it."
            for turn in turns
            if saved.sessions.get(turn.session) and (action := turn.state.removesuffix("ing"))
        }


@contextmanager
def owned_timeline(store: Store, session_id: str) -> Iterator["Timeline"]:
    with store.ownership.hold(session_id):
        yield Timeline(store, session_id, Journal(store.log, session_id))


class Timeline:
    """For the holder of the session's lock. Turns count from 1, rewound ones included."""

    def __init__(self, store: Store, session_id: str, journal: Journal) -> None:
        self._home, self._session_id, self._journal = store.home, session_id, journal
        self._log = list(store.log.of_type(session_id, *(kind.TYPE for kind in _EVENTS)))
        starts = turn_starts(self._log)
        self.turns = len(starts)
        self._numbers = {  # each checkpoint's turn, in order; a turn that outlived a process has several
            started.checkpoint: bisect(starts, n)
            for n, event in enumerate(self._log)
            if (started := event.get(CheckpointStarted))
        }

    async def move(
        self,
        action: Action,
        on_conflict: OnConflict = "stop",
        number: int | None = None,
        show: Show | None = None,
    ) -> Restored:
        """Undo or redo one turn's files, or else whatever last moved the other way.

        `show` gets the result before the act ends, so one that is killed untold is taken up again.
        """
        if number is not None and not 0 < number <= self.turns:
            raise UsageError(f"Session {self._session_id} has no turn {number}.")
        act = await self._begin(lambda store: Act(action, self._next(store, action, number), on_conflict))
        results = await self._with_store(act.perform)
        for result in results:
            self._tell(result)
        if show:
            show(merged(results))
        await self._with_store(lambda store: act.end(store, results))
        return merged(results)

    async def last_diff(self) -> Diff:
        """What an undo would revert."""
        return await self._with_store(lambda store: Diff(file_diffs(store, self._next(store, "undo")[::-1])))

    async def whole_diff(self) -> Diff:
        def read(store: Checkpoints) -> Diff:
            changed = _checkpoints(standing(self._log), FilesChanged)
            lost = {self._numbers.get(id) for id in changed if not store.turn(id)}
            turns = [turn for id in self._numbers if (turn := store.turn(id))]  # a running one too
            return Diff(file_diffs(store, turns), len(lost))

        return await self._with_store(read)

    async def files(self) -> list[TurnFiles]:
        """Of each turn that changed any, over all the processes that worked on it."""

        def read(store: Checkpoints) -> list[TurnFiles]:
            found: dict[int, TurnFiles] = {}
            for turn in filter(None, map(store.turn, self._numbers)):
                number = self._numbers[turn.id]
                for change in store.changes(turn):
                    files = found.setdefault(number, TurnFiles(number))
                    (files.undone if change.undone else files.applied).append(turn.label(change.path))
            return [TurnFiles(f.turn, sorted({*f.applied}), sorted({*f.undone})) for f in found.values()]

        return await self._with_store(read) if self._numbers else []

    async def rewinds(self, most: int) -> list[Rewind]:
        """The nearest first."""
        events = standing(self._log)
        starts = turn_starts(events)
        begun = {found.checkpoint: e.seq for e in self._log if (found := e.get(CheckpointStarted))}

        def read(store: Checkpoints) -> list[Rewind]:
            turns = [turn for turn in self._stored(store) if turn.state != "undone"]
            found: list[Rewind] = []
            files: dict[str, None] = {}
            end, lost = len(events), False
            for count, start in enumerate(reversed(starts[-most:]), 1):
                lost = lost or not all(map(store.turn, _checkpoints(events[start:end], FilesChanged)))
                while turns and begun[turns[-1].id] >= events[start].seq:
                    turn = turns.pop()
                    files |= {turn.label(c.path): None for c in store.changes(turn) if not c.undone}
                found.append(Rewind(count, _prompt(events[start]), None if lost else sorted(files)))
                end = start
            return found

        return await self._with_store(read)

    def prompt(self, count: int) -> str:
        """What began the first of the last `count` turns."""
        events = standing(self._log)
        return _prompt(events[turn_starts(events)[-count]])

    async def rewind(self, count: int) -> Restored | None:
        events = standing(self._log)
        starts = turn_starts(events)
        if not 0 < count <= len(starts):
            raise UsageError(f"Cannot rewind {count}: this session has {len(starts)} turn(s).")
        dropped = events[starts[-count] :]
        earlier = _checkpoints([e for e in self._log if e.seq < dropped[0].seq], CheckpointStarted)

        def choose(store: Checkpoints) -> Act:
            if not all(map(store.turn, _checkpoints(dropped, FilesChanged))):
                raise RoostError(_DROPPED)
            turns = [t for t in self._stored(store) if t.id not in earlier and t.state != "undone"]
            return Act("undo", turns[::-1], "spare")

        # The conversation goes first, so that all that a kill can leave is an undo to finish.
        act = await self._begin(choose)
        self._journal.write(HistoryRewound(count))
        # What the remaining conversation would otherwise get wrong about the files.
        for event in dropped:
            if (restored := event.get(Restored)) and restored.checkpoint in earlier:
                self._tell(restored)
        results = await self._with_store(act.perform)
        for result in results:
            if result.conflicts:
                self._tell(result)
        await self._with_store(lambda store: act.end(store, results))
        return merged(results) if results else None

    async def _begin(self, choose: Callable[[Checkpoints], Act]) -> Act:
        def work(store: Checkpoints) -> Act:
            act = choose(store)
            act.begin(store)
            return act

        return await self._with_store(work)

    async def _with_store(self, work: Callable[[Checkpoints], T]) -> T:
        return await _with_store(self._home, work, self._numbers)

    def _stored(self, store: Checkpoints) -> list[Turn]:
        """The turns that changed files, oldest first."""
        turns = [turn for id in self._numbers if (turn := store.turn(id))]
        if any(turn.state == "open" for turn in turns):
            raise SessionBusy(f"Session {self._session_id} is still changing files. Try again when it stops.")
        return [turn for turn in turns if store.has_changes(turn)]

    def _next(self, store: Checkpoints, action: Action, number: int | None = None) -> list[Turn]:
        numbers = self._numbers
        turns = [
            turn
            for turn in self._stored(store)
            if turn.state != _ARRIVED[action] and number in (None, numbers[turn.id])
        ]
        last = max(turns, key=lambda turn: (turn.on_the_way, turn.moved), default=None)
        if action == "undo" and not (last and last.on_the_way):  # never skip a turn in silence
            after = numbers[last.id] if last else 0
            for id in _checkpoints(standing(self._log), FilesChanged) & numbers.keys():
                if numbers[id] > after and number in (None, numbers[id]) and not store.turn(id):
                    raise RoostError(_DROPPED)
        if last is None:
            raise NothingToDo(_NOTHING[action])
        together = [
            turn for turn in turns if turn.moved == last.moved or numbers[turn.id] == numbers[last.id]
        ]
        return together[::-1] if action == "undo" else together

    def _tell(self, result: Restored) -> None:
        self._journal.write(result)
        note = f"<system-reminder>The user ran {result.action}. {result.text(_FILES_TOLD)}</system-reminder>"
        self._journal.write(MessageAdded(UserMessage(note, from_harness=True)))


def _prompt(start: Event) -> str:
    started = start.get(TurnStarted)
    return without_attachments(started.text) if started else ""


def _checkpoints(events: list[Event], kind: type[CheckpointStarted | FilesChanged]) -> set[str]:
    return {found.checkpoint for event in events if (found := event.get(kind))}


async def _with_store(
    home: Path, work: Callable[[Checkpoints], T], turn_ids: Iterable[str] = (), roots: Iterable[bytes] = ()
) -> T:
    """With these folders to oneself, and those that these turns concern."""

    def run() -> T:
        with closing(Tracker(home)) as tracker:
            store, held = tracker.store, {*roots}
            with store.hold():
                for turn in filter(None, map(store.turn, turn_ids)):
                    held |= store.roots_of(turn.root, (change.path for change in store.changes(turn)))
            with tracker.hold(held):
                return work(store)

    return await asyncio.to_thread(run)
