//! Brings a repository's stored history up to date with GitHub.
//!
//! Each stage reads what changed since its cursor, oldest change first, and stores a page together
//! with the cursor that follows it. So a sync may be dropped at any point, and the next one goes on.

mod closings;
mod comments;
mod issues;
mod listing;
mod releases;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::{Client, model};
use triage_history::{Change, History, Repository, Store, Time};

#[derive(Clone, Default)]
pub struct Options {
    /// Reads everything again, and drops the issues that were deleted or transferred.
    pub full: bool,
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

#[derive(Clone, Copy)]
pub enum Progress {
    /// How many of something have been read, and the time of the latest change among them.
    Read {
        what: &'static str,
        count: usize,
        up_to: Option<Time>,
    },
    /// For a rate limit, or before a failed request is repeated.
    Waiting(Duration),
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// Issues that are new or have changed.
    pub changed: u64,
    pub removed: u64,
    /// What GitHub would not give, and why. The rest is stored all the same.
    pub gaps: Vec<String>,
}

/// Waits out rate limits, so on a large tracker the first call can take hours.
pub async fn sync(
    client: &Client,
    history: &Arc<History>,
    remote: &model::Repository,
    options: Options,
) -> Result<Outcome> {
    let (name, id) = (remote.full_name.clone(), remote.id);
    let public = !remote.private;
    let register = move |history: &History| history.store.register(&name, Some(id), Some(public));
    let on_wait = options.clone();
    let mut run = Run {
        client: client.with_retries(move |wait| on_wait.report(Progress::Waiting(wait))),
        repository: blocking(history, register).await?,
        history: history.clone(),
        remote,
        options,
        outcome: Outcome::default(),
    };
    if run.options.full {
        let cursors = [issues::CURSOR, comments::CURSOR, closings::CURSOR];
        run.apply(cursors.map(|name| set_cursor(name, None)).into())
            .await?;
    }
    issues::read(&mut run).await?;
    comments::read(&mut run).await?;
    closings::read(&mut run).await?;
    releases::read(&mut run).await?;
    let repository = run.repository;
    blocking(history, move |history| history.update_index(&repository)).await?;
    Ok(run.outcome)
}

impl Options {
    fn report(&self, progress: Progress) {
        if let Some(on_progress) = &self.on_progress {
            on_progress(progress);
        }
    }
}

/// What the stages of one sync share.
struct Run<'a> {
    client: Client,
    history: Arc<History>,
    remote: &'a model::Repository,
    repository: Repository,
    options: Options,
    outcome: Outcome,
}

impl Run<'_> {
    fn path(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.remote.full_name)
    }

    fn report_progress(&self, what: &'static str, count: usize, up_to: Option<Time>) {
        self.options.report(Progress::Read { what, count, up_to });
    }

    async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store, &Repository) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let repository = self.repository.clone();
        blocking(&self.history, move |history| {
            work(&history.store, &repository)
        })
        .await
    }

    async fn apply(&self, changes: Vec<Change>) -> Result<()> {
        self.with_store(|store, repository| store.apply(repository, changes))
            .await
    }

    /// A cursor that cannot be read is as good as none: its stage starts over.
    async fn cursor<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let name = name.to_owned();
        let value = self.with_store(move |store, repository| store.cursor(repository, &name));
        Ok(value
            .await?
            .and_then(|value| serde_json::from_str(&value).ok()))
    }
}

fn set_cursor(name: &str, value: Option<serde_json::Value>) -> Change {
    Change::Cursor {
        name: name.into(),
        value: value.map(|value| value.to_string()),
    }
}

async fn blocking<T: Send + 'static>(
    history: &Arc<History>,
    work: impl FnOnce(&History) -> Result<T> + Send + 'static,
) -> Result<T> {
    let history = history.clone();
    tokio::task::spawn_blocking(move || work(&history)).await?
}
