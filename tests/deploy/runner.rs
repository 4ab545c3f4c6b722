//! Plays the Actions runner: every run starts on a new machine, with a copy of the cache.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use triage_testkit::app::TITLE;
use triage_testkit::command::{self, stderr};
use triage_testkit::fake_github::{Event, FakeGitHub, IssueKey, REPO, REPO_NAME, World};

pub const RUN_ID: u64 = 77;

pub struct Actions {
    pub github: FakeGitHub,
    cache: TempDir,
}

pub struct Run {
    pub output: Output,
    pub summary: String,
    pub saved_cache: bool,
}

impl Actions {
    pub fn on(github: FakeGitHub) -> Self {
        github.world().bot = "github-actions[bot]".into();
        Self {
            github,
            cache: tempfile::tempdir().unwrap(),
        }
    }

    /// After the push that added the workflow.
    pub fn installed() -> Self {
        let actions = Self::on(FakeGitHub::start());
        assert!(actions.run(&Event::new("push", json!({}))).saved_cache);
        actions
    }

    pub fn world(&self) -> std::sync::MutexGuard<'_, World> {
        self.github.world()
    }

    pub fn try_run(&self, event: &Event, adjust: impl FnOnce(&mut Command)) -> Run {
        let machine = tempfile::tempdir().unwrap();
        let file = |name: &str| machine.path().join(name);
        let mut payload = event.payload.clone();
        payload
            .as_object_mut()
            .map(|payload| payload.remove("installation"));
        std::fs::write(file("event.json"), payload.to_string()).unwrap();
        copy(self.cache.path(), &file("data"));
        let mut command = command::triage();
        command
            .arg("action")
            .env_remove("TRIAGE_GITHUB_API_URL")
            .env("NO_PROXY", "*")
            .env("TRIAGE_WRITE_INTERVAL_MS", "0")
            .env("TRIAGE_DATA_DIR", file("data"))
            .env("GITHUB_API_URL", &self.github.api_url)
            .env("GITHUB_TOKEN", self.github.token())
            .env("GITHUB_REPOSITORY", REPO_NAME)
            .env("GITHUB_RUN_ID", RUN_ID.to_string())
            .env("GITHUB_EVENT_NAME", event.name)
            .env("GITHUB_EVENT_PATH", file("event.json"))
            .env("GITHUB_STEP_SUMMARY", file("summary"))
            .env("GITHUB_OUTPUT", file("output"));
        adjust(&mut command);
        let output = command.output().unwrap();
        let read = |name| std::fs::read_to_string(file(name)).unwrap_or_default();
        let saved_cache = read("output") == "save-history=true\n";
        if saved_cache {
            std::fs::remove_dir_all(self.cache.path()).unwrap();
            copy(&file("data"), self.cache.path());
        }
        Run {
            output,
            summary: read("summary"),
            saved_cache,
        }
    }

    #[track_caller]
    pub fn run(&self, event: &Event) -> Run {
        let run = self.try_run(event, |_| {});
        assert!(run.output.status.success(), "{}", run.log());
        run
    }

    #[track_caller]
    pub fn happen(&self, change: impl FnOnce(&mut World) -> Event) -> Run {
        let event = change(&mut self.world());
        self.run(&event)
    }

    /// Dated ahead, to be clear of the second of installing.
    pub fn open(&self, body: &str) -> (IssueKey, Run) {
        let key = self.world().add_issue(REPO, "reporter", TITLE, body);
        self.world().issue(key).created_at += chrono::TimeDelta::seconds(1);
        (key, self.happen(|world| world.issue_event(key, "opened")))
    }

    pub fn comments(&self, key: IssueKey) -> Vec<String> {
        let comments = self.world().bot_comments(key);
        comments.into_iter().map(|comment| comment.body).collect()
    }
}

impl Run {
    pub fn log(&self) -> String {
        stderr(&self.output)
    }

    #[track_caller]
    pub fn assert_silent(&self, reason: &str) {
        let log = self.log();
        let mut lines = log
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        assert!(lines.any(|line| line["reason"] == reason), "{log}");
    }

    #[track_caller]
    pub fn assert_fails(&self, words: &str) {
        assert_eq!(self.output.status.code(), Some(2), "{}", self.log());
        assert!(self.log().contains(words), "{}", self.log());
    }
}

fn copy(from: &Path, to: &Path) {
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(from)
            .arg(to)
            .status()
            .unwrap()
            .success()
    );
}
