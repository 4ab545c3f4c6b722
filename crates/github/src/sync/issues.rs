//! The issues themselves, without the pull requests that GitHub lists among them.

use std::collections::HashSet;

use anyhow::Result;

use super::listing::{Listed, Listing};
use super::{Run, comments};
use crate::Error;
use triage_history::{Change, Thread, Time};

pub const CURSOR: &str = "issues";

impl Listed for Thread {
    fn updated_at(&self) -> Time {
        self.changed_at()
    }
}

pub async fn read(run: &mut Run<'_>) -> Result<()> {
    let mut listing = Listing::<Thread>::new(
        &run.client,
        run.path("issues?state=all&"),
        run.cursor(CURSOR).await?,
    );
    let mut listed = HashSet::new();
    while let Some(mut page) = listing.next_page().await? {
        page.retain(|issue| !issue.is_pull_request);
        listed.extend(page.iter().map(|issue| issue.number));
        run.outcome.changed += count_changed(run, &page).await?;
        let counts = page.iter().map(|issue| (issue.number, issue.comment_count));
        let mut changes = comments::expect(run, counts.collect()).await?;
        changes.extend(page.into_iter().map(Change::Issue));
        changes.extend(listing.checkpoint(CURSOR));
        run.apply(changes).await?;
        run.report_progress("issues", listed.len(), listing.reached);
    }
    let gap = |time| format!("GitHub would not list all the issues that changed at {time}");
    run.outcome.gaps.extend(listing.skipped.map(gap));
    if run.options.full {
        drop_missing(run, &listed).await?;
    }
    Ok(())
}

async fn count_changed(run: &Run<'_>, page: &[Thread]) -> Result<u64> {
    let versions: Vec<_> = page
        .iter()
        .map(|issue| (issue.number, issue.updated_at))
        .collect();
    run.with_store(move |store, repository| {
        let mut changed = 0;
        for (number, updated_at) in versions {
            let stored = store.thread(repository, number)?;
            changed += u64::from(stored.is_none_or(|stored| stored.updated_at < updated_at));
        }
        Ok(changed)
    })
    .await
}

/// An issue that the listing lacked may have been opened since, so each is asked for by itself.
async fn drop_missing(run: &mut Run<'_>, listed: &HashSet<u64>) -> Result<()> {
    let stored = run.with_store(|store, repository| store.numbers(repository));
    for number in stored.await? {
        if listed.contains(&number) {
            continue;
        }
        match run.client.issue(run.remote, number).await {
            Ok(issue) if !issue.is_pull_request => {}
            Ok(_) | Err(Error::Gone(_) | Error::NotFound(_)) => {
                run.apply(vec![Change::DeleteIssue { number }]).await?;
                run.outcome.removed += 1;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
