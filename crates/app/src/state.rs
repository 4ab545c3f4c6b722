//! What we know of an issue that GitHub cannot tell us. It is stored as JSON, so the serialized names must stay.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::comment::Marker;
use crate::digest::fingerprint;
use triage_github::model::Id;
use triage_history::Thread;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct IssueState {
    /// If none, the time when it was opened decides.
    #[serde(rename = "welcome")]
    pub eligible: Option<Eligible>,
    #[serde(rename = "said")]
    pub posted: Option<Posted>,
    /// What shadow mode would have said.
    pub shadow: Option<Marker>,
    /// A post was begun whose end we did not see, and it may take effect up to this time.
    #[serde(rename = "unsettled_until")]
    pub pending_until: Option<DateTime<Utc>>,
    /// Someone deleted our comment.
    pub deleted: bool,
    /// The labels that we added.
    pub labels: Vec<String>,
    /// The last `/triage` that was carried out.
    #[serde(rename = "obeyed")]
    pub last_command: Option<Stamp>,
    /// The version of the report that was last diagnosed.
    #[serde(rename = "examined")]
    pub diagnosed: Option<String>,
    /// The [`version`] of the issue that was last handled.
    pub seen: Option<String>,
}

/// Orders commands in time: when the comment was last written, and its id.
pub type Stamp = (DateTime<Utc>, Id);

/// Whether an issue may get a first comment unasked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Eligible {
    Yes,
    No,
}

/// Our comment, as we last wrote or saw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Posted {
    pub id: Id,
    pub marker: Marker,
    pub at: DateTime<Utc>,
}

impl IssueState {
    /// Times have whole seconds, so an issue from the very second of installing counts as older.
    pub fn is_backlog(&self, issue: &Thread, watched_since: DateTime<Utc>) -> bool {
        let ineligible = self
            .eligible
            .map_or(issue.created_at <= watched_since, |eligible| {
                eligible == Eligible::No
            });
        ineligible && self.posted.is_none()
    }
}

/// Changes whenever the issue does, even twice in one second.
pub fn version(issue: &Thread) -> String {
    let fields = serde_json::json!([
        issue.updated_at.unwrap_or_default(),
        issue.title,
        issue.body,
        if issue.closed { "closed" } else { "open" },
        issue.locked,
        issue.labels,
        issue.comment_count.unwrap_or(0)
    ]);
    fingerprint(&fields.to_string())
}
