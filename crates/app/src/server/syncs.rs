//! Syncs of history, in the background. Comments never wait for one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use tokio::task::JoinHandle;
use tracing::Instrument;

use super::{Service, requote};
use crate::metrics::{self, Counter};
use crate::slots::Slots;
use crate::store::Watched;
use triage_github::model::{Id, Repository};

const MAX_SYNCS: u32 = 4;

pub struct Syncs {
    /// By repository.
    tasks: Mutex<Tasks>,
    slots: Slots,
}

type Tasks = HashMap<Id, JoinHandle<()>>;

impl Default for Syncs {
    fn default() -> Self {
        Self {
            tasks: Mutex::default(),
            slots: Slots::new(MAX_SYNCS, 1),
        }
    }
}

impl Syncs {
    pub async fn stop(&self, repository: Id) {
        let task = self.tasks().remove(&repository);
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
    tasks.retain(|_, task| !task.is_finished());
    if tasks.contains_key(&repo.id) {
        return Ok(());
    }
    service.bot.store.set_synced(repo.id, None)?;
    let span = tracing::info_span!(parent: None, "sync", repo = repo.full_name);
    let (service, watched, remote) = (service.clone(), watched.clone(), repo.clone());
    let task = async move {
        let _slot = service.syncs.slots.acquire(watched.installation).await;
        let client = service.app.installation(watched.installation);
        let result = service.bot.sync(&client, &watched, &remote).await;
        // Even a sync that stopped may have found a deletion.
        let result = result.and(requote::after_change_in(&service, remote.id));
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
    tasks.insert(repo.id, tokio::spawn(task.instrument(span)));
    Ok(())
}
