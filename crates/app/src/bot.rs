//! What the server and the Action share between events: the engine, the databases and the loaded projects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Semaphore;

use crate::identity::Identity;
use crate::ingest;
use crate::projects::{Loader, ProjectCache};
use crate::store::{Gone, Store};
use triage_engine::{Engine, Past, Project};
use triage_github::Client;
use triage_github::model::{Id, Repository};
use triage_history::{History, Lookup};

/// These bound memory. Attachments have their own turns, so that large logs cannot hold up all others.
const DIAGNOSES_AT_ONCE: usize = 4;
const ATTACHMENT_READS_AT_ONCE: usize = 2;

pub struct Bot {
    pub identity: Identity,
    pub engine: Engine,
    pub store: Store,
    pub history: Arc<History>,
    pub(super) data_dir: PathBuf,
    pub(super) projects: ProjectCache,
    pub(super) diagnoses: Semaphore,
    pub(super) attachment_reads: Semaphore,
}

impl Bot {
    pub fn open(data_dir: &Path, identity: Identity, engine: Engine) -> Result<Self> {
        Ok(Self {
            identity,
            engine,
            history: Arc::new(History::open(data_dir)?),
            store: Store::open(data_dir)?,
            data_dir: data_dir.into(),
            projects: ProjectCache::default(),
            diagnoses: Semaphore::new(DIAGNOSES_AT_ONCE),
            attachment_reads: Semaphore::new(ATTACHMENT_READS_AT_ONCE),
        })
    }

    /// The repository's own settings, signatures and resolutions. None if one is broken and has no good version.
    pub async fn project(
        &self,
        client: &Client,
        repo: &Repository,
    ) -> Result<Option<Arc<Project>>> {
        match self.projects.get(repo.id) {
            Some(loaded) => Ok(loaded.project.clone()),
            None => self.reload_project(client, repo).await,
        }
    }

    pub async fn reload_project(
        &self,
        client: &Client,
        repo: &Repository,
    ) -> Result<Option<Arc<Project>>> {
        let loader = Loader {
            engine: &self.engine,
            store: &self.store,
            identity: &self.identity,
            client,
            repo,
        };
        // Taken out, so that nothing is posted under old settings if GitHub fails now.
        let loaded = loader.load(self.projects.remove(repo.id)).await?;
        self.projects.insert(repo.id, loaded.clone());
        Ok(loaded.project.clone())
    }

    /// The history of the repository with this name. Trouble with it does not hold back a diagnosis.
    pub fn past<'a>(&'a self, repo: &'a str) -> impl Past + 'a {
        let lookup = Lookup {
            history: Some(&self.history),
            repo,
        };
        lookup.or_warn(|error| {
            tracing::warn!(error = format!("{error:#}"), "history was not searched")
        })
    }

    pub(super) fn forget_issue(&self, repo: &Repository, number: Id) -> Result<()> {
        self.store.set_gone(
            Gone::Issue {
                repository: repo.id,
                number,
            },
            true,
        )?;
        self.store.forget_issue(repo.id, number)?;
        ingest::forget_issue(&self.history, repo, number)
    }

    pub fn forget_repository(&self, id: Id, name: &str) -> Result<()> {
        ingest::forget_repository(&self.history, id, name)?;
        self.projects.remove(id);
        self.store.forget_repository(id)
    }
}
