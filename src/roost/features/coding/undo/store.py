"""The checkpoints of one home: for each turn, every changed file's version before and after.

Work holds the locks of the folders that it concerns, and writes to the database only in short transactions.
All of it shares the store's lock, which a migration and the dropping of old checkpoints take for themselves.
"""

import hashlib
import os
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from roost.features.coding.undo import schema
from roost.features.coding.undo.versions import ABSENT, Versions
from roost.protocol.errors import StorageError
from roost.system import locks
from roost.system.paths import SEPARATOR

MAX_TOTAL_BYTES = 2 * 2**30
_BUSY_SECONDS = 120
MIXED = "mixed"  # someone else changed the file between two of the turn's changes; `old` is their version
DOUBTFUL = "doubtful"  # it may have been made after the turn's process died


class Change(Struct, frozen=True):
    path: bytes
    old: str
    new: str
    undone: int = 0  # which of the two was last put in place
    caveat: str = ""

    @property
    def kind(self) -> str:
        return "created" if self.old == ABSENT else "deleted" if self.new == ABSENT else "modified"


class Turn(Struct, frozen=True):
    id: str
    session: str
    root: bytes
    state: str  # open; applied, partial or undone; or, on the way between those, undoing or redoing
    tree: int | None  # set while one of its commands runs
    ignored: bytes  # when that command began; NUL-separated, like the next two
    folders: bytes  # those to leave in place even when empty
    made: bytes  # the folders that it made
    crashed: int
    moved: int  # rises with each end of a turn, undo and redo; turns that moved as one act share it

    @property
    def on_the_way(self) -> bool:
        return self.state in ("undoing", "redoing")

    def label(self, path: bytes) -> str:
        return (
            path.removeprefix(self.root + SEPARATOR)
            .replace(SEPARATOR, b"/")
            .decode(errors="backslashreplace")
        )


def lineage(path: bytes) -> Iterator[bytes]:
    """The path, then each folder above it."""
    while path:
        yield path
        path = path.rpartition(SEPARATOR)[0]


class Checkpoints:
    """For one thread. Use it inside `hold`."""

    def __init__(self, home: Path) -> None:
        self.home, self._folder = home, home / "checkpoints"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with self._explained():
            self.db = sqlite3.connect(self._folder / "v1.db", timeout=_BUSY_SECONDS)
        self._opened = os.stat(self._folder / "v1.db")
        self.db.execute("PRAGMA foreign_keys = ON")
        self.versions = Versions(self.db)

    @property
    def is_deleted(self) -> bool:
        """Then what is written to `db` is lost when it is closed."""
        try:
            return not os.path.samestat(self._opened, os.stat(self._folder / "v1.db"))
        except FileNotFoundError:
            return True

    @contextmanager
    def hold(self, roots: Iterable[bytes] = (), *, wait: bool = True) -> Iterator[None]:
        """These folders to oneself. What is not committed on the way is committed at the end."""
        with self._explained(), ExitStack() as held:
            for root in sorted(roots):  # in one order, so that two holders never wait for each other
                lock = held.enter_context(open(self.index_folder(root).with_suffix(".lock"), "ab"))
                locks.lock(lock, wait=wait)
            lock = held.enter_context(open(self._folder / "lock", "ab"))
            locks.lock(lock, shared=True)
            if not schema.is_current(self.db):
                locks.unlock(lock)
                locks.lock(lock)
                schema.prepare(self.db)
                locks.unlock(lock)
                locks.lock(lock, shared=True)
            with self.db:
                yield

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
            advice = " Move that folder aside to start afresh." * damaged
            raise StorageError(f"Cannot use the checkpoints in {self._folder}: {error}.{advice}") from None

    def roots_of(self, root: bytes, paths: Iterable[bytes] = ()) -> set[bytes]:
        """The folders that work in `root` on these files concerns: it, and busy ones around the files."""
        above = {each for folder in set(map(os.path.dirname, paths)) for each in lineage(folder)}
        busy = self.db.execute("SELECT root FROM turns WHERE state IN ('open', 'undoing', 'redoing')")
        return {root, *(other for (other,) in busy if other in above)}

    def turn(self, turn_id: str) -> Turn | None:
        return next(iter(self.turns("id = ?", turn_id)), None)

    def turns(self, where: str, *values: object) -> list[Turn]:
        sql = f"SELECT {', '.join(Turn.__struct_fields__)} FROM turns WHERE {where}"
        return [Turn(*row) for row in self.db.execute(sql, values)]

    def begin(self, turn_id: str, session_id: str, root: bytes) -> Turn:
        if not self.turn(turn_id):
            sql = "INSERT INTO turns (id, session, root, used) VALUES (?, ?, ?, ?)"
            self.db.execute(sql, (turn_id, session_id, root, time.time()))
            self.db.commit()
        return self.turns("id = ?", turn_id)[0]

    def update(self, turn: Turn, **columns: object) -> None:
        sql = f"UPDATE turns SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?"
        self.db.execute(sql, (*columns.values(), turn.id))

    def move(self, turns: list[Turn], state: str) -> None:
        """Make these the turns that moved last."""
        (moved,) = self.db.execute("SELECT max(max(moved), 0) + 1 FROM turns").fetchone()
        for turn in turns:
            self.update(turn, state=state, moved=moved, used=time.time())

    def changes(self, turn: Turn) -> list[Change]:
        sql = "SELECT path, old, new, undone, caveat FROM changes WHERE turn = ? AND old != new ORDER BY path"
        return [Change(*row) for row in self.db.execute(sql, (turn.id,))]

    def has_changes(self, turn: Turn) -> bool:
        return any(self.db.execute("SELECT 1 FROM changes WHERE turn = ? AND old != new LIMIT 1", (turn.id,)))

    def save(self, turn: Turn, change: Change) -> None:
        sql = "INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?)"
        self.db.execute(sql, (turn.id, change.path, change.old, change.new, change.undone, change.caveat))

    def credit(self, turn: Turn, change: Change) -> None:
        """Add a change to the turn's. Undo goes back no further than the last version that is another's."""
        sql = "SELECT old, new, caveat FROM changes WHERE turn = ? AND path = ? AND old != new"
        if row := self.db.execute(sql, (turn.id, change.path)).fetchone():
            old, caveat = (row[0], row[2]) if row[1] == change.old else (change.old, MIXED)
            change = Change(change.path, old, change.new, caveat=change.caveat or caveat)
        self.save(turn, change)

    def index_folder(self, root: bytes) -> Path:
        return self._folder / hashlib.sha256(root).hexdigest()[:16]

    def drop_tree(self, root: bytes) -> None:
        self.db.execute("DELETE FROM trees WHERE root = ?", (root,))
        self.db.commit()
        shutil.rmtree(self.index_folder(root), ignore_errors=True)

    @staticmethod
    def is_abandoned(lender: bytes) -> bool:
        """Whether a repository has let go of objects that a loan links to, which now take up room."""
        return bool(lender) and not all(map(os.path.exists, lender.split(b"\0")))

    def tidy(self, turn_id: str, root: bytes) -> None:
        """Outside `hold`, after a turn. What is in use is left for the next time."""
        idle = "FROM trees WHERE root NOT IN (SELECT root FROM turns WHERE state = 'open')"
        with self.hold():
            abandoned = [
                each
                for each, lender in self.db.execute(f"SELECT root, lender {idle}")
                if self.is_abandoned(lender)
            ]
        for each in abandoned:
            with suppress(BlockingIOError), self.hold([each], wait=False):
                if any(self.db.execute(f"SELECT 1 {idle} AND root = ?", (each,))):
                    self.drop_tree(each)
        with self._explained(), open(self._folder / "lock", "ab") as lock:
            if self._is_full() and locks.try_lock(lock):
                with self.db:
                    self._shrink((turn_id, root))

    def _is_full(self) -> bool:
        (size,) = self.db.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        return bool(size > MAX_TOTAL_BYTES)

    def _shrink(self, latest: tuple[str, bytes]) -> None:
        """Drop the older half of the turns and trees until the rest fits.

        Never a turn that is undone, even in part: it may hold the only copy of a file.
        """
        db = self.db
        spare_turns = "FROM turns WHERE state = 'applied' AND id != ?1"
        spare_trees = (
            "FROM trees WHERE root != ?2 AND root NOT IN (SELECT root FROM turns WHERE state = 'open')"
        )
        while self._is_full():
            sql = f"SELECT used {spare_turns} UNION SELECT used {spare_trees} ORDER BY 1"
            times = db.execute(sql, latest).fetchall()
            if times:
                values = (*latest, *times[(len(times) - 1) // 2])
                for (root,) in db.execute(f"SELECT root {spare_trees} AND used <= ?3", values).fetchall():
                    self.drop_tree(root)
                db.execute(f"DELETE {spare_turns} AND used <= ?3", values)
            db.execute(
                "DELETE FROM blobs WHERE digest NOT IN (SELECT substr(version, -64) FROM files UNION "
                "SELECT substr(old, -64) FROM changes UNION SELECT substr(new, -64) FROM changes UNION "
                "SELECT substr(old, -64) FROM writes)"
            )
            db.commit()
            if not times:
                break
