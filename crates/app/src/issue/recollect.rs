//! Rebuilds our [`Memory`](super::Memory) of an issue from its timeline, for a run that could keep none.

use anyhow::Result;
use serde_json::{Value, json};

use super::memory::Welcome;
use crate::Bot;
use crate::event::Event;
use triage_github::model::{Id, Repository};
use triage_github::{Client, Error};
use triage_history::{Author, Thread};

const QUERY: &str = include_str!("traces.graphql");

pub async fn recollect(
    bot: &Bot,
    client: &Client,
    event: &Event,
    repo: &Repository,
    issue: &Thread,
) -> Result<()> {
    let mut memory = bot.store.memory(repo.id, issue.number)?;
    // Each earlier command had a run of its own.
    let just_before = match &event.comment {
        Some(comment) => (comment.changed_at(), comment.id.saturating_sub(1)),
        None => (issue.changed_at(), Id::MAX),
    };
    memory.obeyed = Some(just_before);
    let traces = match traces(client, repo, issue.number).await {
        Err(error @ (Error::Refused { .. } | Error::NotFound(_))) => {
            tracing::warn!(%error, "cannot tell if our comment was deleted, so only a new issue gets one");
            memory.welcome.get_or_insert(Welcome::No);
            Vec::new()
        }
        traces => traces?,
    };
    // Every workflow acts under one login, so a label is ours only if the config names it.
    let project = bot.rules.get(bot, client, repo).await?;
    let configured: Vec<_> = project
        .iter()
        .flat_map(|project| project.config().labels.values().flatten())
        .collect();
    let is_us = |actor: &Value| bot.identity.is_author(&as_author(actor));
    for trace in &traces {
        match trace["__typename"].as_str() {
            Some("CommentDeletedEvent") => memory.deleted |= is_us(&trace["deletedCommentAuthor"]),
            Some("TransferredEvent") => memory.welcome = memory.welcome.or(Some(Welcome::No)),
            Some("LabeledEvent") if is_us(&trace["actor"]) => {
                let name = trace["label"]["name"]
                    .as_str()
                    .unwrap_or_default()
                    .to_lowercase();
                let ours = configured.iter().find(|label| label.to_lowercase() == name);
                let new = ours.filter(|label| !memory.labels.contains(label));
                memory.labels.extend(new.map(ToString::to_string));
            }
            _ => {}
        }
    }
    bot.store.remember(repo.id, issue.number, None, &memory)
}

async fn traces(client: &Client, repo: &Repository, number: Id) -> Result<Vec<Value>, Error> {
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
