//! The folder that holds an App's credentials.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub const KEY: &str = "private-key.pem";
pub const SETTINGS: &str = "triage.env";
pub const CONFIG: &str = "triage.toml";

pub struct Folder(PathBuf);

impl Folder {
    /// GitHub hands out the credentials only once, so all that can fail is tried before the App exists.
    pub fn prepare(path: &Path, config: &str) -> Result<Self> {
        for file in [KEY, SETTINGS].map(|name| path.join(name)) {
            ensure!(
                file.symlink_metadata().is_err(),
                "{} exists and will not be overwritten: choose another --dir",
                file.display()
            );
        }
        let (is_new, folder) = (!path.exists(), Self(path.into()));
        triage_history::database::create_private(path)?;
        if is_new {
            folder.write(".gitignore", "*\n")?;
        }
        if !path.join(CONFIG).exists() {
            folder.write(CONFIG, config)?;
        }
        folder.draft("a test of the disk")?;
        Ok(folder)
    }

    /// The values must need no quotes: a shell, systemd and Compose all read the file, each with its own rules.
    pub fn save(&self, key: &str, settings: &[(&str, &str)]) -> Result<()> {
        self.write(KEY, key)?;
        let lines = settings
            .iter()
            .map(|(name, value)| format!("{name}={value}\n"));
        self.write(SETTINGS, &lines.collect::<String>())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let saved = self.draft(text)?.persist_noclobber(self.path(name));
        saved
            .map(drop)
            .with_context(|| format!("cannot write {}", self.path(name).display()))
    }

    /// A temporary file has mode 0600 from the start.
    fn draft(&self, text: &str) -> Result<NamedTempFile> {
        let write = || {
            let mut file = NamedTempFile::new_in(&self.0)?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all().map(|()| file)
        };
        write().with_context(|| format!("cannot write to {}", self.0.display()))
    }
}
