//! Reads how one issue was closed from its GraphQL node.

use serde_json::Value;
use url::Url;

use triage_engine::github_names::locate;
use triage_history::Time;

pub struct Closing {
    pub number: u64,
    pub closing_url: Option<String>,
    pub duplicate_of: Option<String>,
}

impl Closing {
    /// `web` is the address of the site.
    pub fn read(issue: &Value, repo: &str, web: &Url) -> Option<Self> {
        let number = issue["number"].as_u64()?;
        let original = &issue["duplicateOf"];
        let original = original["repository"]["nameWithOwner"]
            .as_str()
            .zip(original["number"].as_u64());
        Some(Self {
            number,
            closing_url: closer(issue).map(Into::into),
            duplicate_of: original
                .map(|(name, number)| format!("{web}{name}/issues/{number}"))
                .or_else(|| marked_original(issue, repo, number).map(Into::into)),
        })
    }
}

pub fn updated_at(issue: &Value) -> Option<Time> {
    issue["updatedAt"].as_str()?.parse().ok()
}

/// Any list, and any item of it, may be null.
pub fn nodes(connection: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    connection["nodes"].as_array().into_iter().flatten()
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
    use serde_json::json;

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
