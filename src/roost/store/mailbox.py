"""Operations on their way to whichever process owns a session."""

import os

import msgspec
from msgspec.structs import replace

from roost.protocol.events import Question, timestamp
from roost.protocol.operations import Answer, Posted, Steer
from roost.store.database import Database
from roost.store.log import encode


class Waiting(msgspec.Struct, frozen=True):
    request_id: str
    session_id: str
    created_at: str
    question: Question


def subject_of(question: Question) -> str:
    """An answer counts only while this stays the same."""
    return encode((question.title, question.args, question.preview)).decode()


class Mailbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def post(self, session_id: str, operation: Posted) -> None:
        sql = "INSERT INTO operations (session_id, data) VALUES (?, ?)"
        self._database.query(sql, session_id, encode(operation).decode())

    def take(self, session_id: str) -> list[Posted]:
        """Steering stays here, so that a crash cannot lose it, until it is removed."""
        taken: list[Posted] = []
        sql = "SELECT id, data FROM operations WHERE session_id = ? ORDER BY id"
        for row, data in self._database.query(sql, session_id):
            operation = msgspec.json.decode(data, type=Posted)
            if isinstance(operation, Steer):
                operation = replace(operation, posted=row)
            else:
                self.remove(row)
            taken.append(operation)
        return taken

    def remove(self, row: int) -> None:
        self._database.query("DELETE FROM operations WHERE id = ?", row)

    def open_request(self, session_id: str, span_id: str, question: Question) -> str:
        """The request's id. A turn taken up after a restart gets its old one, and any answer to it."""
        about = (session_id, span_id, subject_of(question))
        sql = "SELECT id FROM approvals WHERE session_id = ? AND span_id = ? AND subject = ?"
        known = self._database.query(sql, *about)
        if not known:  # what it asks has changed, so an answer to the old question must not count
            self.close_requests_of(session_id, span_id)
        request_id: str = known[0][0] if known else "apr_" + os.urandom(8).hex()
        self._database.query(
            "INSERT INTO approvals (id, session_id, span_id, subject, question, created_at) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET question = excluded.question",
            *(request_id, *about, encode(question).decode(), timestamp()),
        )
        return request_id

    def close_request(self, request_id: str) -> None:
        self._database.query("DELETE FROM approvals WHERE id = ?", request_id)

    def close_requests_of(self, session_id: str, span_id: str) -> list[str]:
        sql = "DELETE FROM approvals WHERE session_id = ? AND span_id = ? RETURNING id"
        return [request_id for (request_id,) in self._database.query(sql, session_id, span_id)]

    def withdraw_requests(self, session_id: str) -> None:
        self._database.query("DELETE FROM approvals WHERE session_id = ?", session_id)

    def unanswered(self) -> list[Waiting]:
        sql = "SELECT id, session_id, created_at, question FROM approvals WHERE choice IS NULL ORDER BY rowid"
        rows = self._database.query(sql)
        return [
            Waiting(id, session, at, msgspec.json.decode(asked, type=Question))
            for id, session, at, asked in rows
        ]

    def record_answer(self, answer: Answer) -> bool:
        """True for the first answer only, whichever process or front end it comes from."""
        sql = "UPDATE approvals SET choice = ?, note = ? WHERE id = ? AND choice IS NULL RETURNING session_id"
        settled = self._database.query(sql, answer.choice, answer.note, answer.request_id)
        for (session_id,) in settled:  # its run no longer waits for a person, even if its process is down
            sql = "UPDATE runs SET status = 'running' WHERE session_id = ? AND status = 'waiting'"
            self._database.query(sql, session_id)
        return bool(settled)

    def answer_to(self, request_id: str) -> Answer | None:
        sql = "SELECT id, choice, note FROM approvals WHERE id = ? AND choice IS NOT NULL"
        return next((Answer(*row) for row in self._database.query(sql, request_id)), None)

    def latest_answer_to(self, request_id: str) -> Answer | None:
        """Waits for one that is being committed, since its sender wakes the owner first."""
        with self._database.transaction():
            return self.answer_to(request_id)
