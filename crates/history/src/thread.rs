//! An issue with its comments. It deserializes from GitHub's REST and webhook objects.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use triage_engine::{Asker, Report};

pub type Time = DateTime<Utc>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Thread {
    pub number: u64,
    pub title: String,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default, rename = "html_url", deserialize_with = "or_default")]
    pub url: String,
    #[serde(flatten)]
    pub author: Author,
    pub created_at: Time,
    pub updated_at: Option<Time>,
    #[serde(default, rename = "state", deserialize_with = "is_closed")]
    pub closed: bool,
    /// May be set on an issue that was reopened, and missing from an imported one that is closed.
    pub closed_at: Option<Time>,
    /// `completed`, `not_planned`, `duplicate` or `reopened`.
    pub state_reason: Option<String>,
    #[serde(default, deserialize_with = "label_names")]
    pub labels: Vec<String>,
    /// The pull request or commit that closed it.
    pub closing_url: Option<String>,
    /// The URL of the issue that it was marked a duplicate of.
    pub duplicate_of: Option<String>,
    /// Oldest first, once stored.
    #[serde(default, deserialize_with = "comments_unless_counted")]
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Comment {
    pub id: u64,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(default, rename = "html_url", deserialize_with = "or_default")]
    pub url: String,
    #[serde(flatten)]
    pub author: Author,
    pub created_at: Time,
    pub updated_at: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "RestAuthor")]
pub struct Author {
    /// Empty for a deleted account.
    pub login: String,
    /// `OWNER`, `MEMBER`, `COLLABORATOR`, `CONTRIBUTOR`, `NONE` and so on.
    pub association: String,
    pub bot: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Release {
    #[serde(rename = "tag_name")]
    pub tag: String,
    pub published_at: Time,
    /// The release notes, which may name the issues and pull requests that it carries.
    #[serde(default, rename = "body", deserialize_with = "or_default")]
    pub notes: String,
}

impl Thread {
    /// The thread as it stood just before `time`.
    ///
    /// Labels carry no time, so they go. So does all that is known of a closing that came later.
    pub fn before(mut self, time: Time) -> Self {
        self.comments.retain(|comment| comment.created_at < time);
        self.labels.clear();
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
            number: Some(self.number),
            login: &self.author.login,
            time: Some(self.created_at),
        })
    }
}

impl Author {
    pub fn is_maintainer(&self) -> bool {
        matches!(
            self.association.as_str(),
            "OWNER" | "MEMBER" | "COLLABORATOR"
        )
    }
}

#[derive(Deserialize)]
struct RestAuthor {
    user: Option<RestUser>,
    author_association: Option<String>,
}

#[derive(Default, Deserialize)]
struct RestUser {
    login: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl From<RestAuthor> for Author {
    fn from(rest: RestAuthor) -> Self {
        let user = rest.user.unwrap_or_default();
        let login = user.login.unwrap_or_default();
        Self {
            bot: user.kind.as_deref() == Some("Bot") || login.ends_with("[bot]"),
            association: rest.author_association.unwrap_or_default(),
            login,
        }
    }
}

fn or_default<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

fn is_closed<'de, D: Deserializer<'de>>(input: D) -> Result<bool, D::Error> {
    Ok(or_default(input)?.eq_ignore_ascii_case("closed"))
}

fn label_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let labels = Option::<Vec<Value>>::deserialize(input)?.unwrap_or_default();
    let name = |label: &Value| {
        label
            .get("name")
            .unwrap_or(label)
            .as_str()
            .map(str::to_owned)
    };
    Ok(labels.iter().filter_map(name).collect())
}

/// GitHub's own `comments` is a count; the import format puts the comments there.
fn comments_unless_counted<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Comment>, D::Error> {
    match Value::deserialize(input)? {
        Value::Null | Value::Number(_) => Ok(Vec::new()),
        comments => serde_json::from_value(comments)
            .map_err(|error| serde::de::Error::custom(format_args!("in `comments`: {error}"))),
    }
}
