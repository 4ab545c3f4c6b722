//! The issues themselves, without the pull requests that GitHub lists among them.

use std::collections::HashSet;

use anyhow::Result;

use super::listing::{Listed, Listing};
use super::{Run, comments, sweep, tombstones};
use triage_history::{Change, Thread, Time};

pub const CURSOR: &str = "issues";

impl Listed for Thread {
    fn updated_at(&self) -> Time {
        self.changed_at()
    }
}

pub async fn read(run: &mut Run<'_>, is_sweep: bool) -> Result<()> {
    let path = run.path("issues?state=all&");
    let mut listing = Listing::<Thread>::new(&run.client, path, run.cursor(CURSOR).await?);
    let mut listed = HashSet::new();
    while let Some(mut page) = listing.next_page().await? {
        page.retain(|issue| !issue.is_pull_request);
        let numbers: Vec<_> = page.iter().map(|issue| issue.number).collect();
        listed.extend(numbers.iter().copied());
        run.outcome.changed += count_changed(run, &page).await?;
        let mut changes = tombstones::lift_issues(run, &numbers).await?;
        if is_sweep {
            changes.extend(sweep::LISTED.push(run, numbers).await?);
        }
        let counts = page.iter().map(|issue| (issue.number, issue.comment_count));
        changes.extend(comments::COUNTS.push(run, counts.collect()).await?);
        changes.extend(page.into_iter().map(Change::Issue));
        changes.extend(listing.checkpoint(CURSOR));
        run.apply(changes).await?;
        run.report_progress("issues", listed.len(), listing.reached);
    }
    let gap = |time| format!("GitHub would not list all the issues that changed at {time}");
    run.outcome.gaps.extend(listing.skipped.map(gap));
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
