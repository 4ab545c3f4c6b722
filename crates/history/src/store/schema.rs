//! The tables, as a list of migrations.

/// Append to this list; never edit an entry that has been released.
pub const MIGRATIONS: &[&str] = &["
    CREATE TABLE repositories (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        github_id INTEGER UNIQUE,
        name TEXT NOT NULL,
        public INTEGER NOT NULL DEFAULT 0,
        -- Tells a search index of this repository from one that another database left behind.
        stamp INTEGER NOT NULL DEFAULT (random()),
        revision INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE names (
        name TEXT PRIMARY KEY COLLATE NOCASE,
        repository INTEGER NOT NULL REFERENCES repositories ON DELETE CASCADE
    );
    CREATE TABLE threads (
        repository INTEGER NOT NULL REFERENCES repositories ON DELETE CASCADE,
        number INTEGER NOT NULL,
        login TEXT NOT NULL, association TEXT NOT NULL, bot INTEGER NOT NULL,
        created_at INTEGER NOT NULL, updated_at INTEGER,
        closed INTEGER NOT NULL, closed_at INTEGER, state_reason TEXT,
        closing_url TEXT, duplicate_of TEXT,
        labels TEXT NOT NULL, url TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (repository, number)
    );
    CREATE INDEX threads_by_age ON threads (repository, created_at, number);
    CREATE TABLE comments (
        repository INTEGER NOT NULL, number INTEGER NOT NULL, id INTEGER NOT NULL,
        login TEXT NOT NULL, association TEXT NOT NULL, bot INTEGER NOT NULL,
        created_at INTEGER NOT NULL, updated_at INTEGER,
        url TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (repository, number, id),
        FOREIGN KEY (repository, number) REFERENCES threads ON DELETE CASCADE
    );
    -- The revision at which each thread last changed, for the search index to catch up from.
    CREATE TABLE changes (
        repository INTEGER NOT NULL REFERENCES repositories ON DELETE CASCADE,
        number INTEGER NOT NULL, revision INTEGER NOT NULL,
        PRIMARY KEY (repository, number)
    ) WITHOUT ROWID;
    CREATE INDEX changes_by_revision ON changes (repository, revision);
    -- Keeps a late event from bringing back what was deleted. Comment 0 is the issue itself.
    CREATE TABLE deletions (
        repository INTEGER NOT NULL REFERENCES repositories ON DELETE CASCADE,
        number INTEGER NOT NULL, comment INTEGER NOT NULL,
        PRIMARY KEY (repository, number, comment)
    ) WITHOUT ROWID;
    CREATE TABLE releases (
        repository INTEGER NOT NULL REFERENCES repositories ON DELETE CASCADE,
        tag TEXT NOT NULL, published_at INTEGER NOT NULL, notes TEXT NOT NULL,
        PRIMARY KEY (repository, tag)
    );
    CREATE TABLE cursors (
        repository INTEGER NOT NULL REFERENCES repositories ON DELETE CASCADE,
        name TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (repository, name)
    );
"];
