//! `triage index sync`, through the real binary and the fake GitHub.

mod access;
mod closings;
mod content;
mod paging;
mod removals;

use std::process::Command;
use triage_testkit::command;

use chrono::{TimeDelta, Utc};
use serde_json::Value;
use tempfile::TempDir;
use triage_testkit::fake_github::{Closer, FakeGitHub, REPO, REPO_NAME};

struct Setup {
    github: FakeGitHub,
    data: TempDir,
}

impl Setup {
    fn new() -> Self {
        Self::with(FakeGitHub::start())
    }

    fn with(github: FakeGitHub) -> Self {
        let data = TempDir::new().unwrap();
        Self { github, data }
    }

    /// Adds old issues a minute apart, each with these many comments.
    fn fill(&self, issues: i64, comments: usize) {
        let start = chrono::SubsecRound::trunc_subsecs(Utc::now(), 0) - TimeDelta::days(400);
        let mut world = self.github.world();
        for place in 0..issues {
            let key = world.add_issue(REPO, "reporter", &format!("Failure {place}"), "It fails.");
            for _ in 0..comments {
                world.add_comment(key, "visitor", "Same here.");
            }
            let (issue, time) = (world.issue(key), start + TimeDelta::minutes(place));
            (issue.created_at, issue.updated_at) = (time, time);
            for comment in &mut issue.comments {
                (comment.created_at, comment.updated_at) = (time, time);
            }
        }
    }

    fn close_all(&self) {
        for issue in self.github.world().repo(REPO).issues.values_mut() {
            issue.closed_at = Some(issue.updated_at);
            issue.closer = Some(Closer::PullRequest(issue.number + 1_000_000));
        }
    }

    fn index(&self, args: &[&str]) -> Command {
        let mut command = command::triage();
        command.arg("index").args(args);
        command.env("TRIAGE_DATA_DIR", self.data.path());
        command.env("TRIAGE_GITHUB_API_URL", &self.github.api_url);
        command.env_remove("TRIAGE_APP_ID");
        command.env_remove("TRIAGE_PRIVATE_KEY_PATH");
        command
    }

    fn command(&self) -> Command {
        let mut command = self.index(&["sync", REPO_NAME]);
        command.env("GITHUB_TOKEN", self.github.token());
        command
    }

    /// What a successful sync prints on both streams.
    fn sync(&self) -> String {
        run(&mut self.command(), 0)
    }

    fn json(&self, args: &[&str]) -> Value {
        let mut command = self.index(args);
        command.args(["--repo", REPO_NAME, "--format", "json"]);
        command::json(&command.output().unwrap())
    }

    fn resolution(&self, number: i64) -> Value {
        self.json(&["show", &number.to_string()])["resolution"].take()
    }

    /// How many issues and comments are stored.
    fn stored(&self) -> (u64, u64) {
        let row = &self.json(&["status"])["repositories"][0];
        let count = |name: &str| row[name].as_u64().unwrap();
        (count("issues"), count("comments"))
    }

    /// The paths that were asked for since the last call.
    fn requests(&self) -> Vec<String> {
        let requests = std::mem::take(&mut self.github.world().requests);
        requests.into_iter().map(|request| request.path).collect()
    }
}

fn run(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    let printed = command::stdout(&output) + &command::stderr(&output);
    assert_eq!(output.status.code(), Some(code), "{printed}");
    printed
}

#[track_caller]
fn assert_says(printed: &str, words: &str) {
    assert!(printed.contains(words), "{words:?} is not in {printed:?}");
}
