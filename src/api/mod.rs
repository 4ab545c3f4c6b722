//! The public library. It has its own types, so that the crates behind it can change without breaking a program.

mod diagnosis;

use std::io::Read;
use std::path::Path;

use triage_engine::Input;
use triage_engine::project::ProjectFiles;
use triage_history::Lookup;

use crate::builtin;
pub use diagnosis::{Cause, Confidence, Diagnosis, Evidence, Finding, Related};

type Source = Box<dyn std::error::Error + Send + Sync>;

/// Why there is no diagnosis.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A log cannot be read, is not text, or is over a limit.
    #[error(transparent)]
    UnreadableLog(Source),
    /// The report holds only logs, and they hold no text.
    #[error("the logs are empty: there is no text to explain")]
    EmptyReport,
    /// Each fault in the project's files, by file and line.
    #[error("cannot use the project's files:\n{}", .0.join("\n"))]
    Project(Vec<String>),
    /// The history cannot be opened or searched.
    #[error(transparent)]
    History(Source),
}

/// Diagnoses reports. It is cheap to create and can be shared between threads.
#[derive(Clone)]
pub struct Engine(triage_engine::Engine);

/// An issue, the reporter's comments, and logs.
#[derive(Default)]
pub struct Report<'a> {
    issue: Option<(&'a str, &'a str)>,
    comments: Vec<&'a str>,
    logs: Vec<(String, Box<dyn Read + Send + 'a>)>,
}

/// A repository's config, signatures, resolutions and redactions. The default has none of its own.
#[derive(Clone)]
pub struct Project(triage_engine::Project);

/// A repository's past threads. The built-in resolutions and the project's are searched with or without them.
pub struct History {
    stored: Option<triage_history::History>,
    repo: String,
}

impl Engine {
    /// With the built-in catalogue.
    pub fn new() -> Self {
        Self(builtin::engine())
    }

    /// Reads the report's logs to their end, in bounded memory. This blocks.
    pub fn diagnose(
        &self,
        report: Report<'_>,
        project: &Project,
        history: &History,
    ) -> Result<Diagnosis, Error> {
        let opening = report
            .issue
            .map(|(title, body)| triage_engine::Report::issue(title, body));
        let mut whole = opening.unwrap_or_default();
        for comment in report.comments {
            whole = whole.with_comment(comment);
        }
        for (name, log) in report.logs {
            whole = whole.with_log(Input::stream(&name, log));
        }
        let mut past = Lookup {
            history: history.stored.as_ref(),
            repo: &history.repo,
        };
        match self.0.diagnose(whole, &project.0, &mut past) {
            Ok(diagnosis) => Ok(Diagnosis::new(&diagnosis, &project.0)),
            Err(triage_engine::Error::Unreadable(error)) => Err(Error::UnreadableLog(error)),
            Err(triage_engine::Error::Empty(_)) => Err(Error::EmptyReport),
            Err(triage_engine::Error::Past(error)) => Err(Error::History(error)),
        }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Report<'a> {
    /// An issue. Its lines are numbered as if it were saved as its title, an empty line and its body.
    pub fn issue(title: &'a str, body: &'a str) -> Self {
        Self {
            issue: Some((title, body)),
            ..Self::default()
        }
    }

    /// A log alone. See [`with_log`](Self::with_log).
    pub fn log(name: &str, log: impl Read + Send + 'a) -> Self {
        Self::default().with_log(name, log)
    }

    /// Adds a comment by the reporter.
    pub fn with_comment(mut self, text: &'a str) -> Self {
        self.comments.push(text);
        self
    }

    /// Adds a log in any common encoding, which may be compressed or an archive.
    pub fn with_log(mut self, name: &str, log: impl Read + Send + 'a) -> Self {
        self.logs.push((name.to_owned(), Box::new(log)));
        self
    }
}

impl Project {
    /// Reads `.github/triage.toml` and `.github/triage/` below the root of a checkout. Either may be absent.
    pub fn from_checkout(root: impl AsRef<Path>) -> Result<Self, Error> {
        let files = ProjectFiles::read(root.as_ref());
        let files = files.map_err(|error| Error::Project(vec![format!("{error:#}")]))?;
        match files.load(builtin::engine().catalogue()) {
            (project, faults) if faults.is_empty() => Ok(Self(project)),
            (_, faults) => Err(Error::Project(faults)),
        }
    }
}

impl Default for Project {
    fn default() -> Self {
        Self(builtin::engine().default_project())
    }
}

impl History {
    /// No stored threads.
    pub fn none() -> Self {
        Self {
            stored: None,
            repo: String::new(),
        }
    }

    /// The threads of `OWNER/NAME` that `triage index` has put in a data directory.
    pub fn open(data_dir: impl AsRef<Path>, repo: &str) -> Result<Self, Error> {
        let open = || {
            let stored = triage_history::History::open_existing(data_dir.as_ref())?;
            let found = stored
                .as_ref()
                .map(|history| history.store.repository(repo));
            anyhow::ensure!(
                found.transpose()?.flatten().is_some(),
                "there is no history of {repo} in {}",
                data_dir.as_ref().display()
            );
            Ok(stored)
        };
        Ok(Self {
            stored: open().map_err(|error| Error::History(error.into()))?,
            repo: repo.to_owned(),
        })
    }
}
