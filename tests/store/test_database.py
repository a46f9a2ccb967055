import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from roost.protocol.errors import StorageError
from roost.store.database import Database
from roost.store.migrations import MIGRATIONS

FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "roost.db"


def test_an_older_database_is_upgraded_with_its_rows(path):
    Database(path, [FIRST]).close()
    with closing(Database(path, [FIRST, "ALTER TABLE notes ADD size DEFAULT 4"])) as database:
        assert (database.version, database.query("SELECT * FROM notes")) == (2, [("kept", 4)])
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_failed_migration_changes_nothing(path):
    with pytest.raises(StorageError, match="missing"):
        Database(path, [FIRST, "DELETE FROM notes; DROP TABLE missing"])
    with closing(Database(path, [FIRST])) as database:
        assert database.query("SELECT * FROM notes") == [("kept",)]


def test_a_newer_database_is_refused_untouched(path):
    with closing(sqlite3.connect(path)) as newer:
        newer.execute(f"PRAGMA user_version={len(MIGRATIONS) + 1}")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="newer Roost"):
        Database(path)
    assert path.read_bytes() == before


def test_a_damaged_file_is_named_and_left_alone(path):
    path.write_text("not a database" * 100)
    with pytest.raises(StorageError, match=r"roost\.db.*Move the file aside"):
        Database(path)
    assert path.read_text() == "not a database" * 100


def test_a_full_database_says_so_and_keeps_its_rows(path):
    with closing(Database(path, [FIRST])) as database:
        database.query("PRAGMA max_page_count=2")
        with pytest.raises(StorageError, match="free some space"):
            database.query("INSERT INTO notes VALUES (?)", "x" * 100_000)
        assert database.query("SELECT * FROM notes") == [("kept",)]


def test_processes_can_create_the_database_at_once(path):
    script = (
        "import pathlib, sys; from roost.store.store import Store; home = pathlib.Path(sys.argv[1]);"
        "print(flush=True); sys.stdin.read(); Store(home).sessions.create(home)"
    )
    command = [sys.executable, "-c", script, path.parent]
    racers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(6)]
    for racer in racers:
        with racer.stdout:
            racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    assert [racer.wait() for racer in racers] == [0] * 6
    with closing(Database(path)) as database:
        assert database.query("SELECT count(*) FROM sessions") == [(6,)]
