//! Opens and migrates every SQLite database of ours: the history, and the App's store and queue.
//!
//! Any call may wait for the disk or for another process. So each one first hands its thread's
//! async tasks to another thread, and async code can call it directly on a multi-threaded runtime.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, Transaction, TransactionBehavior};
use tokio::task::block_in_place;

/// On macOS, only `fullfsync` makes a commit survive a power cut. Other systems ignore it.
const PRAGMAS: &str = "
    PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16000000";
const BUSY_RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// What sets one database apart from the others.
pub struct Schema {
    /// Its name in the data directory.
    pub file: &'static str,
    /// `user_version` counts those that have run. Append to the list; never edit a released entry.
    pub migrations: &'static [&'static str],
    /// Run after the pragmas that all share.
    pub pragmas: &'static str,
    /// How long to wait for another process's write.
    pub busy_timeout: Duration,
    /// What follows from deleting the file, for the advice about a damaged one.
    pub if_deleted: &'static str,
}

pub struct Database {
    connection: Mutex<Connection>,
    path: PathBuf,
    schema: &'static Schema,
    busy_timeout: Duration,
}

/// Creates a directory that only its owner can enter, since it may hold secrets or private issues.
pub fn create_private(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let created = builder.recursive(true).create(folder);
    created.with_context(|| format!("cannot create the directory {}", folder.display()))
}

impl Database {
    /// Opens or creates the database, and runs the migrations that it lacks.
    pub fn open(data_dir: &Path, schema: &'static Schema) -> Result<Self> {
        Self::connect(data_dir, schema, |path| {
            let mut connection = Connection::open(path)?;
            connection.busy_timeout(schema.busy_timeout)?;
            // SQLite ignores the busy timeout when two processes switch a new database to WAL together.
            retry_while_busy(schema.busy_timeout, || {
                Ok(connection.execute_batch("PRAGMA journal_mode = WAL")?)
            })?;
            connection.execute_batch(PRAGMAS)?;
            connection.execute_batch(schema.pragmas)?;
            migrate(&mut connection, schema.migrations)?;
            Ok(connection)
        })
    }

    /// Like [`open`](Self::open), but a database that cannot be written is opened for reading.
    pub fn open_or_read(data_dir: &Path, schema: &'static Schema) -> Result<Self> {
        Self::open(data_dir, schema).or_else(|error| {
            let is_unwritable = matches!(
                code(&error),
                Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen)
            );
            if !is_unwritable || !data_dir.join(schema.file).is_file() {
                return Err(error);
            }
            Self::connect(data_dir, schema, |path| read_unwritable(path, schema))
        })
    }

    /// Creates and migrates nothing.
    pub fn open_read_only(data_dir: &Path, schema: &'static Schema) -> Result<Self> {
        Self::connect(data_dir, schema, |path| {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY;
            Ok(Connection::open_with_flags(path, flags)?)
        })
    }

    fn connect(
        data_dir: &Path,
        schema: &'static Schema,
        connect: impl FnOnce(&Path) -> Result<Connection>,
    ) -> Result<Self> {
        let path = data_dir.join(schema.file);
        let connection = block_in_place(|| connect(&path)).map_err(|error| {
            if is_damage(&error) {
                error.context(advice(&path, schema))
            } else {
                error.context(format!("cannot open {}", path.display()))
            }
        })?;
        connection.set_prepared_statement_cache_capacity(32);
        Ok(Self {
            connection: Mutex::new(connection),
            path,
            schema,
            busy_timeout: schema.busy_timeout,
        })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn set_busy_timeout(&mut self, timeout: Duration) -> Result<()> {
        self.busy_timeout = timeout;
        Ok(self.lock().busy_timeout(timeout)?)
    }

    /// Lends the connection.
    pub fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        block_in_place(|| work(&mut self.lock())).map_err(|error| self.with_advice(error))
    }

    /// Runs `work` in a transaction, and commits it unless `work` fails.
    ///
    /// While it waits for another process's write, the connection is free for this one's reads.
    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut work = Some(work);
        let attempt = || {
            let connection = self.lock();
            connection.busy_timeout(Duration::ZERO)?;
            let begun = Transaction::new_unchecked(&connection, TransactionBehavior::Immediate);
            connection.busy_timeout(self.busy_timeout)?;
            let transaction = begun?;
            let work = work
                .take()
                .context("the database was locked in mid-write")?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        block_in_place(|| retry_while_busy(self.busy_timeout, attempt))
            .map_err(|error| self.with_advice(error))
    }

    /// Commits one statement, and returns how many rows it changed.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.write(|connection| Ok(connection.prepare_cached(sql)?.execute(params)?))
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        convert: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.with(|connection| {
            let mut select = connection.prepare_cached(sql)?;
            let rows = select.query_map(params, convert)?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// For a query that gives one row at most.
    pub fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        convert: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(sql, params, convert)?.pop())
    }

    pub fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        self.with(|connection| Ok(connection.prepare_cached(sql)?.exists(params)?))
    }

    /// Empties the write-ahead log, which keeps copies of deleted text.
    pub fn erase_log(&self) -> Result<()> {
        self.with(|connection| Ok(connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?))
    }

    /// Reads the whole file for damage, on a new connection: this one's cache would hide it.
    pub fn check(&self) -> Result<()> {
        let fresh = Self::open_read_only(self.folder(), self.schema)?;
        let verdict: Option<String> = fresh.row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        ensure!(
            verdict.as_deref() == Some("ok"),
            advice(&self.path, self.schema)
        );
        Ok(())
    }

    fn with_advice(&self, error: Error) -> Error {
        if is_damage(&error) {
            error.context(advice(&self.path, self.schema))
        } else {
            error
        }
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        // A panic rolls its transaction back, so the connection stays sound.
        self.connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads a database whose side files are absent and cannot be made, so it has no writer.
fn read_unwritable(path: &Path, schema: &Schema) -> Result<Connection> {
    let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let file = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)?;
    if pending(&file, schema.migrations)?.is_empty() {
        return Ok(file);
    }
    // An earlier release wrote it, so migrate a temporary copy.
    let mut copy = Connection::open("")?;
    rusqlite::backup::Backup::new(&file, &mut copy)?.step(-1)?;
    migrate(&mut copy, schema.migrations)?;
    copy.execute_batch("PRAGMA query_only = ON")?;
    Ok(copy)
}

fn migrate(connection: &mut Connection, migrations: &[&str]) -> Result<()> {
    if pending(connection, migrations)?.is_empty() {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have migrated while this one waited for the lock.
    for migration in pending(&transaction, migrations)? {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
    Ok(transaction.commit()?)
}

fn pending<'a>(connection: &Connection, migrations: &'a [&'a str]) -> Result<&'a [&'a str]> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    migrations.get(version as usize..).with_context(|| {
        format!(
            "it has format {version}, and this release reads up to {}: upgrade triage",
            migrations.len()
        )
    })
}

fn retry_while_busy<T>(timeout: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + timeout;
    loop {
        match attempt() {
            Err(error)
                if code(&error) == Some(ErrorCode::DatabaseBusy) && Instant::now() < deadline =>
            {
                std::thread::sleep(BUSY_RETRY_INTERVAL);
            }
            result => return result,
        }
    }
}

fn code(error: &Error) -> Option<ErrorCode> {
    error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()
}

fn is_damage(error: &Error) -> bool {
    matches!(
        code(error),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}

fn advice(path: &Path, schema: &Schema) -> String {
    format!(
        "{} is damaged. Stop triage, then either restore a backup with `triage backup restore FOLDER --replace`, \
         or delete this file and its -wal and -shm files ({})",
        path.display(),
        schema.if_deleted
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";
    const OLD: Schema = Schema {
        file: "notes.sqlite",
        migrations: &[FIRST],
        pragmas: "",
        busy_timeout: Duration::from_secs(60),
        if_deleted: "the notes are lost",
    };
    const NEW: Schema = Schema {
        migrations: &[FIRST, "ALTER TABLE notes ADD stars INTEGER DEFAULT 3"],
        ..OLD
    };

    fn notes(database: &Database) -> Vec<(String, u32)> {
        let rows = database.rows("SELECT text, stars FROM notes", [], |row| row.try_into());
        rows.unwrap()
    }

    #[test]
    fn openers_that_race_migrate_once() {
        for _ in 0..10 {
            let folder = tempfile::tempdir().unwrap();
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| {
                        let database = Database::open(folder.path(), &NEW).unwrap();
                        assert_eq!(notes(&database), [("kept".into(), 3)]);
                    });
                }
            });
        }
    }

    #[test]
    fn an_old_database_that_cannot_be_written_is_read_through_its_migrations() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(OLD.file);
        drop(Database::open(folder.path(), &OLD).unwrap());
        let before = std::fs::read(&path).unwrap();
        let read = Database::connect(folder.path(), &NEW, |path| read_unwritable(path, &NEW));
        let read = read.unwrap();
        assert_eq!(notes(&read), [("kept".into(), 3)]);
        assert!(read.execute("DELETE FROM notes", []).is_err());
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }

    #[test]
    fn commits_are_flushed_in_full() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(folder.path(), &NEW).unwrap();
        let pragma = |sql| database.row(sql, [], |row| row.get::<_, u32>(0)).unwrap();
        assert_eq!(pragma("PRAGMA fullfsync"), Some(1));
        assert_eq!(pragma("PRAGMA synchronous"), Some(2));
    }

    #[test]
    fn a_waiting_write_holds_up_neither_tasks_nor_reads() {
        let folder = tempfile::tempdir().unwrap();
        let database = std::sync::Arc::new(Database::open(folder.path(), &NEW).unwrap());
        let other = Connection::open(folder.path().join(NEW.file)).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).build().unwrap();
        let writer = runtime.spawn(async move {
            let reader = database.clone();
            // With one worker, this runs only once the write has given up its thread.
            tokio::spawn(async move {
                std::thread::sleep(BUSY_RETRY_INTERVAL * 5);
                assert_eq!(notes(&reader).len(), 1);
                other.execute_batch("COMMIT").unwrap();
            });
            database.execute("DELETE FROM notes", [])
        });
        assert_eq!(runtime.block_on(writer).unwrap().unwrap(), 1);
    }
}
