//! Comments: in bulk from the repository's listing, then by issue wherever the counts disagree.
//!
//! The listing alone misses deleted comments, the old comments of an issue that was transferred
//! in, and those of an issue that was opened during the last sync.

use anyhow::Result;
use serde_json::json;

use super::listing::{Listed, Listing};
use super::{Run, set_cursor};
use crate::Error;
use triage_history::{Change, Comment, Time};

pub const CURSOR: &str = "comments";
/// How many batches of counts wait to be checked. Each is stored under this name and its place.
const BATCHES: &str = "comment-counts";

/// Issues' numbers, each with how many comments GitHub says that it has.
type Counts = Vec<(u64, Option<u64>)>;

impl Listed for Comment {
    fn updated_at(&self) -> Time {
        self.changed_at()
    }
}

fn into_change(comment: Comment) -> Option<Change> {
    let number = comment.issue_url.rsplit('/').next()?.parse().ok()?;
    Some(Change::Comment { number, comment })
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
        let changes = page.into_iter().filter_map(into_change);
        run.apply(changes.chain(listing.checkpoint(CURSOR)).collect())
            .await?;
        run.report_progress("comments", count, listing.reached);
    };
    reconcile(run, is_listed).await
}

/// The changes that leave these counts for [`reconcile`], in this sync or a later one.
pub async fn expect(run: &Run<'_>, counts: Counts) -> Result<Vec<Change>> {
    let place: usize = run.cursor(BATCHES).await?.unwrap_or(0);
    Ok(vec![
        set_cursor(&batch(place), Some(json!(counts))),
        set_cursor(BATCHES, Some(json!(place + 1))),
    ])
}

async fn reconcile(run: &Run<'_>, is_listed: bool) -> Result<()> {
    let mut checked = 0;
    for place in (0..run.cursor(BATCHES).await?.unwrap_or(0)).rev() {
        let counts: Counts = run.cursor(&batch(place)).await?.unwrap_or_default();
        checked += counts.len();
        for (number, stored) in mismatched(run, counts, is_listed).await? {
            read_thread(run, number, stored).await?;
        }
        let done = vec![
            set_cursor(&batch(place), None),
            set_cursor(BATCHES, Some(json!(place))),
        ];
        run.apply(done).await?;
        run.report_progress("comment counts", checked, None);
    }
    Ok(())
}

fn batch(place: usize) -> String {
    format!("{BATCHES}.{place}")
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
    let present = comments
        .into_iter()
        .map(|comment| Change::Comment { number, comment });
    run.apply(deleted.chain(present).collect()).await
}
