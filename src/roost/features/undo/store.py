"""The checkpoints of one home: for each turn, every changed file's version before and after."""

import fcntl
import hashlib
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Struct

from roost.features.undo.scan import Scanner, Survey
from roost.features.undo.versions import ABSENT, Versions, behind_links, can_keep, is_kept, status_of
from roost.protocol.errors import RoostError
from roost.store.ownership import Ownership

MAX_TREE_BYTES = 2**30
MAX_TOTAL_BYTES = 2 * 2**30
_SETTLE_SECONDS = 1.1  # git compares whole seconds, so it can miss a second change to a file this new

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS trees (id INTEGER PRIMARY KEY, root BLOB UNIQUE, used REAL);
CREATE TABLE IF NOT EXISTS files (
    tree INTEGER REFERENCES trees ON DELETE CASCADE, path BLOB, version TEXT, PRIMARY KEY (tree, path)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unread (
    tree INTEGER REFERENCES trees ON DELETE CASCADE, path BLOB, PRIMARY KEY (tree, path)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS turns (
    id TEXT PRIMARY KEY, session TEXT, root BLOB, used REAL, state TEXT DEFAULT 'open',
    tree INTEGER, ignored BLOB DEFAULT x'', folders BLOB DEFAULT x'', crashed INTEGER DEFAULT 0
);
CREATE INDEX IF NOT EXISTS open_turns ON turns (tree) WHERE state = 'open';
CREATE TABLE IF NOT EXISTS changes (
    turn TEXT REFERENCES turns ON DELETE CASCADE, path BLOB, old TEXT, new TEXT, named INTEGER DEFAULT 0,
    PRIMARY KEY (turn, path)
) WITHOUT ROWID;
"""


class Change(Struct, frozen=True):
    path: bytes
    old: str
    new: str

    @property
    def kind(self) -> str:
        return "created" if self.old == ABSENT else "deleted" if self.new == ABSENT else "modified"


class Turn(Struct, frozen=True):
    id: str
    session: str
    root: bytes
    state: str  # open, applied or undone
    tree: int | None  # set once the whole tree is watched
    ignored: bytes  # when it began; NUL-separated, like `folders`
    folders: bytes  # those to leave in place even when empty
    crashed: int

    def label(self, path: bytes) -> str:
        return path.removeprefix(self.root + b"/").decode(errors="backslashreplace")


def lineage(path: bytes) -> Iterator[bytes]:
    """The path, then each folder above it."""
    while path:
        yield path
        path = path.rpartition(b"/")[0]


@contextmanager
def open_checkpoints(home: Path, session_id: str, running: str | None = None) -> Iterator["Checkpoints"]:
    """Exclusive use, by the owner of a session. `running` is its turn in progress."""
    folder = home / "checkpoints"
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        with open(folder / "lock", "ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with closing(sqlite3.connect(folder / "v1.db")) as db, db:
                db.executescript(_SCHEMA)
                checkpoints = Checkpoints(db, home)
                checkpoints.close_abandoned(session_id, running)
                yield checkpoints
    except sqlite3.Error as error:
        raise RoostError(f"Cannot use the checkpoints in {folder}: {error}") from None


class Checkpoints:
    def __init__(self, db: sqlite3.Connection, home: Path) -> None:
        self._db, self._home = db, home
        self.versions = Versions(db)

    def turn(self, turn_id: str) -> Turn | None:
        return next(iter(self._turns("id = ?", turn_id)), None)

    def changes(self, turn: Turn) -> list[Change]:
        sql = "SELECT path, old, new FROM changes WHERE turn = ? AND old != new ORDER BY path"
        return [Change(*row) for row in self._db.execute(sql, (turn.id,))]

    def set_state(self, turn: Turn, state: str) -> None:
        self._db.execute("UPDATE turns SET state = ? WHERE id = ?", (state, turn.id))
        self._db.commit()

    def begin(self, turn_id: str, session_id: str, root: Path) -> Turn:
        sql = "INSERT OR IGNORE INTO turns (id, session, root, used) VALUES (?, ?, ?, ?)"
        self._db.execute(sql, (turn_id, session_id, os.fsencode(root.resolve()), time.time()))
        return self._turns("id = ?", turn_id)[0]

    def watch_file(self, turn: Turn, path: bytes) -> bool:
        """Before a tool writes this file. False if its content cannot be kept."""
        unseen = {*turn.ignored.split(b"\0")}
        watched = turn.tree and path.startswith(turn.root + b"/") and b"/.git/" not in path
        if watched and unseen.isdisjoint(lineage(path)):  # a command may have changed it already
            old = self._known(turn.tree, path)
        else:
            old = self.versions.capture(path)
        sql = "INSERT INTO changes VALUES (?1, ?2, ?3, ?3, 1) ON CONFLICT DO UPDATE SET named = 1"
        self._db.execute(sql, (turn.id, path, old))
        self._keep_folders(turn, [next(filter(os.path.isdir, lineage(path)), b"/")])
        return is_kept(old)

    def watch_tree(self, turn: Turn) -> list[bytes]:
        """Before a call that may change any file. Returns the paths that are not covered."""
        if Path.home().resolve().is_relative_to(os.fsdecode(turn.root)):
            raise RoostError("the workspace holds your whole home folder")
        sql = "INSERT INTO trees (root, used) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET used = ?2"
        self._db.execute(sql, (turn.root, time.time()))
        (tree,) = self._db.execute("SELECT id FROM trees WHERE root = ?", (turn.root,)).fetchone()
        survey, too_large = self._scan(tree, turn.root)
        sql = "UPDATE turns SET tree = ?, ignored = ? WHERE id = ?"
        self._db.execute(sql, (tree, b"\0".join(survey.ignored), turn.id))
        self._keep_folders(turn, survey.folders)
        return sorted(too_large) + sorted(survey.ignored)

    def close(self, turn: Turn) -> None:
        # Also for another session's sake, which must not take this turn's files for its own.
        for tree in {other.tree for other in self._turns("state = 'open' AND root = ?", turn.root)}:
            if tree:
                self._scan(tree, turn.root)
        sql = "SELECT path FROM changes WHERE turn = ? AND named"
        named = {path for (path,) in self._db.execute(sql, (turn.id,))}
        gone = behind_links(named)
        for path in named:
            new = ABSENT if path in gone else self.versions.capture(path)
            self._db.execute("UPDATE changes SET new = ? WHERE turn = ? AND path = ?", (new, turn.id, path))
        self._db.execute("UPDATE turns SET ignored = x'', used = ? WHERE id = ?", (time.time(), turn.id))
        self.set_state(turn, "applied")
        self._shrink(turn)

    def close_abandoned(self, session_id: str, running: str | None) -> None:
        ownership = Ownership(self._home / "run")
        for turn in self._turns("state = 'open' AND id IS NOT ?", running):
            if turn.session == session_id or not ownership.is_held(turn.session):
                self._db.execute("UPDATE turns SET crashed = 1 WHERE id = ?", (turn.id,))
                try:
                    self.close(turn)
                except (OSError, RoostError):  # its folder is gone or too large; that must not stop others
                    self.set_state(turn, "applied")

    def _turns(self, where: str, *values: object) -> list[Turn]:
        sql = f"SELECT {', '.join(Turn.__struct_fields__)} FROM turns WHERE {where}"
        return [Turn(*row) for row in self._db.execute(sql, values)]

    def _known(self, tree: int | None, path: bytes) -> str:
        sql = "SELECT version FROM files WHERE tree = ? AND path = ?"
        return next((version for (version,) in self._db.execute(sql, (tree, path))), ABSENT)

    def _keep_folders(self, turn: Turn, folders: list[bytes]) -> None:
        joined = b"\0".join({*turn.folders.split(b"\0"), *folders})
        self._db.execute("UPDATE turns SET folders = ? WHERE id = ?", (joined, turn.id))

    def _index_folder(self, root: bytes) -> Path:
        return self._home / "checkpoints" / hashlib.sha256(root).hexdigest()[:16]

    def _scan(self, tree: int, root: bytes) -> tuple[Survey, set[bytes]]:
        """Bring `files` up to date, and credit each difference to the turns that watch the tree."""
        db, scanner = self._db, Scanner(root, self._index_folder(root), self._home)
        scanner.prepare()
        survey, settled = scanner.survey(), time.time() - _SETTLE_SECONDS
        unread = {path for (path,) in db.execute("SELECT path FROM unread WHERE tree = ?", (tree,))}
        paths = survey.suspects | unread
        present = {path: status for path in paths - behind_links(paths) if (status := status_of(path))}
        keepable = {path for path, status in present.items() if can_keep(path, status)}
        if sum(present[path].st_size for path in keepable) > MAX_TREE_BYTES:
            raise RoostError(f"the folder has over {MAX_TREE_BYTES // 2**20:,} MB of new files")
        # Noted first: once git has seen a file it is silent about it, even if this process dies now.
        db.executemany("INSERT INTO unread VALUES (?, ?)", ((tree, path) for path in sorted(paths - unread)))
        db.commit()
        scanner.mark_seen(keepable, paths - keepable)
        watchers = [
            (t.id, {*t.ignored.split(b"\0")}) for t in self._turns("state = 'open' AND tree = ?", tree)
        ]
        for path in sorted(paths):
            old, new = self._known(tree, path), self.versions.capture(path) if path in present else ABSENT
            if old != new:
                self._credit(watchers, Change(path, old, new))
                if new == ABSENT:
                    db.execute("DELETE FROM files WHERE tree = ? AND path = ?", (tree, path))
                else:
                    db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", (tree, path, new))
        db.execute("DELETE FROM unread WHERE tree = ?", (tree,))
        again = (
            path for path, status in present.items() if path not in keepable or status.st_ctime > settled
        )
        db.executemany("INSERT INTO unread VALUES (?, ?)", ((tree, path) for path in again))
        return survey, present.keys() - keepable

    def _credit(self, watchers: list[tuple[str, set[bytes]]], change: Change) -> None:
        claimed = (
            "SELECT 1 FROM turns CROSS JOIN changes ON turn = id "
            "WHERE state = 'open' AND id != ? AND path = ? AND named"
        )
        for turn_id, ignored in watchers:
            # A file that only stopped being ignored is not new, and undo must not delete it.
            if change.old == ABSENT and not ignored.isdisjoint(lineage(change.path)):
                continue
            if not self._db.execute(claimed, (turn_id, change.path)).fetchone():
                sql = "INSERT INTO changes VALUES (?1, ?2, ?3, ?4, 0) ON CONFLICT DO UPDATE SET new = ?4"
                self._db.execute(sql, (turn_id, change.path, change.old, change.new))

    def _shrink(self, latest: Turn) -> None:
        """Drop the older half of the turns and trees until the rest fits."""
        db = self._db
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        spare_turns = "FROM turns WHERE state != 'open' AND id != ?1"
        spare_trees = (
            "FROM trees WHERE root != ?2 AND root NOT IN (SELECT root FROM turns WHERE state = 'open')"
        )
        while db.execute(size).fetchone()[0] > MAX_TOTAL_BYTES:
            sql = f"SELECT used {spare_turns} UNION SELECT used {spare_trees} ORDER BY 1"
            times = db.execute(sql, (latest.id, latest.root)).fetchall()
            if times:
                values = (latest.id, latest.root, *times[(len(times) - 1) // 2])
                for (root,) in db.execute(f"SELECT root {spare_trees} AND used <= ?3", values).fetchall():
                    shutil.rmtree(self._index_folder(root), ignore_errors=True)
                db.execute(f"DELETE {spare_trees} AND used <= ?3", values)
                db.execute(f"DELETE {spare_turns} AND used <= ?3", values)
            db.execute(
                "DELETE FROM blobs WHERE digest NOT IN (SELECT substr(version, -64) FROM files UNION "
                "SELECT substr(old, -64) FROM changes UNION SELECT substr(new, -64) FROM changes)"
            )
            db.commit()
            if not times:
                break
