//! Keeps the stored history in step with events.

use anyhow::Result;
use tokio::task::block_in_place;

use crate::event::Event;
use triage_github::model::{Id, Repository};
use triage_github::{Client, Error};
use triage_history::{self as history, Change, History, Thread};

/// Records a repository's name and visibility, as GitHub has just given them.
pub fn register(history: &History, repo: &Repository) -> Result<history::Repository> {
    history
        .store
        .register(&repo.full_name, Some(repo.id), Some(!repo.private))
}

/// An event may be late, so it never makes a known repository public.
fn find(history: &History, repo: &Repository) -> Result<history::Repository> {
    match history.store.repository_by_id(repo.id)? {
        Some(known) if !repo.private && known.name == repo.full_name => Ok(known),
        Some(_) if !repo.private => history.store.register(&repo.full_name, Some(repo.id), None),
        _ => register(history, repo),
    }
}

pub fn store_event(
    history: &History,
    repo: &Repository,
    issue: &Thread,
    event: &Event,
) -> Result<()> {
    if issue.is_pull_request {
        return Ok(());
    }
    let (stored, number) = (find(history, repo)?, issue.number);
    let change = match &event.comment {
        Some(comment) if event.action == "deleted" => Some(Change::DeleteComment {
            number,
            id: comment.id,
        }),
        Some(comment) => Some(Change::Comment {
            number,
            comment: comment.clone(),
        }),
        None => None,
    };
    let deletes = matches!(change, Some(Change::DeleteComment { .. }));
    history.store.apply(
        &stored,
        [Change::Issue(issue.clone())].into_iter().chain(change),
    )?;
    if deletes {
        block_in_place(|| history.update_index(&stored))
    } else {
        Ok(())
    }
}

/// Hiding a comment arrives as an edit that does not say so, so GitHub is asked.
pub async fn drop_if_hidden(
    history: &History,
    client: &Client,
    repo: &Repository,
    issue: &Thread,
    event: &Event,
) -> Result<()> {
    let Some(edited) = event.comment.as_ref().filter(|_| event.action == "edited") else {
        return Ok(());
    };
    if issue.is_pull_request || edited.author.bot {
        return Ok(());
    }
    let current = match client.comment(repo, edited.id).await {
        Err(Error::NotFound(_) | Error::Gone(_) | Error::Refused { .. }) => return Ok(()),
        current => current?,
    };
    if !current.hidden {
        return Ok(());
    }
    let stored = find(history, repo)?;
    let deletion = Change::DeleteComment {
        number: issue.number,
        id: edited.id,
    };
    history.store.apply(&stored, [deletion])?;
    block_in_place(|| history.update_index(&stored))
}

/// The thread as the events so far describe it.
pub fn stored_thread(history: &History, repo: &Repository, number: Id) -> Result<Option<Thread>> {
    history.store.thread(&find(history, repo)?, number)
}

pub fn forget_issue(history: &History, repo: &Repository, number: Id) -> Result<()> {
    let stored = find(history, repo)?;
    history
        .store
        .apply(&stored, [Change::DeleteIssue { number }])?;
    block_in_place(|| history.update_index(&stored))
}

pub fn forget_repository(history: &History, id: Id, name: &str) -> Result<()> {
    let imported = history
        .store
        .repository(name)?
        .filter(|stored| stored.github_id.is_none());
    let mut stored = history
        .store
        .repository_by_id(id)?
        .into_iter()
        .chain(imported);
    stored.try_for_each(|stored| block_in_place(|| history.remove(&stored)))
}
