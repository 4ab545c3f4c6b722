//! A sweep reads everything again and drops the issues that are gone, whose events may have been lost.
//!
//! Its state is stored with the cursors, so any later sync finishes one that was interrupted.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::json;

use super::batches::Batches;
use super::{Run, set_cursor};
use crate::Error;
use triage_history::Change;

/// Set while a sweep is under way.
const CURSOR: &str = "sweep";
/// The numbers of the issues that it has listed.
pub const LISTED: Batches = Batches("sweep-listed");
const ISSUES_PER_CHECK: usize = 100;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sweep {
    /// Start none, but finish one that is under way.
    #[default]
    Continue,
    /// Start one unless one is under way.
    Start,
    /// Start from the beginning in any case.
    Restart,
}

/// Says whether a sweep is under way now. Starting one clears the stages' `cursors`.
pub async fn begin(run: &Run<'_>, cursors: &[&str]) -> Result<bool> {
    let is_under_way = run.cursor(CURSOR).await?.unwrap_or(false);
    match (run.options.sweep, is_under_way) {
        (Sweep::Continue, _) | (Sweep::Start, true) => Ok(is_under_way),
        (Sweep::Start, false) | (Sweep::Restart, _) => {
            let mut changes = LISTED.truncate(run, 0).await?;
            changes.extend(cursors.iter().map(|name| set_cursor(name, None)));
            changes.push(set_cursor(CURSOR, Some(json!(true))));
            run.apply(changes).await.map(|()| true)
        }
    }
}

/// An issue that the listing lacked may have been opened since, so each is asked for by itself.
pub async fn drop_missing(run: &mut Run<'_>) -> Result<()> {
    let mut listed = HashSet::new();
    for index in 0..LISTED.len(run).await? {
        listed.extend(LISTED.get::<u64>(run, index).await?);
    }
    let mut unlisted = run
        .with_store(|store, repository| store.numbers(repository))
        .await?;
    unlisted.retain(|number| !listed.contains(number));
    for numbers in unlisted.chunks(ISSUES_PER_CHECK) {
        let mut deletions = Vec::new();
        for &number in numbers {
            if !run.has_issue(number).await? {
                deletions.push(Change::DeleteIssue { number });
            }
        }
        if !deletions.is_empty() {
            // Every issue looks gone once Issues is switched off or the repository is out of reach.
            let current = run.client.repository(&run.remote.full_name).await?;
            if current.id != run.remote.id {
                return Err(Error::Gone(run.remote.full_name.clone()).into());
            }
            super::ensure_has_issues(&current)?;
            run.outcome.removed += deletions.len() as u64;
            run.apply(deletions).await?;
        }
    }
    Ok(())
}

pub async fn finish(run: &mut Run<'_>) -> Result<()> {
    let mut changes = LISTED.truncate(run, 0).await?;
    changes.push(set_cursor(CURSOR, None));
    run.apply(changes).await?;
    run.outcome.swept = true;
    Ok(())
}
