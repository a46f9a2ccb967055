"""The append-only log of events."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from roost.protocol.events import MAIN_AGENT, Event, Payload, timestamp
from roost.protocol.messages import Json
from roost.store.database import Database

_INSERT = (
    "INSERT INTO events (type, ts, session_id, agent_id, parent_agent_id, span_id, data) "
    "VALUES (?, ?, ?, ?, ?, ?, ?)"
)
SELECT_EVENTS = (
    "SELECT type, seq, ts, session_id, agent_id, parent_agent_id, span_id, CAST(data AS BLOB) FROM events"
)


def encode(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=str)
    except UnicodeEncodeError:  # a file name or an argument that is not UTF-8
        import json

        return json.dumps(msgspec.to_builtins(value, enc_hook=str), ensure_ascii=False).encode(
            errors="replace"
        )


def decoded(rows: Iterable[Any], on_damage: Callable[[int], None] | None = None) -> Iterator[Event]:
    """Rows of `SELECT_EVENTS`. A damaged one is skipped and left as it is; `on_damage` gets its `seq`."""
    for type, seq, ts, session, agent, parent, span, data in rows:
        try:
            yield Event(type, seq, ts, session, agent, parent, span, msgspec.json.decode(data, type=Json))
        except (msgspec.DecodeError, UnicodeDecodeError):
            if on_damage:
                on_damage(seq)


def unsaved(payload: Payload, session_id: str = "") -> Event:
    """An event that has no log to go to."""
    data = msgspec.to_builtins(payload)
    return Event(payload.TYPE, 0, timestamp(), session_id, MAIN_AGENT, None, None, data)


class Log:
    def __init__(self, database: Database) -> None:
        self.database = database

    def write(
        self, payload: Payload, session_id: str, agent_id: str = MAIN_AGENT, *rest: str | None
    ) -> Event:
        return self.append(payload.TYPE, payload, session_id, agent_id, *rest)

    def append(
        self,
        type: str,
        data: Payload | Json,
        session_id: str,
        agent_id: str,
        parent_agent_id: str | None = None,
        span_id: str | None = None,
    ) -> Event:
        """The event as a later reader will get it: its data is plain JSON."""
        encoded = encode(data)
        head = (timestamp(), session_id, agent_id, parent_agent_id, span_id)
        seq = self.database.insert(_INSERT, type, *head, encoded.decode())
        return Event(type, seq, *head, msgspec.json.decode(encoded))

    def find_ref(self, session_id: str, ref: str) -> int | None:
        """The `seq` of the event that took in the message with this `ref`."""
        rows = self.database.query(
            "SELECT seq FROM events WHERE session_id = ? AND type IN ('turn.started', 'message.added') "
            "AND json_valid(data) AND json_extract(data, '$.ref') = ? ORDER BY seq DESC LIMIT 1",
            *(session_id, ref),
        )
        return int(rows[0][0]) if rows else None

    def turn_starts(self, session_id: str) -> list[int]:
        """The `seq` at which each turn began, rewound or not."""
        rows = self.database.query(
            "SELECT seq FROM events WHERE session_id = ? AND type = 'turn.started' AND agent_id = ? "
            "ORDER BY seq",
            *(session_id, MAIN_AGENT),
        )
        return [seq for (seq,) in rows]

    def end_of_turn(self, session_id: str, start: int) -> int | None:
        """The `seq` of the event that ended the turn that was running at `start`, or began the next."""
        rows = self.database.query(
            "SELECT seq FROM events WHERE session_id = ? AND seq > ? AND agent_id = ? "
            "AND type IN ('turn.finished', 'turn.started') ORDER BY seq LIMIT 1",
            *(session_id, start, MAIN_AGENT),
        )
        return int(rows[0][0]) if rows else None

    def last_model(self, session_id: str) -> str:
        """The model that the session's latest turn began with, if it has had one."""
        rows = self.database.query(
            "SELECT json_extract(data, '$.model') FROM events WHERE session_id = ? AND type = 'turn.started' "
            "AND agent_id = ? AND json_valid(data) ORDER BY seq DESC LIMIT 1",
            *(session_id, MAIN_AGENT),
        )
        return str(rows[0][0] or "") if rows else ""

    def newest(self) -> int:
        """The `seq` of the last event of any session, or 0."""
        return int(self.database.query("SELECT coalesce(max(seq), 0) FROM events")[0][0])

    def read(
        self,
        session_id: str,
        after: int = 0,
        *,
        deltas: bool = False,
        on_damage: Callable[[int], None] | None = None,
    ) -> Iterator[Event]:
        """The session's undamaged events, in order."""
        where = "session_id = ? AND seq > ? AND (? OR type NOT LIKE '%.delta')"
        rows = self.database.query(f"{SELECT_EVENTS} WHERE {where} ORDER BY seq", session_id, after, deltas)
        yield from decoded(rows, on_damage)

    def spent(self, session_id: str, after: int) -> tuple[int, float]:
        """The `seq` of the last reply since `after`, and the cost of those that have a price."""
        ((seq, cost),) = self.database.query(
            "SELECT max(seq), total(CASE WHEN json_valid(data) THEN json_extract(data, '$.cost_usd') END) "
            "FROM events WHERE session_id = ? AND type = 'model.response' AND seq > ?",
            *(session_id, after),
        )
        return seq or after, cost

    def count(self, session_id: str, after: int) -> int:
        """How many events `read` would give if none were damaged."""
        sql = "SELECT count(*) FROM events WHERE session_id = ? AND seq > ? AND type NOT LIKE '%.delta'"
        return int(self.database.query(sql, session_id, after)[0][0])

    def of_type(self, session_id: str, *types: str) -> Iterator[Event]:
        """Like `read`, for a question that only these types bear on."""
        where = f"session_id = ? AND type IN ({', '.join('?' * len(types))})"
        return decoded(self.database.query(f"{SELECT_EVENTS} WHERE {where} ORDER BY seq", session_id, *types))

    def clear(self) -> None:
        """For a log in memory that no one will read."""
        assert self.database.path is None
        self.database.query("DELETE FROM events")
