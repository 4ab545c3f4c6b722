//! What the Actions runner tells a step, and what the step tells it.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::random_token;

pub struct Runner {
    pub event_name: String,
    pub repository: String,
    pub token: String,
}

/// While this lives, the runner takes nothing that we print for a workflow command, whoever wrote the words.
pub struct CommandsStopped(String);

impl Runner {
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            event_name: variable("GITHUB_EVENT_NAME")?,
            repository: variable("GITHUB_REPOSITORY")?,
            token: variable("GITHUB_TOKEN").ok().context(
                "GITHUB_TOKEN is not set: give the step `${{ github.token }}` in its `env`",
            )?,
        })
    }

    pub fn payload(&self) -> Result<Vec<u8>> {
        let path = variable("GITHUB_EVENT_PATH")?;
        std::fs::read(&path).with_context(|| format!("cannot read the event file {path}"))
    }

    pub fn run_id(&self) -> Result<u64> {
        variable("GITHUB_RUN_ID")?
            .parse()
            .context("GITHUB_RUN_ID is not a number")
    }

    /// Adds Markdown to the step's summary.
    pub fn summarize(&self, markdown: &str) -> Result<()> {
        append(
            "GITHUB_STEP_SUMMARY",
            &format!("{}\n\n", markdown.trim_end()),
        )
    }

    pub fn ask_to_save_history(&self) -> Result<()> {
        append("GITHUB_OUTPUT", "save-history=true\n")
    }
}

impl CommandsStopped {
    /// Uses standard error, as all our other lines do: the runner keeps no order between two streams.
    pub fn new() -> Result<Self> {
        let token = random_token()?;
        writeln!(std::io::stderr(), "::stop-commands::{token}")?;
        Ok(Self(token))
    }
}

impl Drop for CommandsStopped {
    fn drop(&mut self) {
        writeln!(std::io::stderr(), "::{}::", self.0).ok();
    }
}

fn variable(name: &str) -> Result<String> {
    let value = std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty());
    value.with_context(|| {
        format!("{name} is not set: `triage action` runs as a step of a GitHub Actions workflow")
    })
}

/// Does nothing if the runner offers no such file.
fn append(name: &str, text: &str) -> Result<()> {
    let Some(path) = std::env::var_os(name).map(PathBuf::from) else {
        return Ok(());
    };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write to {}", path.display()))
}
