//! Keeps the stored history in step with events. All of this blocks.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::event::Event;
use triage_github::model::{Id, Issue, Repository};
use triage_history::{self as history, Change, History, Thread};

/// Records a repository's name and visibility, as GitHub has just given them.
pub fn register(history: &History, repo: &Repository) -> Result<history::Repository> {
    history.store.register(
        &repo.full_name,
        Some(repo.id.cast_unsigned()),
        Some(!repo.private),
    )
}

/// An event may be late, so its word is not taken that a known repository is public.
fn find(history: &History, repo: &Repository) -> Result<history::Repository> {
    match history.store.repository_by_id(repo.id.cast_unsigned())? {
        Some(known) if !repo.private && known.name == repo.full_name => Ok(known),
        Some(_) if !repo.private => {
            history
                .store
                .register(&repo.full_name, Some(repo.id.cast_unsigned()), None)
        }
        _ => register(history, repo),
    }
}

pub fn learn(history: &History, repo: &Repository, issue: &Issue, event: &Event) -> Result<()> {
    if issue.pull_request.is_some() {
        return Ok(());
    }
    let (stored, number) = (find(history, repo)?, issue.number.cast_unsigned());
    let change = match &event.comment {
        Some(comment) if event.action == "deleted" => Some(Change::DeleteComment {
            number,
            id: comment.id.cast_unsigned(),
        }),
        Some(comment) => Some(Change::Comment {
            number,
            comment: convert(comment)?,
        }),
        None => None,
    };
    let deletes = matches!(change, Some(Change::DeleteComment { .. }));
    history.store.apply(
        &stored,
        [Change::Issue(convert(issue)?)].into_iter().chain(change),
    )?;
    if deletes {
        history.update_index(&stored)
    } else {
        Ok(())
    }
}

/// The thread as all events so far have told of it.
pub fn recall(history: &History, repo: &Repository, number: Id) -> Result<Option<Thread>> {
    history
        .store
        .thread(&find(history, repo)?, number.cast_unsigned())
}

pub fn forget_issue(history: &History, repo: &Repository, number: Id) -> Result<()> {
    let stored = find(history, repo)?;
    history.store.apply(
        &stored,
        [Change::DeleteIssue {
            number: number.cast_unsigned(),
        }],
    )?;
    history.update_index(&stored)
}

pub fn forget_repository(history: &History, id: Id, name: &str) -> Result<()> {
    let imported = history
        .store
        .repository(name)?
        .filter(|stored| stored.github_id.is_none());
    let mut stored = history
        .store
        .repository_by_id(id.cast_unsigned())?
        .into_iter()
        .chain(imported);
    stored.try_for_each(|stored| history.remove(&stored))
}

/// Both kinds of type are in the field names of GitHub's API.
fn convert<T: DeserializeOwned>(object: &impl Serialize) -> Result<T> {
    Ok(serde_json::from_value(serde_json::to_value(object)?)?)
}
