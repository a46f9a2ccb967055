"""The append-only log of events."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from roost.protocol.events import Event
from roost.protocol.messages import Json
from roost.store.database import Database, timestamp

_COLUMNS = "type, ts, session_id, agent_id, parent_agent_id, span_id, data"


def encode(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=str)
    except UnicodeEncodeError:  # a file name or an argument that is not UTF-8
        import json

        return json.dumps(msgspec.to_builtins(value, enc_hook=str), ensure_ascii=False).encode(
            errors="replace"
        )


class Log:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(
        self,
        type: str,
        data: Json,
        session_id: str,
        agent_id: str,
        parent_agent_id: str | None = None,
        span_id: str | None = None,
    ) -> Event:
        """The event as a later reader will get it: its data is plain JSON."""
        encoded = encode(data)
        head = (timestamp(), session_id, agent_id, parent_agent_id, span_id)
        sql = f"INSERT INTO events ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING seq"
        ((seq,),) = self._database.query(sql, type, *head, encoded.decode())
        return Event(type, seq, *head, msgspec.json.decode(encoded))

    def find_ref(self, session_id: str, ref: str) -> int | None:
        """The `seq` of the event that took in the message with this `ref`."""
        rows = self._database.query(
            "SELECT seq FROM events WHERE session_id = ? AND type IN ('turn.started', 'message.added') "
            "AND json_valid(data) AND json_extract(data, '$.ref') = ? ORDER BY seq DESC LIMIT 1",
            *(session_id, ref),
        )
        return int(rows[0][0]) if rows else None

    def read(
        self,
        session_id: str,
        after: int = 0,
        *,
        deltas: bool = False,
        on_damage: Callable[[int], None] | None = None,
    ) -> Iterator[Event]:
        """Events in order. A damaged one is skipped and left as it is; `on_damage` gets its `seq`."""
        rows = self._database.query(
            "SELECT type, seq, ts, session_id, agent_id, parent_agent_id, span_id, CAST(data AS BLOB) "
            "FROM events WHERE session_id = ? AND seq > ? AND (? OR type NOT LIKE '%.delta') ORDER BY seq",
            *(session_id, after, deltas),
        )
        for type, seq, ts, session, agent, parent, span, data in rows:
            try:
                yield Event(type, seq, ts, session, agent, parent, span, msgspec.json.decode(data, type=Json))
            except (msgspec.DecodeError, UnicodeDecodeError):
                if on_damage:
                    on_damage(seq)
