//! Brings back an issue or a comment that the store has as deleted or hidden, once GitHub shows it again.
//!
//! A listing may be older than the deletion, so each is asked for by itself first.

use anyhow::Result;

use super::Run;
use crate::Error;
use triage_history::{Change, Comment};

/// Takes the numbers of listed issues.
pub async fn lift_issues(run: &Run<'_>, numbers: &[u64]) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for (number, comment) in
        with_tombstone(run, numbers.iter().map(|&number| (number, None)).collect()).await?
    {
        if run.has_issue(number).await? {
            changes.push(Change::Restore { number, comment });
        }
    }
    Ok(changes)
}

/// Takes listed comments, each with its issue's number.
pub async fn lift_comments(run: &Run<'_>, comments: &[(u64, Comment)]) -> Result<Vec<Change>> {
    let shown = comments.iter().filter(|(_, comment)| !comment.hidden);
    let keys = shown.map(|(number, comment)| (*number, Some(comment.id)));
    let mut changes = Vec::new();
    for (number, comment) in with_tombstone(run, keys.collect()).await? {
        match run
            .client
            .comment(run.remote, comment.unwrap_or_default())
            .await
        {
            Ok(current) if !current.hidden => changes.push(Change::Restore { number, comment }),
            Ok(_) | Err(Error::NotFound(_) | Error::Gone(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(changes)
}

/// Those of these issues and comments that have a tombstone.
async fn with_tombstone(
    run: &Run<'_>,
    keys: Vec<(u64, Option<u64>)>,
) -> Result<Vec<(u64, Option<u64>)>> {
    run.with_store(move |store, repository| {
        let mut found = Vec::new();
        for (number, comment) in keys {
            if store.tombstones(repository, number)?.contains(&comment) {
                found.push((number, comment));
            }
        }
        Ok(found)
    })
    .await
}
