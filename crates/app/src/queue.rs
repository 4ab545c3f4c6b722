//! Deliveries on disk, from before they are acknowledged until they are done.
//!
//! Each installation has its own line. A finished delivery keeps only its id, to recognise a repeat.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use rusqlite::{Connection, TransactionBehavior, params};
use serde::Serialize;

use crate::event::Event;
use triage_github::model::Id;
use triage_history::database::{Database, Schema};

pub const FILE: &str = "queue.sqlite";
/// As long as any GitHub can redeliver.
const REMEMBERED_MS: i64 = 7 * 24 * 3600 * 1000;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE deliveries (
        id INTEGER PRIMARY KEY,
        guid TEXT NOT NULL UNIQUE,
        installation INTEGER NOT NULL,
        repository INTEGER,
        issue INTEGER,
        kind TEXT NOT NULL,
        subject TEXT,
        state TEXT NOT NULL DEFAULT 'waiting', -- or 'failed', or 'done'
        attempts INTEGER NOT NULL DEFAULT 0,
        due INTEGER NOT NULL, -- milliseconds since 1970
        error TEXT,
        event TEXT
    );
    CREATE INDEX unfinished ON deliveries (state, installation, id);
    CREATE TABLE probe (id INTEGER PRIMARY KEY, at INTEGER);
"];

const SCHEMA: Schema = Schema {
    file: FILE,
    migrations: MIGRATIONS,
    // Losing a note of progress only repeats a job, so only `add` waits for the disk.
    pragmas: "PRAGMA synchronous = NORMAL",
    busy_timeout: Duration::from_secs(5),
    if_deleted: "waiting deliveries are lost, and catching up finds the issues that changed since its last round",
};

pub struct Queue(Database);

pub struct Delivery {
    pub guid: String,
    pub event: Event,
}

pub struct Job {
    pub id: i64,
    pub guid: String,
    /// Including this one.
    pub attempts: u32,
    pub event: String,
}

/// The result of one try at a job, with its label in the metrics.
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Done,
    /// Try again later. This try counts.
    #[strum(serialize = "retried")]
    Retry(Duration, String),
    /// Try again later, through no fault of the job.
    #[strum(serialize = "postponed")]
    Postpone(Duration),
    SetAside(String),
    /// It belongs in this installation's line.
    #[strum(serialize = "done")]
    Move(Id),
}

#[derive(Serialize)]
pub struct Listed {
    pub delivery: String,
    pub state: String,
    pub event: String,
    pub subject: String,
    pub attempts: u32,
    pub error: Option<String>,
}

fn now_ms() -> i64 {
    Utc::now().timestamp_millis()
}

impl Queue {
    pub fn open(data_dir: &Path) -> Result<Self> {
        Database::open(data_dir, &SCHEMA).map(Self)
    }

    /// Returns when they are all on disk. A repeat changes nothing, but revives a delivery that was set aside.
    pub fn add<'a>(&self, deliveries: impl IntoIterator<Item = &'a Delivery>) -> Result<()> {
        self.0.with(|db| {
            db.pragma_update(None, "synchronous", "FULL")?;
            let added = insert(db, deliveries);
            db.pragma_update(None, "synchronous", "NORMAL")?;
            added
        })
    }

    /// The installations that have work due.
    pub fn lines(&self) -> Result<Vec<Id>> {
        // Skips through the index from one installation to the next, so a long line costs nothing.
        self.0.rows(
            "WITH RECURSIVE line(id) AS (
                SELECT min(installation) FROM deliveries WHERE state = 'waiting'
                UNION ALL
                SELECT (SELECT min(installation) FROM deliveries WHERE state = 'waiting' AND installation > line.id)
                FROM line WHERE id IS NOT NULL)
             SELECT id FROM line
             WHERE EXISTS (SELECT 1 FROM deliveries WHERE state = 'waiting' AND installation = line.id AND due <= ?1)",
[now_ms()], |row| row.get(0))
    }

    /// The oldest job that is due. The try is counted first, so that one that kills the process is set aside too.
    pub fn take(&self, installation: Id) -> Result<Option<Job>> {
        let take =             "UPDATE deliveries SET attempts = attempts + 1 WHERE id =
                (SELECT min(id) FROM deliveries WHERE state = 'waiting' AND installation = ?1 AND due <= ?2)
             RETURNING id, guid, attempts, event";
        let job = |row: &rusqlite::Row| {
            Ok(Job {
                id: row.get(0)?,
                guid: row.get(1)?,
                attempts: row.get(2)?,
                event: row.get(3)?,
            })
        };
        self.0.row(take, (installation, now_ms()), job)
    }

    pub fn finish(&self, job: i64, outcome: &Outcome) -> Result<()> {
        let update = |change: &str, values: &[&dyn rusqlite::ToSql]| {
            self.0.execute(
                &format!("UPDATE deliveries SET {change} WHERE id = ?1 AND state = 'waiting'"),
                values,
            )
        };
        let after = |wait: &Duration| now_ms() + wait.as_millis() as i64;
        match outcome {
            Outcome::Done => update(
                "state = 'done', event = NULL, subject = NULL, error = NULL",
                params![job],
            ),
            Outcome::Retry(wait, error) => {
                update("due = ?2, error = ?3", params![job, after(wait), error])
            }
            Outcome::Postpone(wait) => update(
                "due = ?2, attempts = attempts - 1",
                params![job, after(wait)],
            ),
            Outcome::SetAside(error) => update("state = 'failed', error = ?2", params![job, error]),
            Outcome::Move(line) => update("installation = ?2, attempts = 0", params![job, line]),
        }?;
        Ok(())
    }

    /// Drops what arrived before `job` about a removed installation, repository or issue, with the text in it.
    pub fn discard(
        &self,
        job: i64,
        installation: Id,
        repository: Option<Id>,
        issue: Option<Id>,
    ) -> Result<()> {
        self.0.execute(
            "UPDATE deliveries SET state = 'done', event = NULL, subject = NULL, error = NULL
             WHERE state IN ('waiting', 'failed') AND installation = ?2 AND id < ?1
               AND (?3 IS NULL OR repository = ?3) AND (?4 IS NULL OR issue = ?4)",
            params![job, installation, repository, issue],
        )?;
        Ok(())
    }

    /// The text of finished deliveries lingers in the write-ahead log until that is emptied.
    pub fn erase_log(&self) -> Result<()> {
        self.0.erase_log()
    }

    /// Those set aside, then those waiting.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let list = "SELECT guid, state, kind, subject, attempts, error FROM deliveries
             WHERE state IN ('failed', 'waiting') ORDER BY state, id";
        self.0.rows(list, [], |row| {
            let (delivery, state, event, subject, attempts, error) = row.try_into()?;
            Ok(Listed {
                delivery,
                state,
                event,
                subject,
                attempts,
                error,
            })
        })
    }

    /// Makes one unfinished delivery due now, or all those set aside. Returns how many.
    pub fn retry(&self, guid: Option<&str>) -> Result<usize> {
        self.0.execute(
            "UPDATE deliveries SET state = 'waiting', attempts = 0, due = ?2
             WHERE state != 'done' AND (guid = ?1 OR ?1 IS NULL AND state = 'failed')",
            params![guid, now_ms()],
        )
    }

    /// How many are `waiting`, or `failed`.
    pub fn count(&self, state: &str) -> Result<i64> {
        let sql = "SELECT count(*) FROM deliveries WHERE state = ?1";
        Ok(self.0.row(sql, [state], |row| row.get(0))?.unwrap_or(0))
    }

    /// Fails if the disk takes no more.
    pub fn probe(&self) -> Result<()> {
        self.0
            .execute("REPLACE INTO probe VALUES (1, ?1)", [now_ms()])?;
        Ok(())
    }

    pub fn forget_old(&self) -> Result<()> {
        self.0.execute(
            "DELETE FROM deliveries WHERE state = 'done' AND due < ?1",
            [now_ms() - REMEMBERED_MS],
        )?;
        Ok(())
    }
}

fn insert<'a>(
    db: &mut Connection,
    deliveries: impl IntoIterator<Item = &'a Delivery>,
) -> Result<()> {
    let batch = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for Delivery { guid, event } in deliveries {
        let mut insert = batch.prepare_cached(
            "INSERT INTO deliveries (guid, installation, repository, issue, kind, subject, due, event)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
             ON CONFLICT (guid) DO UPDATE SET state = 'waiting', attempts = 0, due = ?7 WHERE state = 'failed'",
        )?;
        insert.execute(params![
            guid,
            event.installation_id(),
            event.repository.as_ref().map(|repo| repo.id),
            event.issue.as_ref().map(|issue| issue.number),
            event.kind(),
            event.subject(),
            now_ms(),
            serde_json::to_string(event)?,
        ])?;
    }
    Ok(batch.commit()?)
}
