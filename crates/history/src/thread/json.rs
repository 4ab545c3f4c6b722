//! Issues and comments as GitHub's REST API and webhooks spell them.
//!
//! The import format and the App's queue use the same spelling. GitHub leaves out or nulls nearly any field.

use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::{Author, Comment, Thread, Time};

#[derive(Serialize, Deserialize)]
pub struct IssueJson {
    number: u64,
    title: Option<String>,
    body: Option<String>,
    html_url: Option<String>,
    user: Option<UserJson>,
    author_association: Option<String>,
    #[serde(default)]
    performed_via_github_app: Value,
    created_at: Option<Time>,
    updated_at: Option<Time>,
    state: Option<String>,
    closed_at: Option<Time>,
    state_reason: Option<String>,
    #[serde(default)]
    locked: Value,
    labels: Option<Vec<Value>>,
    #[serde(rename = "type", default)]
    issue_type: Value,
    #[serde(default, deserialize_with = "presence")]
    pull_request: Value,
    closing_url: Option<String>,
    duplicate_of: Option<String>,
    comments: Option<Comments>,
}

#[derive(Serialize, Deserialize)]
pub struct CommentJson {
    id: u64,
    body: Option<String>,
    html_url: Option<String>,
    #[serde(default)]
    issue_url: Value,
    /// An object that gives the reason, if the comment is hidden.
    #[serde(default)]
    minimized: Value,
    user: Option<UserJson>,
    author_association: Option<String>,
    #[serde(default)]
    performed_via_github_app: Value,
    created_at: Option<Time>,
    updated_at: Option<Time>,
}

#[derive(Default, Serialize, Deserialize)]
struct UserJson {
    login: Option<String>,
    #[serde(rename = "type")]
    account_type: Option<String>,
}

/// GitHub gives a count. The import format gives the comments.
#[derive(Serialize)]
#[serde(untagged)]
enum Comments {
    Count(Option<u64>),
    List(Vec<CommentJson>),
}

impl IssueJson {
    /// Converts an imported issue, which must have what GitHub may leave out: a title and creation times.
    pub fn into_complete_thread(self) -> serde_json::Result<Thread> {
        if self.title.is_none() {
            return Err(Error::missing_field("title"));
        }
        if self.created_at.is_none() {
            return Err(Error::missing_field("created_at"));
        }
        if let Some(Comments::List(comments)) = &self.comments
            && comments.iter().any(|comment| comment.created_at.is_none())
        {
            return Err(Error::custom("in `comments`: missing field `created_at`"));
        }
        Ok(self.into())
    }
}

impl From<IssueJson> for Thread {
    fn from(json: IssueJson) -> Self {
        let (comment_count, comments) = match json.comments {
            Some(Comments::Count(count)) => (count, Vec::new()),
            Some(Comments::List(list)) => (None, list.into_iter().map(Into::into).collect()),
            None => (None, Vec::new()),
        };
        Self {
            number: json.number,
            title: json.title.unwrap_or_default(),
            body: json.body.unwrap_or_default(),
            url: json.html_url.unwrap_or_default(),
            author: author(
                json.user,
                json.author_association,
                &json.performed_via_github_app,
            ),
            created_at: json.created_at.unwrap_or_default(),
            updated_at: json.updated_at,
            closed: json
                .state
                .is_some_and(|state| state.eq_ignore_ascii_case("closed")),
            closed_at: json.closed_at,
            state_reason: json.state_reason,
            locked: json.locked == true,
            labels: json.labels.iter().flatten().filter_map(name).collect(),
            issue_type: name(&json.issue_type),
            is_pull_request: !json.pull_request.is_null(),
            closing_url: json.closing_url,
            duplicate_of: json.duplicate_of,
            comment_count,
            comments,
        }
    }
}

impl From<Thread> for IssueJson {
    fn from(thread: Thread) -> Self {
        let comments = match thread.comment_count {
            None if !thread.comments.is_empty() => {
                Comments::List(thread.comments.into_iter().map(Into::into).collect())
            }
            count => Comments::Count(count),
        };
        Self {
            number: thread.number,
            title: Some(thread.title),
            body: Some(thread.body),
            html_url: Some(thread.url),
            user: Some(user(&thread.author)),
            performed_via_github_app: app(&thread.author),
            author_association: Some(thread.author.association),
            created_at: Some(thread.created_at),
            updated_at: thread.updated_at,
            state: Some(if thread.closed { "closed" } else { "open" }.into()),
            closed_at: thread.closed_at,
            state_reason: thread.state_reason,
            locked: thread.locked.into(),
            labels: Some(thread.labels.into_iter().map(Into::into).collect()),
            issue_type: thread.issue_type.into(),
            pull_request: thread.is_pull_request.then(|| json!({})).into(),
            closing_url: thread.closing_url,
            duplicate_of: thread.duplicate_of,
            comments: Some(comments),
        }
    }
}

impl From<CommentJson> for Comment {
    fn from(json: CommentJson) -> Self {
        Self {
            id: json.id,
            body: json.body.unwrap_or_default(),
            url: json.html_url.unwrap_or_default(),
            hidden: !matches!(json.minimized, Value::Null | Value::Bool(false)),
            issue_url: json.issue_url.as_str().unwrap_or_default().into(),
            author: author(
                json.user,
                json.author_association,
                &json.performed_via_github_app,
            ),
            created_at: json.created_at.unwrap_or_default(),
            updated_at: json.updated_at,
        }
    }
}

impl From<Comment> for CommentJson {
    fn from(comment: Comment) -> Self {
        Self {
            id: comment.id,
            body: Some(comment.body),
            html_url: Some(comment.url),
            minimized: comment.hidden.then(|| json!({})).into(),
            issue_url: comment.issue_url.into(),
            user: Some(user(&comment.author)),
            performed_via_github_app: app(&comment.author),
            author_association: Some(comment.author.association),
            created_at: Some(comment.created_at),
            updated_at: comment.updated_at,
        }
    }
}

impl<'de> Deserialize<'de> for Comments {
    /// An untagged enum would hide what is wrong with a comment.
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Value::deserialize(input)? {
            Value::Number(count) => Ok(Self::Count(count.as_u64())),
            list => serde_json::from_value(list)
                .map(Self::List)
                .map_err(|error| Error::custom(format_args!("in `comments`: {error}"))),
        }
    }
}

fn author(user: Option<UserJson>, association: Option<String>, app: &Value) -> Author {
    let user = user.unwrap_or_default();
    let login = user.login.unwrap_or_default();
    Author {
        bot: user.account_type.as_deref() == Some("Bot") || login.ends_with("[bot]"),
        association: association.unwrap_or_default(),
        app_id: app["id"].as_u64(),
        login,
    }
}

fn user(author: &Author) -> UserJson {
    UserJson {
        login: Some(author.login.clone()),
        account_type: Some(if author.bot { "Bot" } else { "User" }.into()),
    }
}

fn app(author: &Author) -> Value {
    author.app_id.map(|id| json!({"id": id})).into()
}

/// A label or an issue type is a name, or an object that has one.
fn name(named: &Value) -> Option<String> {
    named.get("name").unwrap_or(named).as_str().map(Into::into)
}

/// Keeps only whether the field is null.
fn presence<'de, D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
    let value = Option::<IgnoredAny>::deserialize(input)?;
    Ok(value.map(|_| json!({})).into())
}

pub fn string_or_null<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored_and_read(thread: &Thread) -> Thread {
        serde_json::from_value(json!(thread)).unwrap()
    }

    #[test]
    fn an_issue_may_lack_all_but_its_number() {
        let json =
            json!({"number": 3, "user": null, "body": null, "labels": ["a", {"name": "b"}, null]});
        let thread: Thread = serde_json::from_value(json).unwrap();
        assert_eq!(thread.labels, ["a", "b"]);
        assert!(!thread.author.is(&Author::default()));
        assert_eq!(stored_and_read(&thread), thread);
    }

    #[test]
    fn what_the_first_release_queued_is_read() {
        let issue = json!({
            "number": 7, "title": "t", "body": "b", "user": {"login": "ci", "type": "Bot"},
            "author_association": "NONE", "state": "closed", "state_reason": null, "locked": true,
            "labels": ["bug"], "html_url": "u", "comments": 2, "pull_request": {},
            "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-02T00:00:00Z", "closed_at": null,
        });
        let thread: Thread = serde_json::from_value(issue).unwrap();
        assert!(thread.closed && thread.locked && thread.is_pull_request && thread.author.bot);
        assert_eq!(thread.comment_count, Some(2));
        assert_eq!(stored_and_read(&thread), thread);

        let comment = json!({
            "id": 9, "body": "b", "user": {"login": "", "type": ""}, "author_association": "OWNER",
            "html_url": "u", "issue_url": "i/7", "performed_via_github_app": {"id": 5, "slug": null},
            "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-02T00:00:00Z",
        });
        let comment: Comment = serde_json::from_value(comment).unwrap();
        assert_eq!(comment.author.app_id, Some(5));
        assert_eq!(
            serde_json::from_value::<Comment>(json!(comment)).unwrap(),
            comment
        );
    }

    #[test]
    fn an_imported_issue_needs_its_title_and_times() {
        let time = "2026-01-01T00:00:00Z";
        for (json, missing) in [
            (json!({"number": 1, "created_at": time}), "`title`"),
            (
                json!({"number": 1, "title": null, "created_at": time}),
                "`title`",
            ),
            (json!({"number": 1, "title": ""}), "`created_at`"),
            (
                json!({"number": 1, "title": "", "created_at": time, "comments": [{"id": 1}]}),
                "`comments`",
            ),
        ] {
            let json: IssueJson = serde_json::from_value(json).unwrap();
            let error = json.into_complete_thread().unwrap_err().to_string();
            assert!(error.contains(missing), "{error}");
        }
    }
}
