//! Opens the App's SQLite databases.

use std::fs::{DirBuilder, File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, TransactionBehavior};

/// Creates the data directory if need be, and keeps it for this process until the file is dropped.
pub fn lock(data_dir: &Path) -> Result<File> {
    create_private(data_dir)?;
    let path = data_dir.join("serve.lock");
    let file = File::create(&path)
        .with_context(|| format!("cannot write to the data directory {}", data_dir.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(
            "a `triage serve` is running on {}; stop it first",
            data_dir.display()
        ),
        Err(TryLockError::Error(error)) => {
            Err(error).with_context(|| format!("cannot lock {}", path.display()))
        }
    }
}

/// It may come to hold the issues of private repositories.
pub fn create_private(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .with_context(|| format!("cannot create the directory {}", folder.display()))
}

/// Opens or creates a database whose commits survive a power cut, and applies the migrations that it lacks.
pub fn open(data_dir: &Path, name: &str, migrations: &[&str]) -> Result<Connection> {
    let path = data_dir.join(name);
    migrate(&path, migrations).with_context(|| format!("cannot open {}", path.display()))
}

fn migrate(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let mut db = Connection::open(path)?;
    db.busy_timeout(Duration::from_secs(5))?;
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")?;
    let change = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let version: u32 = change.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(
        version as usize <= migrations.len(),
        "a newer release of triage wrote it (format {version})"
    );
    for (version, migration) in (1..).zip(migrations).skip(version as usize) {
        change.execute_batch(migration)?;
        change.pragma_update(None, "user_version", version)?;
    }
    change.commit()?;
    Ok(db)
}
