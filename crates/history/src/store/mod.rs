//! The source of truth: threads, releases and sync cursors in SQLite. All SQL is in this folder.

mod read;
mod repositories;
mod schema;
mod write;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::database::{Database, Schema};
pub use repositories::{Repository, Revision};
pub use write::Change;

pub const FILE_NAME: &str = "history.sqlite";

const SCHEMA: Schema = Schema {
    file: FILE_NAME,
    migrations: schema::MIGRATIONS,
    pragmas: "",
    // Long enough to outwait the import of a large tracker, which is one transaction.
    busy_timeout: Duration::from_secs(120),
    if_deleted: "`triage serve` or `triage index sync` then reads the history from GitHub again; \
        repeat any `triage index import`",
};

pub struct Store {
    database: Database,
}

impl Store {
    /// Opens the database, or creates it. One that cannot be written is opened for reading.
    pub fn open(data_dir: &Path) -> Result<Self> {
        let database = Database::open_or_read(data_dir, &SCHEMA)?;
        Ok(Self { database })
    }

    /// Sets how long a write waits for another process's.
    pub fn set_busy_timeout(&mut self, timeout: Duration) -> Result<()> {
        self.database.set_busy_timeout(timeout)
    }

    pub(crate) fn data_dir(&self) -> &Path {
        self.database.folder()
    }
}
