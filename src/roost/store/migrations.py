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
        pinned INTEGER NOT NULL DEFAULT 0,
        archived INTEGER NOT NULL DEFAULT 0,
        forked_from TEXT,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL
    );
    CREATE INDEX sessions_by_folder ON sessions (cwd, updated_at);
    CREATE INDEX sessions_by_agent ON sessions (agent, cwd, updated_at);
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
    CREATE INDEX landmarks ON events (session_id, type) WHERE type = 'turn.started' OR type = 'state.set'
        OR type = 'model.response' OR type = 'history.rewound' OR type = 'context.compacted';

    CREATE TABLE said (
        seq INTEGER PRIMARY KEY,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        position INTEGER NOT NULL,
        folded TEXT NOT NULL
    );
    CREATE INDEX said_by_session ON said (session_id, position);
    CREATE VIRTUAL TABLE said_index USING fts5 (
        folded, content=said, content_rowid=seq, columnsize=0, tokenize='trigram case_sensitive 1'
    );
    CREATE TRIGGER said_added AFTER INSERT ON said BEGIN
        INSERT INTO said_index (rowid, folded) VALUES (new.seq, new.folded);
    END;
    CREATE TRIGGER said_removed AFTER DELETE ON said BEGIN
        INSERT INTO said_index (said_index, rowid, folded) VALUES ('delete', old.seq, old.folded);
    END;
    CREATE TABLE said_progress (seq INTEGER NOT NULL);
    INSERT INTO said_progress VALUES (0);

    CREATE TABLE operations (
        id INTEGER PRIMARY KEY,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        data TEXT NOT NULL
    );

    CREATE TABLE approvals (
        id TEXT PRIMARY KEY,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        span_id TEXT NOT NULL,
        subject TEXT NOT NULL, -- an answer holds only for exactly what was shown
        question TEXT NOT NULL,
        created_at TEXT NOT NULL,
        choice TEXT,
        note TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX approvals_by_session ON approvals (session_id);

    CREATE TABLE notices (key TEXT PRIMARY KEY) WITHOUT ROWID; -- what the owner has been told
    CREATE TABLE stop_requests (run_id TEXT PRIMARY KEY) WITHOUT ROWID;

    CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        key TEXT UNIQUE,
        session_id TEXT, -- no reference: a receipt outlives its session
        trigger TEXT NOT NULL,
        source TEXT NOT NULL,
        agent TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'running',
        created_at TEXT NOT NULL,
        started_at TEXT,
        finished_at TEXT,
        attempts INTEGER NOT NULL DEFAULT 0,
        steered INTEGER NOT NULL DEFAULT 0,
        turn INTEGER,
        cost_usd REAL,
        usage TEXT NOT NULL DEFAULT '{}',
        files TEXT NOT NULL DEFAULT '[]',
        delivery TEXT,
        untold INTEGER NOT NULL DEFAULT 0, -- its job names a chat, and its end is not in the outbox yet
        error TEXT,
        reply TEXT NOT NULL DEFAULT '',
        job TEXT NOT NULL
    );
    CREATE INDEX runs_unfinished ON runs (owner) WHERE finished_at IS NULL;
    CREATE INDEX runs_by_source ON runs (trigger, source);
    CREATE INDEX runs_by_session ON runs (session_id);
    CREATE INDEX runs_untold ON runs (finished_at) WHERE untold;

    CREATE TABLE schedules (
        id TEXT PRIMARY KEY,
        prompt TEXT NOT NULL,
        cron TEXT NOT NULL,
        every TEXT NOT NULL,
        at TEXT NOT NULL,
        tz TEXT NOT NULL,
        agent TEXT NOT NULL,
        cwd TEXT NOT NULL,
        "check" TEXT NOT NULL,
        budget_usd REAL,
        notify TEXT NOT NULL,
        if_missed TEXT NOT NULL,
        grace TEXT NOT NULL,
        enabled INTEGER NOT NULL,
        created_at TEXT NOT NULL,
        armed_at REAL NOT NULL,
        settled_until REAL NOT NULL
    );

    CREATE TABLE heartbeats (agent TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;

    CREATE TABLE spending (
        day TEXT NOT NULL,
        run TEXT NOT NULL,
        reservation TEXT NOT NULL, -- empty for what is settled
        session_id TEXT NOT NULL, -- no reference: spending outlives its session
        agent TEXT NOT NULL,
        origin TEXT NOT NULL,
        tokens INTEGER NOT NULL,
        usd REAL NOT NULL,
        PRIMARY KEY (day, run, reservation)
    ) WITHOUT ROWID;
    CREATE INDEX spending_by_run ON spending (run);

    CREATE TABLE channel_states (
        channel TEXT PRIMARY KEY,
        cursor TEXT NOT NULL DEFAULT '',
        status TEXT NOT NULL DEFAULT '',
        problem TEXT NOT NULL DEFAULT ''
    ) WITHOUT ROWID;

    CREATE TABLE channel_senders (
        channel TEXT NOT NULL,
        sender TEXT NOT NULL,
        name TEXT NOT NULL,
        place TEXT NOT NULL,
        code TEXT UNIQUE, -- null once paired
        since REAL NOT NULL,
        told_at REAL NOT NULL DEFAULT 0,
        PRIMARY KEY (channel, sender)
    );

    CREATE TABLE channel_messages (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        channel TEXT NOT NULL,
        lane TEXT NOT NULL,
        received_at REAL NOT NULL,
        item TEXT -- null once handled: the key stays, to know a repeat
    );
    CREATE INDEX channel_messages_open ON channel_messages (channel, lane) WHERE item IS NOT NULL;
    CREATE INDEX channel_messages_by_time ON channel_messages (received_at);

    CREATE TABLE channel_threads (
        channel TEXT NOT NULL,
        chat TEXT NOT NULL,
        thread TEXT NOT NULL,
        agent TEXT NOT NULL,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        UNIQUE (channel, chat, thread, agent)
    );
    CREATE INDEX channel_threads_by_session ON channel_threads (session_id);

    CREATE TABLE channel_outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE,
        channel TEXT NOT NULL,
        chat TEXT NOT NULL,
        letter TEXT NOT NULL,
        queued_at REAL NOT NULL,
        pieces_sent INTEGER NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,
        due_at REAL NOT NULL DEFAULT 0
    );
    CREATE INDEX channel_outbox_by_chat ON channel_outbox (channel, chat);

    CREATE TABLE channel_cards (
        request_id TEXT PRIMARY KEY,
        session_id TEXT NOT NULL,
        channel TEXT NOT NULL,
        place TEXT NOT NULL,
        card TEXT NOT NULL,
        message_id TEXT, -- null until it is shown
        outcome TEXT -- null while it waits
    );
    """,
    """
    -- Not events: a rewind must not move a session to another model or mode.
    ALTER TABLE sessions ADD COLUMN model TEXT;
    ALTER TABLE sessions ADD COLUMN mode TEXT;

    CREATE TABLE past_responses (
        ts TEXT NOT NULL,
        agent TEXT NOT NULL,
        parent_agent_id TEXT,
        data TEXT NOT NULL -- the figures of a `model.response` whose session is gone
    );
    CREATE INDEX past_responses_by_time ON past_responses (ts);
    CREATE TRIGGER session_removed BEFORE DELETE ON sessions BEGIN
        INSERT INTO past_responses
        SELECT ts, old.agent, parent_agent_id, json_object(
            'model', json_extract(data, '$.model'),
            'usage', json_extract(data, '$.usage'),
            'cost_usd', json_extract(data, '$.cost_usd')
        ) FROM events WHERE session_id = old.id AND type = 'model.response' AND json_valid(data);
    END;

    -- What deleted sessions have left outside the database, until it is erased.
    CREATE TABLE leftovers (kind TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
    """,
    """
    ALTER TABLE runs ADD COLUMN check_edited TEXT NOT NULL DEFAULT '[]';

    CREATE TABLE watched_files (
        agent TEXT NOT NULL,
        watch TEXT NOT NULL,
        path BLOB NOT NULL,
        stamp TEXT NOT NULL,
        PRIMARY KEY (agent, watch, path)
    ) WITHOUT ROWID;
    """,
    """
    ALTER TABLE schedules ADD COLUMN staged INTEGER NOT NULL DEFAULT 0;

    CREATE TABLE proposals (
        id TEXT PRIMARY KEY,
        root TEXT NOT NULL,
        prompt TEXT NOT NULL,
        summary TEXT NOT NULL,
        created_at TEXT NOT NULL,
        status TEXT NOT NULL,
        files TEXT NOT NULL,
        "check" TEXT NOT NULL,
        verdict TEXT NOT NULL,
        check_output TEXT NOT NULL,
        cost_usd REAL,
        warnings TEXT NOT NULL,
        "trigger" TEXT NOT NULL,
        source TEXT NOT NULL,
        agent TEXT NOT NULL,
        session_id TEXT,
        run_id TEXT,
        settled_at TEXT,
        accepted TEXT NOT NULL,
        branch TEXT NOT NULL,
        "commit" TEXT NOT NULL,
        new_branch INTEGER NOT NULL,
        note TEXT NOT NULL,
        intent TEXT -- an accept or an undo that has begun, until it has ended
    );
    CREATE INDEX proposals_by_status ON proposals (status);
    CREATE INDEX proposals_by_session ON proposals (session_id);

    CREATE TABLE proposal_files (
        proposal_id TEXT NOT NULL REFERENCES proposals ON DELETE CASCADE,
        stage TEXT NOT NULL,
        path BLOB NOT NULL,
        old_mode INTEGER,
        old BLOB,
        new_mode INTEGER,
        new BLOB,
        PRIMARY KEY (proposal_id, stage, path)
    );
    """,
    """
    ALTER TABLE runs ADD COLUMN expires_at TEXT; -- when a question of its is withdrawn, if ever

    CREATE TABLE alerts (
        id TEXT PRIMARY KEY,
        run_id TEXT NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE,
        session_id TEXT REFERENCES sessions ON DELETE CASCADE,
        origin TEXT NOT NULL,
        title TEXT NOT NULL,
        text TEXT NOT NULL,
        created_at TEXT NOT NULL,
        dismissed INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX alerts_standing ON alerts (origin) WHERE NOT dismissed;
    CREATE INDEX alerts_by_session ON alerts (session_id);

    CREATE TABLE inbox_read (id TEXT PRIMARY KEY) WITHOUT ROWID; -- of a question, a proposal or an alert
    """,
    """
    CREATE TABLE channel_moves (
        channel TEXT NOT NULL,
        old TEXT NOT NULL, -- a chat's id
        new TEXT NOT NULL, -- the one that it has now
        UNIQUE (channel, old)
    );
    """,
    """
    CREATE TABLE batches (
        id TEXT PRIMARY KEY,
        file TEXT NOT NULL,
        place TEXT NOT NULL,
        account BLOB
    );
    """,
    """
    CREATE TABLE snapshots (
        session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        checksum INTEGER NOT NULL,
        data BLOB NOT NULL
    );
    CREATE INDEX mode_changes ON events (session_id) WHERE type = 'mode.changed';
    """,
)
