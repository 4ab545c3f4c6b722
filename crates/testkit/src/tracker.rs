//! A data directory to run commands on, and threads to put in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command;

pub const REPO: &str = "example/viewer";
pub const SYMBOL_ERROR: &str = "./viewer: symbol lookup error: /usr/lib/libtiles.so: undefined symbol: _ZN6raster11TileDecoder22decode_progressive_rowEPKhm";

pub struct Tracker {
    pub home: TempDir,
}

impl Tracker {
    pub fn empty() -> Self {
        Self {
            home: TempDir::new().unwrap(),
        }
    }

    /// These threads, among a few about other things.
    pub fn with(threads: impl IntoIterator<Item = Issue>) -> Self {
        let tracker = Self::empty();
        let others = [
            (
                "Add a dark theme",
                "The white background is hard on the eyes at night.",
            ),
            (
                "Thumbnails are rotated",
                "Portrait photos lie on their side in the strip.",
            ),
            (
                "Document the keyboard shortcuts",
                "The manual lists none of them.",
            ),
            (
                "Printing crops the margins",
                "On A4 paper the right edge is cut off.",
            ),
        ];
        let others = others
            .into_iter()
            .zip(900..)
            .map(|((title, body), number)| issue(number, 1, title, body));
        succeeds(tracker.import(REPO, others.chain(threads)));
        tracker
    }

    pub fn data_dir(&self) -> PathBuf {
        self.home.path().join("data")
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = command::triage();
        command
            .args(args)
            .current_dir(self.home.path())
            .env("TRIAGE_DATA_DIR", self.data_dir());
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    pub fn import(&self, repo: &str, threads: impl IntoIterator<Item = Issue>) -> Output {
        self.run(&[
            "index",
            "import",
            "--repo",
            repo,
            &self.write("threads.jsonl", lines(threads)),
        ])
    }

    /// Runs a command on the usual repository.
    pub fn json(&self, args: &[&str]) -> Value {
        command::json(&self.run(&[args, &["--repo", REPO, "--format", "json"]].concat()))
    }

    pub fn explain(&self, report: &str) -> Value {
        self.json(&["explain", &self.write("report.txt", report)])
    }

    pub fn resolution(&self, number: u64, more: &[&str]) -> Value {
        self.json(&[&["index", "show", &number.to_string()], more].concat())["resolution"].take()
    }

    pub fn search(&self, query: &str) -> Vec<u64> {
        numbers(&self.json(&["search", query]), |_| true)
    }

    pub fn replayed(&self, number: u64) -> Value {
        self.replayed_with(number, &[])
    }

    pub fn replayed_with(&self, number: u64, more: &[&str]) -> Value {
        let args = [&["replay", "--repo", REPO, "--format", "json"], more].concat();
        let output = succeeds(self.run(&args));
        let mut results = output
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        results.find(|result| result["number"] == number).unwrap()
    }
}

#[derive(Clone)]
pub struct Issue(pub Value);

pub fn url(number: u64) -> String {
    format!("https://github.com/{REPO}/issues/{number}")
}

fn noon(day: u32) -> String {
    (chrono::DateTime::from_timestamp(1_704_024_000, 0).unwrap() + chrono::Days::new(day.into()))
        .to_rfc3339()
}

/// An issue opened on this day of 2024.
pub fn issue(number: u64, day: u32, title: &str, body: &str) -> Issue {
    Issue(json!({
        "number": number, "title": title, "body": body, "html_url": url(number), "state": "open",
        "created_at": noon(day), "user": {"login": format!("reporter{number}")}, "author_association": "NONE",
        "comments": [],
    }))
}

impl Issue {
    pub fn comment(mut self, day: u32, login: &str, body: &str) -> Self {
        let association = if login == "maintainer" {
            "OWNER"
        } else {
            "NONE"
        };
        let comments = self.0["comments"].as_array_mut().unwrap();
        comments.push(json!({
            "id": comments.len() + 1, "body": body, "created_at": noon(day), "user": {"login": login},
            "author_association": association,
        }));
        self
    }

    pub fn closed(mut self, day: u32, key: &str, link: &str) -> Self {
        self.0["state"] = json!("closed");
        self.0["closed_at"] = json!(noon(day));
        self.0[key] = json!(link);
        self
    }

    pub fn fixed(self, day: u32) -> Self {
        self.closed(
            day,
            "closing_url",
            &format!("https://github.com/{REPO}/pull/777"),
        )
    }

    pub fn duplicates(self, day: u32, original: u64) -> Self {
        self.closed(day, "duplicate_of", &url(original))
    }
}

pub fn lines(threads: impl IntoIterator<Item = Issue>) -> String {
    threads
        .into_iter()
        .map(|thread| format!("{}\n", thread.0))
        .collect()
}

#[track_caller]
pub fn succeeds(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn fails_with(output: Output, words: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.contains(words), "{message}");
}

fn numbers(result: &Value, wanted: impl Fn(&Value) -> bool) -> Vec<u64> {
    let related = result["related"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|related| related["repo"] == REPO && wanted(related));
    related
        .map(|related| related["number"].as_u64().unwrap())
        .collect()
}

pub fn listed(result: &Value) -> Vec<u64> {
    numbers(result, |_| true)
}

pub fn shown(result: &Value) -> Vec<u64> {
    numbers(result, |related| related["shown"] == true)
}
