"""One session's events: written to the log first, then folded into state, then shown."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from roost.core import snapshot
from roost.core.compaction import Compaction
from roost.core.history import History
from roost.protocol.errors import StorageError
from roost.protocol.events import (
    MAIN_AGENT,
    Event,
    HistoryRewound,
    Notice,
    Outcome,
    Payload,
    StateSet,
    TurnStarted,
)
from roost.store.log import Log

Listener = Callable[[Event], None]

SNAPSHOT_AFTER = 500  # events; fewer are folded in some ten milliseconds


def turn_starts(events: list[Event]) -> list[int]:
    return [n for n, e in enumerate(events) if e.is_a(TurnStarted) and e.agent_id == MAIN_AGENT]


def standing(events: Iterable[Event]) -> list[Event]:
    """The events that no rewind took back. A rewind counts turns, since a fork renumbers the events."""
    kept: list[Event] = []
    for event in events:
        if not event.is_a(HistoryRewound):
            kept.append(event)
        elif (rewound := event.get(HistoryRewound)) and rewound.turns > 0:
            del kept[min(turn_starts(kept)[-rewound.turns :], default=len(kept)) :]
    return kept


class Journal:
    def __init__(self, log: Log, session_id: str) -> None:
        self.histories: defaultdict[str, History] = defaultdict(History)
        self.state: dict[str, Any] = {}
        self.listeners: list[Listener] = []
        self._log = log
        self._session_id = session_id
        self._seen = 0
        self._saved = 0  # the `seq` that the latest snapshot reaches
        self._unsaved = 0  # how many sound events have been taken in since

    def write(
        self,
        payload: Payload,
        agent_id: str = MAIN_AGENT,
        parent_agent_id: str | None = None,
        span_id: str | None = None,
    ) -> Event:
        event = self._log.write(payload, self._session_id, agent_id, parent_agent_id, span_id)
        self._fold(event)
        self.show(event)
        if isinstance(payload, Outcome | Compaction) and self._unsaved >= SNAPSHOT_AFTER:
            self._save()
        return event

    def show(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def catch_up(self) -> None:
        """Take in what earlier or other processes wrote."""
        if not (self._seen or self.histories):
            self._load()
        damaged: list[int] = []
        for event in self._log.read(self._session_id, self._seen, on_damage=damaged.append):
            if event.parent_agent_id is not None:  # a child ends with its process
                self._seen, self._unsaved = event.seq, self._unsaved + 1
            elif not self._fold(event):
                damaged.append(event.seq)
        if damaged:
            text = (
                f"Skipped {len(damaged)} damaged log entries (the first is {damaged[0]}); the rest is loaded."
            )
            self.write(Notice(text))

    def _fold(self, event: Event) -> bool:
        """False if it is damaged."""
        self._seen = event.seq
        if event.is_a(HistoryRewound):
            self._derive_again()
        elif not self._apply(event) and event.is_a(Payload):
            return False
        self._unsaved += not event.type.endswith(".delta")
        return True

    def _load(self) -> None:
        if saved := snapshot.load(self._log.database, self._session_id):
            self.histories[MAIN_AGENT] = saved.history
            self.state.update(saved.state)
            self._seen = self._saved = saved.seq

    def _save(self) -> None:
        """Only if this fold has met every event: one that was damaged or missed must be read again."""
        log, session_id = self._log, self._session_id
        with suppress(StorageError):
            if log.database.path and log.count(session_id, self._saved) == self._unsaved:
                saved = snapshot.Snapshot(self._seen, self.state, self.histories[MAIN_AGENT])
                snapshot.save(log.database, session_id, saved)
                self._saved, self._unsaved = self._seen, 0

    def _derive_again(self) -> None:
        # In place: contexts hold the histories, and the gate holds the state.
        self.state.clear()
        for history in self.histories.values():
            history.clear()
        for event in standing(e for e in self._log.read(self._session_id) if e.seq <= self._seen):
            self._apply(event)

    def _apply(self, event: Event) -> bool:
        if isinstance(payload := event.payload, StateSet):
            self.state[payload.key] = payload.value
        else:
            self.histories[event.agent_id].apply(payload, event.span_id)
        return payload is not None
