"""Operations on their way to whichever process owns a session."""

import msgspec

from roost.protocol.operations import Answer, Cancel, Steer
from roost.store.database import Database
from roost.store.log import encode


class Mailbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def post(self, session_id: str, operation: Steer | Cancel) -> None:
        sql = "INSERT INTO operations (session_id, data) VALUES (?, ?)"
        self._database.query(sql, session_id, encode(operation).decode())

    def take(self, session_id: str) -> list[Steer | Cancel]:
        rows = self._database.query(
            "DELETE FROM operations WHERE session_id = ? RETURNING id, data", session_id
        )
        return [msgspec.json.decode(data, type=Steer | Cancel) for _, data in sorted(rows)]

    def open_request(self, request_id: str, session_id: str) -> None:
        self._database.query("INSERT INTO approvals (id, session_id) VALUES (?, ?)", request_id, session_id)

    def settle(self, answer: Answer) -> bool:
        """True for the first answer only, whichever process or door it comes from."""
        sql = "UPDATE approvals SET choice = ?, note = ? WHERE id = ? AND choice IS NULL RETURNING id"
        return bool(self._database.query(sql, answer.choice, answer.note, answer.request_id))

    def answer_to(self, request_id: str) -> Answer | None:
        sql = "SELECT id, choice, note FROM approvals WHERE id = ? AND choice IS NOT NULL"
        return next((Answer(*row) for row in self._database.query(sql, request_id)), None)
