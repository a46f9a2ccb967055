"""A long session's fold, saved so that opening it reads only the events since.

The log stays the truth: a snapshot that is damaged, or was made by other code, is ignored and later replaced.
"""

import os
from binascii import crc32
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from roost.core.history import History
from roost.protocol.errors import StorageError
from roost.store.database import Database
from roost.version import __version__

_UNUSABLE = (StorageError, msgspec.MsgspecError, OverflowError, RecursionError, TypeError)
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_FOLD = (
    "core/journal",
    "core/history",
    "core/compaction",
    "core/omission",
    "protocol/events",
    "protocol/messages",
)
# An update may keep the version number. Taken now, since it may replace the files while this process runs.
_CODE = [(it.st_mtime_ns, it.st_size) for it in (os.stat(f"{_PACKAGE}/{name}.py") for name in _FOLD)]


class Snapshot(Struct):
    seq: int  # of the last event that it covers
    state: dict[str, Any]
    history: History  # the main agent's


def save(database: Database, session_id: str, snapshot: Snapshot) -> None:
    with suppress(*_UNUSABLE):
        data = msgspec.msgpack.encode(snapshot)
        database.query("REPLACE INTO snapshots VALUES (?, ?, ?)", session_id, _checksum(data), data)


def load(database: Database, session_id: str) -> Snapshot | None:
    with suppress(*_UNUSABLE):
        sql = "SELECT checksum, data FROM snapshots WHERE session_id = ?"
        for checksum, data in database.query(sql, session_id):
            if checksum == _checksum(data):
                saved = msgspec.msgpack.decode(data, type=Snapshot)
                # A salvaged database may have lost its last events, and would give their numbers to new ones.
                sql = "SELECT 1 FROM events WHERE seq = ? AND session_id = ?"
                return saved if database.query(sql, saved.seq, session_id) else None
    return None


def _checksum(data: bytes) -> int:
    return crc32(data, crc32(f"{__version__} {_CODE}".encode()))
