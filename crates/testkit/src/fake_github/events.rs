//! What people do, and the webhook events that tell of it.

use std::sync::atomic::{AtomicU64, Ordering};

use aws_lc_rs::hmac;
use serde_json::{Value, json};

use super::world::now;
use super::{Issue, IssueKey, World, shapes};

pub const WEBHOOK_SECRET: &str = "a secret for tests";

#[derive(Clone, Debug)]
pub struct Event {
    pub name: &'static str,
    /// A clone is a redelivery.
    pub guid: String,
    pub payload: Value,
}

impl Event {
    pub fn new(name: &'static str, payload: Value) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let guid = format!(
            "00000000-0000-4000-8000-{:012x}",
            COUNT.fetch_add(1, Ordering::Relaxed)
        );
        Self {
            name,
            guid,
            payload,
        }
    }

    /// The signed request that delivers it as JSON.
    pub fn request(&self, client: &reqwest::Client, url: &str) -> reqwest::RequestBuilder {
        self.request_with(client, url, "application/json", self.payload.to_string())
    }

    pub fn request_with(
        &self,
        client: &reqwest::Client,
        url: &str,
        content_type: &str,
        body: String,
    ) -> reqwest::RequestBuilder {
        client
            .post(url)
            .header("content-type", content_type)
            .header("x-github-event", self.name)
            .header("x-github-delivery", &self.guid)
            .header("x-hub-signature-256", sign(WEBHOOK_SECRET, body.as_bytes()))
            .body(body)
    }
}

/// The value of `X-Hub-Signature-256`.
pub fn sign(secret: &str, body: &[u8]) -> String {
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body);
    format!("sha256={}", hex(tag.as_ref()))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl World {
    pub fn open(&mut self, repo: i64, title: &str, body: &str) -> (IssueKey, Event) {
        let key = self.add_issue(repo, "reporter", title, body);
        (key, self.issue_event(key, "opened"))
    }

    pub fn edit(&mut self, key: IssueKey, body: &str) -> Event {
        self.change(key, "edited", |issue| issue.body = body.into())
    }

    pub fn close(&mut self, key: IssueKey) -> Event {
        self.change(key, "closed", |issue| {
            (issue.closed_at, issue.state_reason) = (Some(now()), Some("completed"))
        })
    }

    pub fn change(
        &mut self,
        key: IssueKey,
        action: &str,
        change: impl FnOnce(&mut Issue),
    ) -> Event {
        change(self.touch(key));
        self.issue_event(key, action)
    }

    pub fn transfer(&mut self, key: IssueKey, to: i64) -> (IssueKey, Event) {
        let moved = self.add_issue(to, "", "", "");
        *self.issue(moved) = Issue {
            id: self.next_id(),
            number: moved.1,
            timeline: vec![json!({"__typename": "TransferredEvent"})],
            ..self.issue(key).clone()
        };
        (
            moved,
            self.change(key, "transferred", |issue| {
                issue.transferred_to = Some(moved)
            }),
        )
    }

    pub fn say(&mut self, key: IssueKey, author: &str, body: &str) -> (i64, Event) {
        let id = self.add_comment(key, author, body);
        (id, self.comment_event(key, id, "created"))
    }

    pub fn edit_comment(&mut self, key: IssueKey, id: i64, body: &str) -> Event {
        self.touch(key);
        let comment = self.comment(key, id);
        (comment.body, comment.updated_at) = (body.into(), now());
        self.comment_event(key, id, "edited")
    }

    /// Hides or shows a comment. GitHub sends an edit, whose payload does not say which.
    pub fn hide_comment(&mut self, key: IssueKey, id: i64, hidden: bool) -> Event {
        let comment = self.comment(key, id);
        (comment.hidden, comment.updated_at) = (hidden, now());
        let mut event = self.comment_event(key, id, "edited");
        event.payload["comment"]
            .as_object_mut()
            .unwrap()
            .remove("minimized");
        event
    }

    pub fn delete_comment(&mut self, key: IssueKey, id: i64) -> Event {
        let event = self.comment_event(key, id, "deleted");
        let author = super::graphql::actor(&self.comment(key, id).author);
        self.issue(key)
            .timeline
            .push(json!({"__typename": "CommentDeletedEvent", "deletedCommentAuthor": author}));
        self.touch(key).comments.retain(|comment| comment.id != id);
        event
    }

    /// Writes a file on the default branch.
    pub fn push(&mut self, repo: i64, path: &str, text: &str) -> Event {
        self.repo(repo).files.insert(path.into(), text.into());
        let commits = json!([{"added": [], "modified": [path], "removed": []}]);
        self.repo_event(
            "push",
            repo,
            json!({"ref": "refs/heads/main", "forced": false, "commits": commits}),
        )
    }

    pub fn rename(&mut self, repo: i64, name: &str) -> Event {
        let former = std::mem::replace(&mut self.repo(repo).name, name.into());
        let changes = json!({"repository": {"name": {"from": former.split('/').nth(1)}}});
        self.repo(repo).former_names.push(former);
        self.repo_event(
            "repository",
            repo,
            json!({"action": "renamed", "changes": changes}),
        )
    }

    pub fn uninstall(&mut self, installation: i64) -> Event {
        let event = self.installation_event(installation, "deleted");
        self.installations.remove(&installation);
        self.tokens.retain(|_, (owner, _)| *owner != installation);
        self.repos.values_mut().for_each(|repo| {
            repo.installation = repo.installation.filter(|id| *id != installation)
        });
        event
    }

    pub fn installation_event(&self, installation: i64, action: &str) -> Event {
        let repos = self
            .repos
            .values()
            .filter(|repo| repo.installation == Some(installation));
        let repos: Vec<_> = repos
            .map(|repo| json!({"id": repo.id, "full_name": repo.name, "private": repo.private}))
            .collect();
        let installation = shapes::installation(self, installation);
        Event::new(
            "installation",
            json!({"action": action, "installation": installation, "repositories": repos}),
        )
    }

    pub fn issue_event(&self, (repo, number): IssueKey, action: &str) -> Event {
        let issue = shapes::issue(self, &self.repos[&repo], &self.repos[&repo].issues[&number]);
        self.repo_event(
            "issues",
            repo,
            json!({"action": action, "sender": issue["user"], "issue": issue}),
        )
    }

    pub fn comment_event(&self, key: IssueKey, id: i64, action: &str) -> Event {
        let (repo, mut payload) = (&self.repos[&key.0], self.issue_event(key, action).payload);
        let issue = &repo.issues[&key.1];
        let comment = issue
            .comments
            .iter()
            .find(|comment| comment.id == id)
            .unwrap();
        payload["comment"] = shapes::comment(self, repo, issue, comment);
        payload["sender"] = payload["comment"]["user"].clone();
        Event::new("issue_comment", payload)
    }

    pub fn repo_event(&self, name: &'static str, repo: i64, mut payload: Value) -> Event {
        payload["repository"] = shapes::repository(self, &self.repos[&repo]);
        payload["installation"] = json!({"id": self.repos[&repo].installation});
        Event::new(name, payload)
    }
}
