//! A maintainer's folder, with a data directory and signatures in `own/`.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};

use triage_testkit::command::{self, stderr, stdout};

pub const REPO: &str = "example/widget";

pub struct Project(pub tempfile::TempDir);

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Issues by title and body, numbered from 1 and opened ten days apart.
    pub fn with_issues(issues: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let line = |(number, (title, body)): (i64, &(_, _))| {
            let issue = json!({
                "number": number,
                "title": AsRef::<str>::as_ref(title),
                "body": AsRef::<str>::as_ref(body),
                "html_url": format!("https://github.com/{REPO}/issues/{number}"),
                "user": { "login": format!("reporter{number}") },
                "created_at": chrono::DateTime::from_timestamp(1_704_067_200 + number * 864_000, 0),
            });
            format!("{issue}\n")
        };
        let project = Self::new();
        project.write(
            "issues.jsonl",
            &(1..).zip(issues).map(line).collect::<String>(),
        );
        project.ok(&format!("index import --repo {REPO} issues.jsonl"));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = command::triage();
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env("TRIAGE_DATA_DIR", self.path("data"));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}{}",
            stdout(&output),
            stderr(&output)
        );
        stdout(&output)
    }

    /// What it says when it cannot run.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert_eq!(
            output.status.code(),
            Some(2),
            "{arguments}: {}",
            stdout(&output)
        );
        stderr(&output)
    }

    pub fn json(&self, arguments: &str) -> Value {
        command::json(&self.run(&format!("{arguments} --format json")))
    }

    pub fn explain(&self, text: &str, options: &str) -> Value {
        self.write("report.txt", text);
        self.json(&format!("explain report.txt --signatures own {options}"))
    }
}

/// A signature with one cause, `usual`. `keys` go at the top level.
pub fn signature(id: &str, pattern: &str, keys: &str) -> String {
    format!(
        "format = 1\nid = '{id}'\ntitle = 'About {id}'\npatterns = ['{pattern}']\n{keys}\n\
         [[causes]]\nid = 'usual'\nsummary = 'It is worn.'\nfix = ['Replace it.']\n"
    )
}

pub fn fenced(log: &str) -> String {
    format!("It stops here:\n\n```\n{log}\n```\n")
}

#[track_caller]
pub fn assert_says(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "no `{words}` in:\n{text}");
}
