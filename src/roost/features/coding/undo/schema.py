"""The checkpoint database's tables. Never edit a released step; add one."""

import sqlite3

_STEPS = (
    """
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
    """,
    """
    CREATE TABLE writes (turn TEXT REFERENCES turns ON DELETE CASCADE, call TEXT, path BLOB, old TEXT);
    INSERT INTO writes SELECT turn, '', path, old FROM changes JOIN turns ON turn = id
        WHERE state = 'open' AND named;
    DELETE FROM changes WHERE (turn, path) IN (SELECT turn, path FROM writes);
    ALTER TABLE changes DROP COLUMN named;
    ALTER TABLE changes ADD COLUMN undone INTEGER DEFAULT 0;
    ALTER TABLE changes ADD COLUMN caveat TEXT DEFAULT '';
    UPDATE changes SET undone = 1 WHERE turn IN (SELECT id FROM turns WHERE state = 'undone');
    ALTER TABLE turns ADD COLUMN made BLOB DEFAULT x'';
    ALTER TABLE turns ADD COLUMN moved INTEGER DEFAULT 0;
    UPDATE turns SET moved = CASE state WHEN 'undone' THEN -rowid ELSE rowid END;
    CREATE INDEX moves ON turns (moved);
    ALTER TABLE trees ADD COLUMN stamp BLOB;
    """,
    """
    ALTER TABLE trees ADD COLUMN lender BLOB DEFAULT x'';
    CREATE TABLE loans (
        tree INTEGER PRIMARY KEY REFERENCES trees ON DELETE CASCADE,
        top BLOB, names BLOB, ids BLOB, modes BLOB, sizes BLOB
    );
    CREATE INDEX busy_turns ON turns (root) WHERE state IN ('open', 'undoing', 'redoing');
    """,
)


def is_current(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone() == (len(_STEPS),))


def prepare(db: sqlite3.Connection) -> None:
    """Call it with the store to yourself."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(_STEPS):
        raise sqlite3.DatabaseError("a newer Roost wrote them")
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        db.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")
        version = 0
    if steps := "".join(_STEPS[version:]):
        db.executescript(f"BEGIN; {steps} PRAGMA user_version = {len(_STEPS)}; COMMIT")
