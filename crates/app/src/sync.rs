//! Syncs a repository's history, with or without a server.

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use crate::bot::Bot;
use crate::store::Watched;
use triage_github::model::Repository;
use triage_github::sync::{self, Sweep};
use triage_github::{Client, Optional};

/// Only reading everything again shows a deletion whose event was lost.
const SWEEP_INTERVAL: TimeDelta = TimeDelta::days(30);

pub fn is_sweep_due(watched: &Watched) -> bool {
    Utc::now() - watched.swept_at > SWEEP_INTERVAL
}

impl Bot {
    /// May be dropped at any point, and the next call goes on from there.
    pub async fn sync(&self, client: &Client, watched: &Watched, repo: &Repository) -> Result<()> {
        let started = Utc::now();
        // It may have been renamed or made private while this waited.
        let current = client.repository(&repo.full_name).await.optional()?;
        let current = current.filter(|current| current.id == repo.id);
        let options = sync::Options {
            sweep: if is_sweep_due(watched) {
                Sweep::Start
            } else {
                Sweep::Continue
            },
            ..sync::Options::default()
        };
        let outcome = sync::sync(
            client,
            &self.history,
            current.as_ref().unwrap_or(repo),
            options,
        )
        .await?;
        tracing::info!(changed = outcome.changed, removed = outcome.removed, gaps = ?outcome.gaps, "synced");
        if outcome.swept {
            self.store.set_swept(repo.id)?;
        }
        self.store.set_synced(repo.id, Some(started))
    }
}
