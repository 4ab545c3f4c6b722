//! Rebuilds an issue's state from its timeline, for a run of the Action, which can store none.

use anyhow::Result;
use serde_json::{Value, json};

use crate::bot::Bot;
use crate::event::Event;
use crate::state::Eligible;
use triage_github::model::{Id, Repository};
use triage_github::{Client, Error};
use triage_history::{Author, Thread};

const QUERY: &str = include_str!("timeline.graphql");

pub async fn restore_state(
    bot: &Bot,
    client: &Client,
    event: &Event,
    repo: &Repository,
    issue: &Thread,
) -> Result<()> {
    let mut state = bot.store.state(repo.id, issue.number)?;
    // Each earlier command had a run of its own.
    let just_before = match &event.comment {
        Some(comment) => (comment.changed_at(), comment.id.saturating_sub(1)),
        None => (issue.changed_at(), Id::MAX),
    };
    state.last_command = Some(just_before);
    let timeline = match timeline(client, repo, issue.number).await {
        Err(error @ (Error::Refused { .. } | Error::NotFound(_))) => {
            tracing::warn!(%error, "cannot tell if our comment was deleted, so only a new issue gets one");
            state.eligible.get_or_insert(Eligible::No);
            Vec::new()
        }
        timeline => timeline?,
    };
    // Every workflow acts under one login, so a label is ours only if the config names it.
    let project = bot.project(client, repo).await?;
    let configured: Vec<_> = project
        .iter()
        .flat_map(|project| project.config().labels.values().flatten())
        .collect();
    let is_us = |actor: &Value| bot.identity.is_author(&as_author(actor));
    for item in &timeline {
        match item["__typename"].as_str() {
            Some("CommentDeletedEvent") => state.deleted |= is_us(&item["deletedCommentAuthor"]),
            Some("TransferredEvent") => state.eligible = state.eligible.or(Some(Eligible::No)),
            Some("LabeledEvent") if is_us(&item["actor"]) => {
                let name = item["label"]["name"]
                    .as_str()
                    .unwrap_or_default()
                    .to_lowercase();
                let ours = configured.iter().find(|label| label.to_lowercase() == name);
                let new = ours.filter(|label| !state.labels.contains(label));
                state.labels.extend(new.map(ToString::to_string));
            }
            _ => {}
        }
    }
    bot.store.set_state(repo.id, issue.number, None, &state)
}

async fn timeline(client: &Client, repo: &Repository, number: Id) -> Result<Vec<Value>, Error> {
    let (owner, name) = repo.full_name.split_once('/').unwrap_or_default();
    let data: Value = client
        .graphql(
            QUERY,
            json!({"owner": owner, "name": name, "number": number}),
        )
        .await?;
    let nodes = data["repository"]["issue"]["timelineItems"]["nodes"].as_array();
    nodes
        .cloned()
        .ok_or_else(|| Error::NotFound(format!("timeline of {}#{number}", repo.full_name)))
}

/// GraphQL gives a bot's login without the ending that it has everywhere else.
fn as_author(actor: &Value) -> Author {
    let text = |name: &str| actor[name].as_str().unwrap_or_default();
    let (login, kind) = (text("login").trim_end_matches("[bot]"), text("__typename"));
    let ending = if kind == "Bot" { "[bot]" } else { "" };
    Author {
        login: format!("{login}{ending}"),
        bot: kind == "Bot",
        ..Author::default()
    }
}
