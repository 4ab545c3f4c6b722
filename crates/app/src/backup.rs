//! A backup is a folder with a copy of each database. The search index is left out: it is rebuilt from them.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags};

use crate::lock::lock;
use crate::{queue, store};
use triage_history as history;
use triage_history::database::create_private;

/// The queue comes first: a job that finishes during the backup is then repeated, which is safe, and not lost.
const DATABASES: [&str; 3] = [queue::FILE, store::FILE, history::FILE_NAME];

/// Works while the App runs. The folder appears only once it is complete.
pub fn create(data_dir: &Path, backup: &Path) -> Result<()> {
    let present = databases_in(data_dir);
    ensure!(
        !present.is_empty(),
        "{} holds no data of triage's",
        data_dir.display()
    );
    ensure!(
        !backup.exists(),
        "{} exists already; name a new folder",
        backup.display()
    );
    let parent = std::path::absolute(backup)?
        .parent()
        .context("a backup needs a folder of its own")?
        .to_owned();
    let staged = stage(data_dir, &present, &parent)?;
    fs::rename(staged.path().join(STAGED), backup)
        .with_context(|| format!("cannot create {}", backup.display()))
}

pub fn restore(backup: &Path, data_dir: &Path, replace: bool) -> Result<()> {
    let saved = databases_in(backup);
    ensure!(
        !saved.is_empty(),
        "{} is not a backup: it holds none of {}",
        backup.display(),
        DATABASES.join(", ")
    );
    let _lock = lock(data_dir)?;
    ensure!(
        replace || databases_in(data_dir).is_empty(),
        "{} holds data already; give --replace to overwrite it",
        data_dir.display()
    );
    // A damaged backup fails here, before anything is overwritten.
    let staged = stage(backup, &saved, data_dir)?;
    absent(fs::remove_dir_all(data_dir.join(history::INDEX_FOLDER)))?;
    for name in DATABASES {
        for ending in ["-wal", "-shm", ""] {
            absent(fs::remove_file(data_dir.join(format!("{name}{ending}"))))?;
        }
    }
    saved.iter().try_for_each(|name| {
        Ok(fs::rename(
            staged.path().join(STAGED).join(name),
            data_dir.join(name),
        )?)
    })
}

const STAGED: &str = "databases";

/// Copies databases into [`STAGED`] in a temporary folder under `parent`.
fn stage(from: &Path, names: &[&str], parent: &Path) -> Result<tempfile::TempDir> {
    let staged = tempfile::tempdir_in(parent)
        .with_context(|| format!("cannot write to {}", parent.display()))?;
    let folder = staged.path().join(STAGED);
    create_private(&folder)?;
    for name in names {
        let source = from.join(name);
        copy(&source, &folder.join(name))
            .with_context(|| format!("cannot copy {}", source.display()))?;
    }
    Ok(staged)
}

fn copy(source: &Path, target: &Path) -> Result<()> {
    let db = Connection::open_with_flags(source, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version > 0, "it is empty, or not triage's");
    db.execute(
        "VACUUM INTO ?1",
        [std::path::absolute(target)?
            .to_str()
            .context("the path is not UTF-8")?],
    )?;
    Ok(File::options().write(true).open(target)?.sync_all()?)
}

fn databases_in(folder: &Path) -> Vec<&'static str> {
    DATABASES
        .into_iter()
        .filter(|name| folder.join(name).is_file())
        .collect()
}

fn absent(removal: std::io::Result<()>) -> Result<()> {
    match removal {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).context("cannot remove the old data")
        }
        _ => Ok(()),
    }
}
