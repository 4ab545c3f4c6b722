//! The source of truth: threads, releases and sync cursors in SQLite. All SQL is in this folder.

mod read;
mod repositories;
mod schema;
mod write;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags};

pub use repositories::{Repository, Revision};
pub use write::Change;

pub const FILE_NAME: &str = "history.sqlite";

/// Long enough to outwait the import of a large tracker, which is one transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Store {
    connection: Mutex<Connection>,
}

impl Store {
    /// Opens the database, or creates it. One that cannot be written is opened for reading.
    pub fn open(path: &Path) -> Result<Self> {
        let connection = connect(path)
            .or_else(|error| {
                if is_unwritable(&error, path) {
                    connect_frozen(path)
                } else {
                    Err(error)
                }
            })
            .with_context(|| format!("cannot open the history database {}", path.display()))?;
        Ok(Self {
            connection: Mutex::new(connection),
        })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        // A panic rolls its transaction back, so the connection stays sound.
        self.connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    enable_wal(&connection)?;
    connection.execute_batch(
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16000000",
    )?;
    connection.set_prepared_statement_cache_capacity(32);
    schema::migrate(&mut connection)?;
    Ok(connection)
}

/// SQLite ignores the busy timeout when two processes switch a new database to WAL together.
fn enable_wal(connection: &Connection) -> rusqlite::Result<()> {
    let enable = || connection.execute_batch("PRAGMA journal_mode = WAL");
    for _ in 0..100 {
        match enable() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                std::thread::sleep(Duration::from_millis(20));
            }
            result => return result,
        }
    }
    enable()
}

fn is_unwritable(error: &anyhow::Error, path: &Path) -> bool {
    let code = error
        .downcast_ref()
        .and_then(rusqlite::Error::sqlite_error_code);
    path.is_file() && matches!(code, Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}

/// Reads a WAL database whose side files are absent and cannot be made, so it has no writer.
fn connect_frozen(path: &Path) -> Result<Connection> {
    let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let mut connection = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)?;
    schema::migrate(&mut connection)?;
    Ok(connection)
}
