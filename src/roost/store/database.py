"""The SQLite connection: opening, migrating, and turning its failures into plain messages."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from roost.protocol.errors import StorageError
from roost.store.migrations import MIGRATIONS
from roost.system import locks

# `secure_delete` overwrites what is deleted, which most builds of SQLite would leave in free pages.
_PRAGMAS = "PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON"


def is_read_only(path: Path) -> bool:
    return not os.access(path, os.W_OK) and os.path.exists(path)


class Database:
    def __init__(self, path: Path | None, migrations: Sequence[str] = MIGRATIONS) -> None:
        """With no path, everything stays in memory."""
        self.path = path
        self.on_moved: Callable[[], None] = lambda: None
        try:
            if path and not path.exists():
                self._create(path)
            self._inode = path.stat().st_ino if path else None
            self._connection = sqlite3.connect(path or ":memory:", timeout=30, isolation_level=None)
            self._connection.executescript(_PRAGMAS)
            if self.version != len(migrations):
                self._migrate(migrations)
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    @property
    def version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    @property
    def moved(self) -> bool:
        """Whether the open file is no longer the one at its path, so that nobody will read what it gets."""
        try:
            return self.path is not None and self.path.stat().st_ino != self._inode
        except FileNotFoundError:
            return True

    def query(self, sql: str, *values: Any) -> list[Any]:
        """Run one statement. Outside `transaction` it commits at once."""
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def insert(self, sql: str, *values: Any) -> int:
        """The new row's id. `RETURNING` would build a temporary table for it."""
        try:
            return self._connection.execute(sql, values).lastrowid or 0
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def define(self, name: str, function: Callable[[str], str]) -> None:
        """Let this connection's statements call `function`."""
        self._connection.create_function(name, 1, function, deterministic=True)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            self._connection.rollback()

    @contextmanager
    def durably(self) -> Iterator[None]:
        """Commits inside survive a power cut. The others survive a crash, at a hundredth of the cost."""
        if self.moved:
            self.on_moved()
            raise StorageError(
                f"{self.path} was moved or replaced while in use. Nothing was done; try again."
            )
        self.query("PRAGMA synchronous=FULL")
        try:
            yield
        finally:
            self.query("PRAGMA synchronous=NORMAL")

    def close(self) -> None:
        if self.moved:  # SQLite would leave the latest entries behind, in the journal at the old path
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._connection.close()

    def _create(self, path: Path) -> None:
        with self._folder_lock():
            if not path.exists():
                # A process that still has a moved file open must not share its journal with the new one.
                for suffix in ("-wal", "-shm"):
                    path.with_name(path.name + suffix).unlink(missing_ok=True)
                path.touch(0o600)

    def _migrate(self, migrations: Sequence[str]) -> None:
        with self._folder_lock():
            if self.version > len(migrations):
                raise StorageError(
                    f"{self.path} was written by a newer Roost (schema {self.version}; this one reads up to "
                    f"{len(migrations)}). Upgrade Roost; the file has not been changed."
                )
            self.query("PRAGMA journal_mode=WAL")
            for version in range(self.version, len(migrations)):
                script = f"BEGIN IMMEDIATE; {migrations[version]}; PRAGMA user_version={version + 1}; COMMIT"
                try:
                    self._connection.executescript(script)
                finally:
                    self._connection.rollback()

    @contextmanager
    def _folder_lock(self) -> Iterator[None]:
        if self.path is None:
            yield
            return
        # On the folder: closing any descriptor of the database itself would drop SQLite's own locks.
        with locks.lock_path(self.path.parent):
            yield

    def _failure(self, error: Exception) -> StorageError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        advice = ""
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            advice = " If the disk is full, free some space and continue; what was saved is intact."
        elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            advice = " Move the file aside to start afresh; `sqlite3 FILE .recover` can salvage it."
        elif getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
            advice = " If this session has been deleted, start a new one."
        elif self.path and (locked := next(filter(is_read_only, (self.path.parent, self.path)), None)):
            advice = f" {locked} is read-only. Make it writable, or set ROOST_HOME to a folder that is."
        return StorageError(f"Cannot use {self.path or 'the in-memory log'}: {error}.{advice}")
