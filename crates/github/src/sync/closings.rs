//! What only GraphQL knows: the change that closed an issue, and the issue that it duplicates.

use anyhow::Result;
use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{Run, issues, set_cursor};
use crate::Error;
use triage_engine::github_names::locate;
use triage_history::{Change, Time};

pub const CURSOR: &str = "closings";

const QUERY: &str = include_str!("closings.graphql");
/// Fields that older Enterprise Servers lack. Each has a line of the query to itself.
const NEWER_FIELDS: [&str; 3] = [
    "duplicateOf",
    "closedByPullRequestsReferences",
    "stateReason",
];
const PAGE: u8 = 50;
/// For when a whole page takes GitHub longer than the ten seconds that it allows itself.
const SMALL_PAGE: u8 = 10;

struct Query {
    text: String,
    variables: Value,
}

pub async fn read(run: &mut Run<'_>) -> Result<()> {
    let (owner, name) = run.remote.full_name.split_once('/').unwrap_or_default();
    let since: Option<Time> = run.cursor(CURSOR).await?;
    let since = since.map(|time| time - TimeDelta::seconds(1));
    // An issue that changed after this may not be stored yet, so the next sync must see it again.
    let stored_up_to: Option<Time> = run.cursor(issues::CURSOR).await?;
    let mut query = Query {
        text: QUERY.into(),
        variables: json!({"owner": owner, "name": name, "first": PAGE, "after": null, "since": since}),
    };
    let mut count = 0;
    loop {
        let page = match query.page(run).await {
            Ok(page) => page,
            Err(error @ Error::RateLimited(_)) => return Err(error.into()),
            Err(error) => {
                let gap = "closing pull requests and duplicate marks were not read";
                run.outcome.gaps.push(format!("{gap}: {error}"));
                return Ok(());
            }
        };
        let mut changes: Vec<_> = nodes(&page).filter_map(|n| closing(run, n)).collect();
        count += changes.len();
        let times = nodes(&page).filter_map(|node| node["updatedAt"].as_str()?.parse().ok());
        let reached: Option<Time> = times.max();
        if reached.is_some() {
            changes.push(set_cursor(CURSOR, Some(json!(reached.min(stored_up_to)))));
        }
        run.apply(changes).await?;
        run.report_progress("closings", count, reached);
        let after = &page["pageInfo"]["endCursor"];
        if page["pageInfo"]["hasNextPage"] != true || *after == query.variables["after"] {
            return Ok(());
        }
        query.variables["after"] = after.clone();
    }
}

impl Query {
    async fn page(&mut self, run: &Run<'_>) -> Result<Value, Error> {
        loop {
            let answer = run.client.graphql(&self.text, self.variables.clone());
            match answer.await.map(|mut data: Value| {
                let page = data.pointer_mut("/repository/issues").map(Value::take);
                page.filter(Value::is_object)
            }) {
                Ok(Some(page)) => return Ok(page),
                Ok(None) => return Err(Error::NotFound(run.path("issues"))),
                Err(error) if self.ask_for_less(&error) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Whether a smaller query is left to try.
    fn ask_for_less(&mut self, error: &Error) -> bool {
        if let Error::Refused { message, .. } = error {
            let before = self.text.len();
            for field in NEWER_FIELDS.iter().filter(|field| message.contains(*field)) {
                let lines = self.text.split_inclusive('\n');
                self.text = lines.filter(|line| !line.contains(field)).collect();
            }
            return self.text.len() < before;
        }
        error.is_uncertain()
            && std::mem::replace(&mut self.variables["first"], SMALL_PAGE.into()) == PAGE
    }
}

/// Any list, and any item of it, may be null.
fn nodes(connection: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    connection["nodes"].as_array().into_iter().flatten()
}

fn closing(run: &Run<'_>, issue: &Value) -> Option<Change> {
    let number = issue["number"].as_u64()?;
    let original = &issue["duplicateOf"];
    let named = original["repository"]["nameWithOwner"].as_str();
    let original = named.zip(original["number"].as_u64());
    let web = run.client.host().web();
    Some(Change::Closing {
        number,
        closing_url: closer(issue).map(Into::into),
        duplicate_of: original
            .map(|(name, number)| format!("{web}{name}/issues/{number}"))
            .or_else(|| marked_original(issue, &run.remote.full_name, number).map(Into::into)),
    })
}

/// What closed it last or, if a person did, the last merged pull request that is linked to it.
fn closer(issue: &Value) -> Option<&str> {
    let is_merged = |change: &&Value| change["merged"] == true || change["__typename"] == "Commit";
    let closed = nodes(&issue["timelineItems"]).rfind(|event| event["__typename"] == "ClosedEvent");
    let is_completed = issue["stateReason"].as_str().unwrap_or("COMPLETED") == "COMPLETED";
    let linked = nodes(&issue["closedByPullRequestsReferences"]).filter(|_| is_completed);
    let mut changes = linked.chain(closed.map(|event| &event["closer"]));
    changes.rfind(is_merged)?["url"].as_str()
}

/// The events also stand on the original's timeline, where they mark another issue.
fn marked_original<'a>(issue: &'a Value, repo: &str, number: u64) -> Option<&'a str> {
    let last = nodes(&issue["timelineItems"]).rfind(|event| {
        let copy = event["duplicate"]["url"].as_str().and_then(locate);
        copy.is_some_and(|copy| copy.0.eq_ignore_ascii_case(repo) && copy.1 == number)
    })?;
    last["canonical"]["url"]
        .as_str()
        .filter(|_| last["__typename"] == "MarkedAsDuplicateEvent")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(number: u64) -> String {
        format!("https://github.com/a/b/issues/{number}")
    }

    #[test]
    fn a_mark_counts_on_the_copy_until_it_is_withdrawn() {
        let event = |kind| json!({"__typename": kind, "canonical": {"url": url(1)}, "duplicate": {"url": url(2)}});
        let (marked, unmarked) = (
            event("MarkedAsDuplicateEvent"),
            event("UnmarkedAsDuplicateEvent"),
        );
        let issue = json!({"timelineItems": {"nodes": [marked, null]}});
        assert_eq!(marked_original(&issue, "a/b", 2), Some(&*url(1)));
        assert_eq!(marked_original(&issue, "a/b", 1), None);
        let issue = json!({"timelineItems": {"nodes": [marked, unmarked]}});
        assert_eq!(marked_original(&issue, "a/b", 2), None);
    }

    #[test]
    fn only_a_merged_change_of_the_last_closing_counts() {
        let closed = |closer| json!({"__typename": "ClosedEvent", "closer": closer});
        let mut issue = json!({
            "stateReason": "COMPLETED",
            "timelineItems": {"nodes": [closed(json!({"__typename": "Commit", "url": "first try"})), closed(Value::Null)]},
            "closedByPullRequestsReferences": {"nodes": [{"url": "merged", "merged": true}, {"url": "dropped", "merged": false}]},
        });
        assert_eq!(closer(&issue), Some("merged"));
        issue["stateReason"] = "NOT_PLANNED".into();
        assert_eq!(closer(&issue), None);
    }
}
