//! Syncs of history, in the background. Comments never wait for one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tracing::Instrument;

use super::Service;
use crate::metrics::{self, Counter};
use crate::store::Watched;
use triage_github::model::{Id, Repository};

const SYNCS_AT_ONCE: usize = 4;

pub struct Syncs {
    tasks: Mutex<Tasks>,
    turns: Semaphore,
}

#[derive(Default)]
struct Tasks {
    by_repository: HashMap<Id, JoinHandle<()>>,
    /// An installation syncs one repository at a time, so that it takes one turn at most.
    lines: HashMap<Id, Arc<Semaphore>>,
}

impl Default for Syncs {
    fn default() -> Self {
        Self {
            tasks: Mutex::default(),
            turns: Semaphore::new(SYNCS_AT_ONCE),
        }
    }
}

impl Syncs {
    pub async fn stop(&self, repository: Id) {
        let task = self.tasks().by_repository.remove(&repository);
        if let Some(task) = task {
            task.abort();
            task.await.ok();
        }
    }

    fn tasks(&self) -> MutexGuard<'_, Tasks> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Does nothing if the repository has one under way. One that fails is started again by the next catch-up.
pub fn start(service: &Arc<Service>, watched: &Watched, repo: &Repository) -> Result<()> {
    let mut tasks = service.syncs.tasks();
    tasks.by_repository.retain(|_, task| !task.is_finished());
    if tasks.by_repository.contains_key(&repo.id) {
        return Ok(());
    }
    service.bot.store.set_synced(repo.id, None)?;
    let line = tasks
        .lines
        .entry(watched.installation)
        .or_insert_with(|| Arc::new(Semaphore::new(1)))
        .clone();
    let span = tracing::info_span!(parent: None, "sync", repo = repo.full_name);
    let (service, watched, remote) = (service.clone(), watched.clone(), repo.clone());
    let task = async move {
        let _turns = (line.acquire().await, service.syncs.turns.acquire().await);
        let client = service.app.installation(watched.installation);
        let result = service.bot.sync(&client, &watched, &remote).await;
        metrics::count(
            Counter::Syncs,
            if result.is_ok() { "done" } else { "failed" },
        );
        if let Err(error) = result {
            tracing::warn!(
                error = format!("{error:#}"),
                "the sync stopped, and will go on later"
            );
        }
    };
    tasks
        .by_repository
        .insert(repo.id, tokio::spawn(task.instrument(span)));
    Ok(())
}
