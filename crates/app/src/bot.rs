//! Handles one event about one repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Semaphore;
use tokio::task::block_in_place;

use super::event::Event;
use super::identity::Identity;
use super::rules::RuleBook;
use super::store::{Gone, Store};
use super::{issue, knowledge};
use triage_engine::Engine;
use triage_github::model::{Id, Repository};
use triage_github::{Client, Optional};
use triage_history::History;

/// These bound memory. Attachments have their own turns, so that large logs cannot hold up all others.
const DIAGNOSES_AT_ONCE: usize = 4;
const ATTACHMENT_READS_AT_ONCE: usize = 2;

pub struct Bot {
    pub identity: Identity,
    pub engine: Engine,
    pub store: Store,
    pub history: Arc<History>,
    pub(super) data_dir: PathBuf,
    pub(super) rules: RuleBook,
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
            rules: RuleBook::default(),
            diagnoses: Semaphore::new(DIAGNOSES_AT_ONCE),
            attachment_reads: Semaphore::new(ATTACHMENT_READS_AT_ONCE),
        })
    }

    /// Safe to repeat, and after an error it should be. Needs a multi-threaded runtime, and one caller at a time for
    /// each repository.
    pub async fn handle(&self, client: &Client, installation: Id, event: &Event) -> Result<()> {
        let Some(repo) = &event.repository else {
            return Ok(());
        };
        if self.store.is_gone(Gone::Installation(installation))?
            || self.store.is_gone(Gone::Repository {
                installation,
                id: repo.id,
            })?
        {
            issue::Reason::Uninstalled.log();
            return Ok(());
        }
        let watched = self.store.watch(repo, installation, event.received_at)?;
        match (&*event.name, &event.issue) {
            ("push", _) => self.rules.reload(self, client, repo).await.map(drop),
            ("repository", _) => {
                // The event may be late, and a repository that has turned private must stay so.
                let current = client.repository(&repo.full_name).await.optional()?;
                let current = current.filter(|current| current.id == repo.id);
                self.rules.forget(repo.id);
                self.store.watch(
                    current.as_ref().unwrap_or(repo),
                    installation,
                    event.received_at,
                )?;
                block_in_place(|| {
                    knowledge::register(&self.history, current.as_ref().unwrap_or(repo))
                })
                .map(drop)
            }
            ("issues", Some(issue)) if event.removes_issue() => {
                self.forget_issue(repo, issue.number)
            }
            (_, Some(issue)) => {
                // Trouble with the history is tried again, but does not hold back the comment.
                let learned =
                    block_in_place(|| knowledge::learn(&self.history, repo, issue, event));
                issue::attend(self, client, event, repo, issue, watched.since).await?;
                learned
            }
            _ => Ok(()),
        }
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
        block_in_place(|| knowledge::forget_issue(&self.history, repo, number))
    }

    pub fn forget_repository(&self, id: Id, name: &str) -> Result<()> {
        block_in_place(|| knowledge::forget_repository(&self.history, id, name))?;
        self.rules.forget(id);
        self.store.forget_repository(id)
    }
}
