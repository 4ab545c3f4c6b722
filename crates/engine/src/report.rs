//! What is to be diagnosed: an issue, the reporter's comments and logs, each known for what it is.

use std::cell::Cell;
use std::io::Read;
use std::path::PathBuf;

use crate::budget::Budget;
use crate::catalogue::Catalogue;
use crate::error::Error;
use crate::past::Asker;
use crate::read::{self, Page, Reader, SourceKind};
use crate::scan::{Scan, Scanner};

/// Nothing is opened or read until it is diagnosed.
#[derive(Default)]
pub struct Report<'a> {
    parts: Vec<Part<'a>>,
    pub(crate) asker: Asker<'a>,
    pub(crate) budget: Budget,
}

/// What a saved file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// A title on the first line, then the body.
    Issue,
    Log,
}

/// A file, a pipe or an archive in any form that `read` knows, or text that is already decoded.
pub struct Input<'a> {
    name: String,
    content: Content<'a>,
}

/// Wraps a file or standard input once it is open, given its size. A command shows its progress so.
pub type Watch = fn(Box<dyn Read>, Option<u64>) -> Box<dyn Read>;

enum Content<'a> {
    Issue { title: &'a str, body: &'a str },
    Text(&'a str),
    Stream(Box<dyn Read + 'a>),
    Path(PathBuf, Watch),
}

struct Part<'a> {
    input: Input<'a>,
    kind: SourceKind,
    /// If it cannot be read, the diagnosis goes on without it.
    is_optional: bool,
}

impl<'a> Input<'a> {
    pub fn text(name: &str, text: &'a str) -> Self {
        Self::new(name, Content::Text(text))
    }

    pub fn stream(name: &str, stream: impl Read + 'a) -> Self {
        Self::new(name, Content::Stream(Box::new(stream)))
    }

    /// `-` is standard input.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self::watched(path, |input, _| input)
    }

    pub fn watched(path: impl Into<PathBuf>, watch: Watch) -> Self {
        let path = path.into();
        Self::new(&read::name_of(&path), Content::Path(path, watch))
    }

    fn new(name: &str, content: Content<'a>) -> Self {
        let name = read::printable(name);
        Self { name, content }
    }

    /// False for a file or a stream that turns out to hold no text.
    fn read(self, kind: SourceKind, reader: &mut Reader<'_>) -> anyhow::Result<bool> {
        match self.content {
            Content::Issue { title, body } => reader.read_issue(&self.name, title, body),
            Content::Text(text) => reader.read_text(&self.name, kind, text),
            Content::Stream(stream) => return reader.read(&self.name, kind, stream),
            Content::Path(path, watch) => {
                let (stream, size) = read::open_report(&path)?;
                return reader.read(&self.name, kind, watch(stream, size));
            }
        }
        Ok(true)
    }
}

impl<'a> Report<'a> {
    pub fn issue(title: &'a str, body: &'a str) -> Self {
        let input = Input::new("issue", Content::Issue { title, body });
        Self::default().with(input, SourceKind::Issue, false)
    }

    pub fn log(input: Input<'a>) -> Self {
        Self::default().with_log(input)
    }

    /// A file that someone saved. With no `kind`, it is an issue if an empty line follows its first.
    pub fn saved(input: Input<'a>, kind: Option<InputKind>) -> Self {
        let kind = match kind {
            Some(InputKind::Issue) => SourceKind::Issue,
            Some(InputKind::Log) => SourceKind::Log,
            None => SourceKind::IssueOrLog,
        };
        Self::default().with(input, kind, false)
    }

    /// A text that may be an issue or a log, such as a signature's example.
    pub fn text(text: &'a str) -> Self {
        Self::saved(Input::text("issue", text), None)
    }

    /// Adds one of the reporter's own comments.
    pub fn with_comment(self, text: &'a str) -> Self {
        self.with(Input::text("comment", text), SourceKind::Comment, false)
    }

    pub fn with_log(self, input: Input<'a>) -> Self {
        self.with(input, SourceKind::Log, false)
    }

    /// Adds a log that may be empty or damaged. What can be read of it counts, and the diagnosis lists the fault.
    pub fn with_optional_log(self, input: Input<'a>) -> Self {
        self.with(input, SourceKind::Log, true)
    }

    pub fn asked_by(self, asker: Asker<'a>) -> Self {
        Self { asker, ..self }
    }

    /// Without one, a diagnosis takes as long as it needs, and does not depend on timing.
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    fn with(mut self, input: Input<'a>, kind: SourceKind, is_optional: bool) -> Self {
        self.parts.push(Part {
            input,
            kind,
            is_optional,
        });
        self
    }

    /// Reads every part in one pass. Also gives the faults of the optional ones.
    pub(crate) fn scan(self, catalogue: &Catalogue) -> Result<(Scan, Vec<String>), Error> {
        let mut scanner = Scanner::new(catalogue, &self.budget);
        let is_spent = Cell::new(false);
        let mut sink = |page: Page| is_spent.set(scanner.feed(page).is_break());
        let mut reader = Reader::new(&mut sink).stopped_by(&is_spent);
        let (mut has_text, mut empty, mut faults) = (false, Vec::new(), Vec::new());
        for part in self.parts {
            let name = part.input.name.clone();
            match (part.input.read(part.kind, &mut reader), part.is_optional) {
                _ if is_spent.get() => {
                    has_text = true;
                    break;
                }
                (Ok(true), _) => has_text = true,
                (Ok(false), false) => empty.push(name),
                (Ok(false), true) => faults.push(Error::Empty(vec![name]).to_string()),
                (Err(error), false) => return Err(Error::Unreadable(error.into())),
                (Err(error), true) => faults.push(format!("{error:#}")),
            }
        }
        // One empty file among several is no error: a step of a build may have printed nothing.
        if !has_text && !empty.is_empty() {
            return Err(Error::Empty(empty));
        }
        let sources = reader.finish();
        Ok((scanner.finish(sources), faults))
    }
}
