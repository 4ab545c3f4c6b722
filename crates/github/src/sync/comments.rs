//! Comments: in bulk from the repository's listing, then by issue wherever the counts disagree.
//!
//! The listing alone misses deleted comments, the old comments of an issue that was transferred
//! in, and those of an issue that was opened during the last sync.

use anyhow::Result;

use super::batches::Batches;
use super::listing::{Listed, Listing};
use super::{Run, tombstones};
use crate::Error;
use triage_history::{Change, Comment, Time};

pub const CURSOR: &str = "comments";
/// The counts that wait to be checked, in this sync or a later one.
pub const COUNTS: Batches = Batches("comment-counts");

/// Issues' numbers, each with how many comments GitHub says that it has.
type Counts = Vec<(u64, Option<u64>)>;

impl Listed for Comment {
    fn updated_at(&self) -> Time {
        self.changed_at()
    }
}

pub async fn read(run: &mut Run<'_>) -> Result<()> {
    let mut listing = Listing::<Comment>::new(
        &run.client,
        run.path("issues/comments?"),
        run.cursor(CURSOR).await?,
    );
    let mut count = 0;
    let is_listed = loop {
        let page = match listing.next_page().await {
            Ok(Some(page)) => page,
            Ok(None) => break true,
            Err(error @ (Error::RateLimited(_) | Error::NoAnswer { .. })) => {
                return Err(error.into());
            }
            Err(error) => {
                let gap = "comments were read issue by issue, which is slower";
                run.outcome.gaps.push(format!("{gap}: {error}"));
                break false;
            }
        };
        count += page.len();
        let numbered = page.into_iter().filter_map(|comment| {
            Some((comment.issue_url.rsplit('/').next()?.parse().ok()?, comment))
        });
        let mut changes = store_changes(run, numbered.collect()).await?;
        changes.extend(listing.checkpoint(CURSOR));
        run.apply(changes).await?;
        run.report_progress("comments", count, listing.reached);
    };
    reconcile(run, is_listed).await
}

async fn store_changes(run: &Run<'_>, comments: Vec<(u64, Comment)>) -> Result<Vec<Change>> {
    let mut changes = tombstones::lift_comments(run, &comments).await?;
    changes.extend(
        comments
            .into_iter()
            .map(|(number, comment)| Change::Comment { number, comment }),
    );
    Ok(changes)
}

async fn reconcile(run: &Run<'_>, is_listed: bool) -> Result<()> {
    let mut checked = 0;
    for index in (0..COUNTS.len(run).await?).rev() {
        let counts: Counts = COUNTS.get(run, index).await?;
        checked += counts.len();
        for (number, stored) in mismatched(run, counts, is_listed).await? {
            read_thread(run, number, stored).await?;
        }
        run.apply(COUNTS.truncate(run, index).await?).await?;
        run.report_progress("comment counts", checked, None);
    }
    Ok(())
}

/// The issues whose comments the listing has not accounted for, with the ids of the stored ones.
async fn mismatched(
    run: &Run<'_>,
    counts: Counts,
    is_listed: bool,
) -> Result<Vec<(u64, Vec<u64>)>> {
    run.with_store(move |store, repository| {
        let mut found = Vec::new();
        for (number, count) in counts {
            let thread = store.thread(repository, number)?;
            // GitHub counts hidden comments, so with a tombstone an equal count proves nothing.
            let is_listed = is_listed && store.tombstones(repository, number)?.is_empty();
            let is_whole = |stored: u64| match count {
                Some(count) => count == stored && (is_listed || count == 0),
                None => is_listed,
            };
            if let Some(thread) = thread.filter(|thread| !is_whole(thread.comments.len() as u64)) {
                let ids = thread.comments.iter().map(|comment| comment.id);
                found.push((number, ids.collect()));
            }
        }
        Ok(found)
    })
    .await
}

/// `stored` was read first, so a comment that a webhook brings meanwhile does not look deleted.
async fn read_thread(run: &Run<'_>, number: u64, mut stored: Vec<u64>) -> Result<()> {
    let issue = run.path(&format!("issues/{number}"));
    let target = format!("{issue}/comments?per_page=100");
    let comments = match run.client.all::<Comment>(&target).await {
        Err(Error::Gone(_)) => return run.apply(vec![Change::DeleteIssue { number }]).await,
        Err(Error::NotFound(_)) => return Ok(()),
        comments => comments?,
    };
    // A transferred issue redirects to its new home, whose comments are not this repository's.
    if comments
        .iter()
        .any(|c| !c.issue_url.is_empty() && !c.issue_url.ends_with(&issue))
    {
        return Ok(());
    }
    stored.retain(|id| comments.iter().all(|comment| comment.id != *id));
    let deleted = stored
        .into_iter()
        .map(|id| Change::DeleteComment { number, id });
    let numbered = comments.into_iter().map(|comment| (number, comment));
    let present = store_changes(run, numbered.collect()).await?;
    run.apply(deleted.chain(present).collect()).await
}
