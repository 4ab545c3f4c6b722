//! Brings a repository's stored history up to date with GitHub.
//!
//! Each stage reads what changed since its cursor, oldest change first, and stores a page together
//! with the cursor that follows it. So a sync may be dropped at any point, and the next one goes on.

mod batches;
mod closings;
mod comments;
mod issues;
mod listing;
mod releases;
mod sweep;
mod tombstones;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::{Client, Error, Refusal, model};
pub use sweep::Sweep;
use triage_history::{Change, History, Repository, Store, Time};

#[derive(Clone, Default)]
pub struct Options {
    pub sweep: Sweep,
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
    /// Whether a sweep came to its end.
    pub swept: bool,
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
    if let Err(error) = read_all(&mut run).await {
        match error.downcast_ref().and_then(Error::refusal) {
            Some(Refusal::IssuesDisabled) => {
                let gap = "Issues is switched off in the repository's settings, so the history is kept as it is";
                run.outcome.gaps.push(gap.into());
            }
            _ => return Err(error),
        }
    }
    let repository = run.repository;
    blocking(history, move |history| history.update_index(&repository)).await?;
    Ok(run.outcome)
}

async fn read_all(run: &mut Run<'_>) -> Result<()> {
    ensure_has_issues(run.remote)?;
    let cursors = [
        issues::CURSOR,
        comments::CURSOR,
        closings::CURSOR,
        closings::DENIED_CURSOR,
    ];
    let is_sweep = sweep::begin(run, &cursors).await?;
    issues::read(run, is_sweep).await?;
    if is_sweep {
        sweep::drop_missing(run).await?;
    }
    comments::read(run).await?;
    closings::read(run).await?;
    releases::read(run).await?;
    if is_sweep {
        sweep::finish(run).await?;
    }
    Ok(())
}

/// Gives the refusal that a request for any of its issues would get. A listing would only look empty.
fn ensure_has_issues(repo: &model::Repository) -> Result<(), Error> {
    if repo.has_issues {
        return Ok(());
    }
    Err(Error::Refused {
        request: format!("GET /repos/{}/issues", repo.full_name),
        status: 410,
        kind: Refusal::IssuesDisabled,
        message: "Issues is switched off".into(),
    })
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

    /// Asks GitHub for the one issue.
    async fn has_issue(&self, number: u64) -> Result<bool, Error> {
        match self.client.issue(self.remote, number).await {
            Err(Error::Gone(_) | Error::NotFound(_)) => Ok(false),
            issue => Ok(!issue?.is_pull_request),
        }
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
