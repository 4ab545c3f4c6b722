//! What only GraphQL knows: the change that closed an issue, and the issue that it duplicates.
//!
//! Only a complete answer replaces what is stored. The cursor stops before an issue that GitHub lost. It passes one
//! that needs a permission, which may never come, and a second cursor remembers where to look when it does.

mod node;
mod query;

use anyhow::Result;
use serde_json::json;

use super::{Run, issues, set_cursor};
use crate::Error;
use node::Closing;
use query::{Coverage, Page, Query};
use triage_history::{Change, Time};

pub const CURSOR: &str = "closings";
/// Where the first page with a denial starts.
pub const DENIED_CURSOR: &str = "closings-denied";

/// After so many, GitHub is taken to be failing, and the rest waits for the next sync.
const MAX_LOST_PAGES: usize = 10;
const UNREAD: &str = "closing pull requests and duplicate marks were not read";
const DENIED: &str = "some closing pull requests or commits were not read: in a private repository, they need the \
    permissions Pull requests: read and Contents: read";

pub async fn read(run: &mut Run<'_>) -> Result<()> {
    if run.client.is_anonymous() {
        run.outcome
            .gaps
            .push(format!("{UNREAD}: GitHub's GraphQL API needs a token"));
        return Ok(());
    }
    if let Err(error) = read_pages(run).await {
        match error.downcast_ref() {
            None | Some(Error::RateLimited(_)) => return Err(error),
            Some(error) => run.outcome.gaps.push(format!("{UNREAD}: {error}")),
        }
    }
    if denied_since(run).await?.is_some() {
        run.outcome.gaps.push(DENIED.into());
    }
    Ok(())
}

async fn read_pages(run: &mut Run<'_>) -> Result<()> {
    rewind_if_granted(run).await?;
    let mut cursor: Option<Time> = run.cursor(CURSOR).await?;
    // An issue that changed after this may not be stored yet, so the next sync must see it again.
    let stored_up_to: Option<Time> = run.cursor(issues::CURSOR).await?;
    let mut query = Query::new(run.remote, cursor);
    let (mut count, mut lost_pages) = (0, 0);
    while lost_pages < MAX_LOST_PAGES {
        let page = query.fetch(&run.client).await?;
        let mut changes = changes(run, &page).await?;
        count += changes.len();
        if page.coverage() == Coverage::Denied && denied_since(run).await?.is_none() {
            changes.push(set_cursor(DENIED_CURSOR, Some(json!(cursor))));
        }
        if page.coverage() == Coverage::Lost {
            if lost_pages == 0 {
                let gap = "some closings were not read, and the next sync asks again";
                run.outcome
                    .gaps
                    .push(format!("{gap}: {}", page.first_error()));
            }
            lost_pages += 1;
        }
        let reached = page
            .issues()
            .filter_map(|(issue, _)| node::updated_at(issue))
            .max();
        if reached.is_some() && lost_pages == 0 {
            cursor = reached.min(stored_up_to);
            changes.push(set_cursor(CURSOR, Some(json!(cursor))));
        }
        run.apply(changes).await?;
        run.report_progress("closings", count, reached);
        if !query.advance(&page) {
            break;
        }
    }
    Ok(())
}

/// The inner `None` is the beginning of the history.
async fn denied_since(run: &Run<'_>) -> Result<Option<Option<Time>>> {
    run.cursor(DENIED_CURSOR).await
}

/// Asks for the first denied page again. If it is complete now, everything from there on is read again.
async fn rewind_if_granted(run: &Run<'_>) -> Result<()> {
    let Some(since) = denied_since(run).await? else {
        return Ok(());
    };
    let page = Query::new(run.remote, since).fetch(&run.client).await?;
    if page.coverage() == Coverage::Complete {
        let rewind = [
            set_cursor(CURSOR, Some(json!(since))),
            set_cursor(DENIED_CURSOR, None),
        ];
        run.apply(rewind.into()).await?;
    }
    Ok(())
}

/// An issue with a denial only fills in what the store lacks.
async fn changes(run: &Run<'_>, page: &Page) -> Result<Vec<Change>> {
    let web = run.client.host().web();
    let closings: Vec<_> = page
        .issues()
        .filter(|(_, coverage)| *coverage != Coverage::Lost)
        .filter_map(|(issue, coverage)| {
            Some((Closing::read(issue, &run.remote.full_name, &web)?, coverage))
        })
        .collect();
    run.with_store(move |store, repository| {
        let change = |(closing, coverage): (Closing, Coverage)| {
            let stored = match coverage {
                Coverage::Denied => store.thread(repository, closing.number)?,
                _ => None,
            };
            let stored = stored.unwrap_or_default();
            Ok(Change::Closing {
                number: closing.number,
                closing_url: stored.closing_url.or(closing.closing_url),
                duplicate_of: stored.duplicate_of.or(closing.duplicate_of),
            })
        };
        closings.into_iter().map(change).collect()
    })
    .await
}
