//! Lets one server, or one restore, use a data directory at a time.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result, bail};

use triage_history::database::create_private;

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
