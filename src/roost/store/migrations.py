"""The database schema. Version N is the first N scripts; a released script is never edited."""

MIGRATIONS = (
    """
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        cwd TEXT NOT NULL,
        agent TEXT NOT NULL DEFAULT '',
        origin TEXT NOT NULL DEFAULT 'person',
        title TEXT NOT NULL DEFAULT '',
        status TEXT NOT NULL DEFAULT 'idle',
        turns INTEGER NOT NULL DEFAULT 0,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL
    );
    CREATE INDEX sessions_by_folder ON sessions (cwd, agent, updated_at);
    CREATE INDEX sessions_by_time ON sessions (updated_at);

    CREATE TABLE events (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        type TEXT NOT NULL,
        ts TEXT NOT NULL,
        agent_id TEXT NOT NULL,
        parent_agent_id TEXT,
        span_id TEXT,
        data TEXT NOT NULL
    );
    CREATE INDEX events_by_session ON events (session_id);
    CREATE INDEX responses_by_time ON events (ts) WHERE type = 'model.response';

    CREATE TABLE operations (
        id INTEGER PRIMARY KEY,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        data TEXT NOT NULL
    );

    CREATE TABLE approvals (
        id TEXT PRIMARY KEY,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        choice TEXT,
        note TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX approvals_by_session ON approvals (session_id);
    """,
)
