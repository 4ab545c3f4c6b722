//! An issue with its comments: the one model for GitHub's API, webhooks, imports and the store.

mod json;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use triage_engine::{Asker, Report};

use json::CommentJson;
pub(crate) use json::IssueJson;

pub type Time = DateTime<Utc>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "IssueJson", into = "IssueJson")]
pub struct Thread {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub url: String,
    pub author: Author,
    pub created_at: Time,
    pub updated_at: Option<Time>,
    pub closed: bool,
    /// May be set on an issue that was reopened, and missing from an imported one that is closed.
    pub closed_at: Option<Time>,
    /// `completed`, `not_planned`, `duplicate` or `reopened`.
    pub state_reason: Option<String>,
    /// Not stored.
    pub locked: bool,
    pub labels: Vec<String>,
    /// Such as `Bug` or `Feature`. An organisation names its own. Not stored.
    pub issue_type: Option<String>,
    /// GitHub lists pull requests among the issues. They are never stored.
    pub is_pull_request: bool,
    /// The pull request or commit that closed it.
    pub closing_url: Option<String>,
    /// The URL of the issue that it was marked a duplicate of.
    pub duplicate_of: Option<String>,
    /// What GitHub gives in place of the comments. Not stored.
    pub comment_count: Option<u64>,
    /// Oldest first, once stored.
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "CommentJson", into = "CommentJson")]
pub struct Comment {
    pub id: u64,
    pub body: String,
    pub url: String,
    /// The issue's address in the API, which is all that tells of its number. Not stored.
    pub issue_url: String,
    /// A maintainer or its author has hidden it. The store treats it as deleted.
    pub hidden: bool,
    pub author: Author,
    pub created_at: Time,
    pub updated_at: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Author {
    /// Empty for a deleted account.
    pub login: String,
    /// `OWNER`, `MEMBER`, `COLLABORATOR`, `CONTRIBUTOR`, `NONE` and so on.
    pub association: String,
    pub bot: bool,
    /// The GitHub App that it was written through. Not stored.
    pub app_id: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Release {
    #[serde(rename = "tag_name")]
    pub tag: String,
    pub published_at: Time,
    /// The release notes, which may name the issues and pull requests that it carries.
    #[serde(default, rename = "body", deserialize_with = "json::string_or_null")]
    pub notes: String,
}

impl Thread {
    pub fn changed_at(&self) -> Time {
        self.updated_at.unwrap_or(self.created_at)
    }

    /// A project may sort its issues by label or by type, so rules that name a label match the type too.
    pub fn labels_and_type(&self) -> Vec<String> {
        self.labels
            .iter()
            .chain(&self.issue_type)
            .cloned()
            .collect()
    }

    /// The thread as it stood just before `time`.
    ///
    /// Labels and the type carry no time, so they go. So does all that is known of a closing that came later.
    pub fn before(mut self, time: Time) -> Self {
        self.comments.retain(|comment| comment.created_at < time);
        self.labels.clear();
        self.issue_type = None;
        self.updated_at = None;
        if !(self.closed && self.closed_at.is_some_and(|closed| closed < time)) {
            self.closed = false;
            self.closed_at = None;
            self.state_reason = None;
            self.closing_url = None;
            self.duplicate_of = None;
        }
        self
    }

    /// The opening post, as it was asked when the issue was opened.
    pub fn report(&self) -> Report<'_> {
        Report::issue(&self.title, &self.body).asked_by(Asker {
            is_maintainer: self.author.is_maintainer(),
            number: Some(self.number),
            login: &self.author.login,
            time: Some(self.created_at),
            is_admitted: false,
        })
    }
}

impl Comment {
    pub fn changed_at(&self) -> Time {
        self.updated_at.unwrap_or(self.created_at)
    }
}

impl Author {
    /// Deleted accounts are all different people.
    pub fn is(&self, other: &Author) -> bool {
        !self.login.is_empty() && self.login.eq_ignore_ascii_case(&other.login)
    }

    /// Members whose membership is private appear as contributors.
    pub fn is_of_project(&self) -> bool {
        self.is_maintainer() || self.association == "CONTRIBUTOR"
    }

    /// A hint only: a member or a collaborator may have no right to write, and a private member shows as neither.
    pub fn is_maintainer(&self) -> bool {
        matches!(
            self.association.as_str(),
            "OWNER" | "MEMBER" | "COLLABORATOR"
        )
    }
}
