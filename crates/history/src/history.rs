//! A data directory: the store of threads and their search indexes.

use std::path::Path;

use anyhow::Result;
use triage_engine::diagnosis::Related;
use triage_engine::project::ResolutionFile;

use crate::database::create_private;
use crate::index::{IndexState, Indexes};
use crate::resolve::Resolver;
use crate::store::{self, Repository, Store};

pub const INDEX_FOLDER: &str = "search";

pub struct History {
    pub store: Store,
    pub(crate) indexes: Indexes,
}

impl History {
    /// Opens the history in a data directory, and creates both if need be.
    pub fn open(data_dir: &Path) -> Result<Self> {
        create_private(data_dir)?;
        let store = Store::open(data_dir)?;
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

    /// The search index's state, and its size in bytes.
    pub fn index_status(&self, repository: &Repository) -> Result<(IndexState, u64)> {
        self.indexes.status(&self.store, repository)
    }

    /// Deletes all that is known of a repository.
    pub fn remove(&self, repository: &Repository) -> Result<()> {
        self.store.delete_repository(repository)?;
        self.indexes.remove(repository)
    }
}
