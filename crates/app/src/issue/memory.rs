//! What we know of an issue that GitHub cannot tell us.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::orders::Stamp;
use super::remark::Marker;
use crate::fingerprint;
use triage_github::model::Id;
use triage_history::Thread;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// If none, the time when it was opened decides.
    pub(super) welcome: Option<Welcome>,
    pub(super) said: Option<Said>,
    /// What shadow mode would have said.
    pub(super) shadow: Option<Marker>,
    /// A post was begun whose end we did not see, and it may take effect up to this time.
    pub(super) unsettled_until: Option<DateTime<Utc>>,
    /// Someone deleted our comment.
    pub(super) deleted: bool,
    /// The labels that we added.
    pub(super) labels: Vec<String>,
    /// The last `/triage` that was carried out.
    pub(super) obeyed: Option<Stamp>,
    /// The version of the report that was last diagnosed.
    pub(super) examined: Option<String>,
    /// The [`version`] of the issue that was last attended to.
    pub seen: Option<String>,
}

/// Whether an issue may get a first comment unasked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Welcome {
    Yes,
    No,
}

/// Our comment, as we last wrote or saw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Said {
    pub id: Id,
    pub marker: Marker,
    pub at: DateTime<Utc>,
}

impl Memory {
    /// Times have whole seconds, so an issue from the very second of installing counts as older.
    pub fn is_backlog(&self, issue: &Thread, watched_since: DateTime<Utc>) -> bool {
        let unwelcome = self
            .welcome
            .map_or(issue.created_at <= watched_since, |welcome| {
                welcome == Welcome::No
            });
        unwelcome && self.said.is_none()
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
