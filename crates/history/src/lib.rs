//! A repository's past threads, and finding the ones that answer a new report.
//!
//! [`Store`] holds the threads. `index` finds candidates, `rank` orders them, `mining` and `resolve`
//! say how each ended, `written` adds the starter and maintainers' resolutions, and `gate` and `find` decide
//! what is shown. Everything here blocks, and a [`History`] can be shared between threads.

mod find;
mod gate;
mod import;
mod index;
mod links;
mod lookup;
mod mining;
mod rank;
mod release;
mod replay;
mod resolve;
mod search;
mod store;
mod thread;
mod written;

use std::path::Path;

use anyhow::{Context, Result};

pub use import::import;
use index::Indexes;
pub use lookup::Lookup;
use resolve::Resolver;
pub use search::search;
pub use store::{Change, Repository, Store};
pub use thread::{Author, Comment, Release, Thread, Time};
use triage_engine::diagnosis::Related;
use triage_engine::project::ResolutionFile;

pub const FILE_NAME: &str = store::FILE_NAME;
pub const INDEX_FOLDER: &str = "search";

pub struct History {
    pub store: Store,
    indexes: Indexes,
}

impl History {
    /// Opens the history in a data directory, and creates both if need be.
    pub fn open(data_dir: &Path) -> Result<Self> {
        let mut builder = std::fs::DirBuilder::new();
        // It may come to hold the issues of private repositories.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let created = builder.recursive(true).create(data_dir);
        created
            .with_context(|| format!("cannot create the data directory {}", data_dir.display()))?;
        let store = Store::open(&data_dir.join(store::FILE_NAME))?;
        Ok(Self {
            store,
            indexes: Indexes::new(data_dir.join(INDEX_FOLDER)),
        })
    }

    /// Creates nothing, and needs no write access.
    pub fn open_existing(data_dir: &Path) -> Result<Option<Self>> {
        data_dir
            .join(store::FILE_NAME)
            .exists()
            .then(|| Self::open(data_dir))
            .transpose()
    }

    /// One thread with its resolution. None if it is not stored, or is excluded.
    pub fn show(
        &self,
        repository: &Repository,
        number: u64,
        resolutions: &[ResolutionFile],
    ) -> Result<Option<Related>> {
        Resolver::new(&self.store, vec![repository.clone()], resolutions)
            .related(repository, number, None)
    }

    /// Brings the search index up to date now. Otherwise the next query does.
    pub fn update_index(&self, repository: &Repository) -> Result<()> {
        self.indexes.update(&self.store, repository).map(drop)
    }

    pub fn rebuild_index(&self, repository: &Repository) -> Result<()> {
        self.indexes.rebuild(&self.store, repository).map(drop)
    }

    /// `current`, `behind`, `unusable` or `missing`, and the size in bytes.
    pub fn index_status(&self, repository: &Repository) -> Result<(&'static str, u64)> {
        self.indexes.status(&self.store, repository)
    }

    /// Deletes all that is known of a repository.
    pub fn remove(&self, repository: &Repository) -> Result<()> {
        self.store.delete_repository(repository)?;
        self.indexes.remove(repository)
    }
}
