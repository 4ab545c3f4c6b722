//! The fields that we use of GitHub's objects, in REST answers and webhooks alike.
//!
//! octocrab's own types reject real data, such as a deleted user, so nearly everything here may be absent.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Deserializer, Serialize};

/// An id or an issue number, signed as SQLite stores it.
pub type Id = i64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct User {
    /// Empty for a deleted account.
    pub login: String,
    #[serde(rename = "type")]
    pub kind: String,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind == "Bot" || self.login.ends_with("[bot]")
    }

    pub fn is(&self, other: &User) -> bool {
        !self.login.is_empty() && self.login.eq_ignore_ascii_case(&other.login)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    pub id: Id,
    pub full_name: String,
    #[serde(default)]
    pub private: bool,
    #[serde(default)]
    pub archived: bool,
    pub default_branch: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    pub number: Id,
    #[serde(default, deserialize_with = "or_default")]
    pub title: String,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default, deserialize_with = "or_default")]
    pub user: User,
    #[serde(default, deserialize_with = "or_default")]
    pub author_association: String,
    #[serde(default, deserialize_with = "or_default")]
    pub state: String,
    pub state_reason: Option<String>,
    #[serde(default)]
    pub locked: bool,
    #[serde(default, deserialize_with = "label_names")]
    pub labels: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub html_url: String,
    /// How many it has.
    #[serde(default, deserialize_with = "count")]
    pub comments: u64,
    /// Present if this is a pull request, which GitHub lists among the issues.
    pub pull_request: Option<PullRequest>,
    #[serde(default)]
    pub created_at: DateTime<Utc>,
    #[serde(default)]
    pub updated_at: DateTime<Utc>,
    pub closed_at: Option<DateTime<Utc>>,
}

impl Issue {
    pub fn is_closed(&self) -> bool {
        self.state == "closed"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub id: Id,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default, deserialize_with = "or_default")]
    pub user: User,
    #[serde(default, deserialize_with = "or_default")]
    pub author_association: String,
    #[serde(default, deserialize_with = "or_default")]
    pub html_url: String,
    /// Ends in the issue's number, which a comment has no field for.
    #[serde(default)]
    pub issue_url: String,
    pub performed_via_github_app: Option<AppProfile>,
    #[serde(default)]
    pub created_at: DateTime<Utc>,
    #[serde(default)]
    pub updated_at: DateTime<Utc>,
}

impl Comment {
    /// A hint only: a member or a collaborator may have no right to write, and a private member shows as none.
    pub fn is_by_associate(&self) -> bool {
        matches!(
            &*self.author_association,
            "OWNER" | "MEMBER" | "COLLABORATOR"
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppProfile {
    #[serde(default)]
    pub id: u64,
    pub slug: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    pub id: Id,
    #[serde(default, deserialize_with = "time_or_seconds")]
    pub created_at: Option<DateTime<Utc>>,
    #[serde(default, deserialize_with = "time_or_seconds")]
    pub suspended_at: Option<DateTime<Utc>>,
}

/// An entry of a folder.
#[derive(Debug, Deserialize)]
pub struct Entry {
    pub path: String,
    /// `file`, `dir`, `symlink` or `submodule`.
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub sha: String,
    #[serde(default)]
    pub size: u64,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

fn count<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    Ok(serde_json::Value::deserialize(input)?.as_u64().unwrap_or(0))
}

/// A label is a name or an object.
fn label_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let labels: Vec<serde_json::Value> = or_default(input)?;
    Ok(labels
        .iter()
        .filter_map(|label| label.as_str().or(label["name"].as_str()))
        .map(String::from)
        .collect())
}

fn time_or_seconds<'de, D: Deserializer<'de>>(input: D) -> Result<Option<DateTime<Utc>>, D::Error> {
    let time = serde_json::Value::deserialize(input)?;
    Ok(match time.as_i64() {
        Some(seconds) => DateTime::from_timestamp(seconds, 0),
        None => time.as_str().and_then(|time| time.parse().ok()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issue_may_lack_its_author_and_body_and_survives_storage() {
        let json =
            r#"{"number": 3, "user": null, "body": null, "labels": ["a", {"name": "b"}, null]}"#;
        let issue: Issue = serde_json::from_str(json).unwrap();
        assert_eq!(issue.labels, ["a", "b"]);
        assert!(!issue.user.is(&User::default()));
        assert_eq!(
            serde_json::from_str::<Issue>(&serde_json::to_string(&issue).unwrap()).unwrap(),
            issue
        );
    }
}
