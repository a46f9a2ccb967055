"""The index of sessions."""

import os
from pathlib import Path

from msgspec import Struct

from roost.protocol.errors import RoostError
from roost.store.database import Database, timestamp

ID_PREFIX = "ses_"
_TITLE_LENGTH = 72


class SessionRow(Struct, frozen=True):
    id: str
    title: str
    status: str
    turns: int
    updated_at: str
    created_at: str
    cwd: str
    agent: str
    origin: str


_SELECT = f"SELECT {', '.join(SessionRow.__struct_fields__)} FROM sessions"


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, cwd: Path, agent: str = "", origin: str = "person") -> str:
        session_id, now = ID_PREFIX + os.urandom(6).hex(), timestamp()
        self._database.query(
            "INSERT INTO sessions (id, cwd, agent, origin, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?)",
            *(session_id, _text(cwd), agent, origin, now, now),
        )
        return session_id

    def list(self, cwd: Path | None, limit: int = -1, offset: int = 0) -> list[SessionRow]:
        """One folder's sessions, or all of them, newest first. Those with no turn yet are left out."""
        folder, values = ("cwd = ?", [_text(cwd)]) if cwd else ("1", [])
        sql = f"{_SELECT} WHERE {folder} AND turns > 0 ORDER BY updated_at DESC LIMIT ? OFFSET ?"
        return [SessionRow(*row) for row in self._database.query(sql, *values, limit, offset)]

    def latest(self, cwd: Path, agent: str = "") -> SessionRow | None:
        """The folder's latest session that a person started."""
        where = "cwd = ? AND agent = ? AND origin = 'person' AND turns > 0"
        sql = f"{_SELECT} WHERE {where} ORDER BY updated_at DESC LIMIT 1"
        return next((SessionRow(*row) for row in self._database.query(sql, _text(cwd), agent)), None)

    def find(self, reference: str, cwd: Path) -> SessionRow:
        """By id, the start of one, or its number in the folder's list."""
        if reference.isdecimal() and len(reference) < 6:
            found = self.list(cwd, 1, int(reference) - 1) if int(reference) else []
        else:
            start = _text(ID_PREFIX + reference.removeprefix(ID_PREFIX))
            rows = self._database.query(f"{_SELECT} WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", start)
            found = [SessionRow(*row) for row in rows]
        if len(found) != 1:
            problem = "More than one session starts with" if found else "There is no session"
            raise RoostError(f"{problem} {reference!r}. `roost sessions` lists them.")
        return found[0]

    def begin_turn(self, session_id: str, prompt: str) -> None:
        title = " ".join(_text(prompt.strip()[: _TITLE_LENGTH * 4]).partition("\n")[0].split())
        self._database.query(
            "UPDATE sessions SET status = 'running', turns = turns + 1, updated_at = ?, "
            "title = CASE title WHEN '' THEN ? ELSE title END WHERE id = ?",
            *(timestamp(), title[:_TITLE_LENGTH], session_id),
        )

    def end_turn(self, session_id: str, status: str) -> None:
        sql = "UPDATE sessions SET status = ?, updated_at = ? WHERE id = ?"
        self._database.query(sql, status, timestamp(), session_id)

    def discard_if_unused(self, session_id: str) -> None:
        self._database.query("DELETE FROM sessions WHERE id = ? AND turns = 0", session_id)


def _text(value: Path | str) -> str:
    """SQLite takes only valid Unicode; a folder name or an argument need not be."""
    return str(value).encode(errors="backslashreplace").decode()
