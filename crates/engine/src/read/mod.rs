//! Turns bytes into pages of cleaned lines, in one streaming pass.
//!
//! `input` opens files, `unpack` opens what is packed in them, `decode` gives blocks of text,
//! `clean` takes each line out of its wrapping, and `pager` collects the lines and undoes wraps.

mod clean;
mod cursor;
mod decode;
mod decompress;
mod form;
mod input;
mod json;
mod line_break;
mod line_scan;
mod markup;
mod page;
mod pager;
mod prefix;
mod sniff;
mod terminal;
#[cfg(test)]
mod tests;
mod timestamp;
mod unpack;
mod wrap;

use std::cell::Cell;
use std::io::{self, Read};

use anyhow::Context;

use clean::Cleaner;
pub use input::{decode_text, name_of, open_report, open_text, read_text_file};
pub use line_break::may_continue;
pub use page::{Line, Origin, Page};

/// A text of a report: an input, or an entry of an archive.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub kind: SourceKind,
    /// The numbers of the lines that open and close its blocks of code, in turn.
    pub fences: Vec<u64>,
}

impl Source {
    /// Whether the line with this number is in a fenced block of code.
    pub fn is_fenced(&self, line: u64) -> bool {
        let passed = self.fences.partition_point(|&fence| fence < line);
        passed % 2 == 1 || self.fences.get(passed) == Some(&line)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// Its first line is the title.
    Issue,
    /// A saved file that nobody has said the kind of.
    IssueOrLog,
    Comment,
    Log,
}

/// Reads one input after another, and hands each full page to `sink`.
pub struct Reader<'a> {
    sink: &'a mut dyn FnMut(Page),
    sources: Vec<Source>,
    stop: Option<&'a Cell<bool>>,
}

impl<'a> Reader<'a> {
    pub fn new(sink: &'a mut dyn FnMut(Page)) -> Self {
        Self {
            sink,
            sources: Vec::new(),
            stop: None,
        }
    }

    /// Once this is set, `read` fails after the block in hand.
    pub fn stopped_by(self, stop: &'a Cell<bool>) -> Self {
        Self {
            stop: Some(stop),
            ..self
        }
    }

    /// Reads a file, a pipe or an archive to its end, and tells whether it had any text.
    /// `kind` is that of its first text. An archive's further entries are logs.
    pub fn read(
        &mut self,
        name: &str,
        mut kind: SourceKind,
        mut input: impl Read,
    ) -> anyhow::Result<bool> {
        let mut has_text = false;
        let read = unpack::for_each_text(name, &mut input, &mut |name, text| {
            let kind = std::mem::replace(&mut kind, SourceKind::Log);
            let text = Stoppable(text, self.stop);
            let (read, had_text) = self.clean(name, kind, |cleaner| {
                decode::for_each_block(text, |block| cleaner.feed(block))
            });
            has_text |= had_text;
            read
        });
        read.with_context(|| format!("cannot read {name}"))?;
        Ok(has_text)
    }

    pub fn read_text(&mut self, name: &str, kind: SourceKind, text: &str) {
        self.clean(name, kind, |cleaner| {
            cleaner.feed(&decode::with_line_feeds(text))
        });
    }

    /// The title is line 1 and the body starts at line 3, as in an issue that is saved as a file.
    pub fn read_issue(&mut self, name: &str, title: &str, body: &str) {
        self.clean(name, SourceKind::Issue, |cleaner| {
            cleaner.feed(&(title.replace(['\r', '\n'], " ") + "\n\n"));
            cleaner.feed(&decode::with_line_feeds(body));
        });
    }

    /// Indexed by [`Origin::source`].
    pub fn finish(self) -> Vec<Source> {
        self.sources
    }

    /// Adds the source that `feed` gives the text of. Also tells whether there was any.
    fn clean<T>(
        &mut self,
        name: &str,
        kind: SourceKind,
        feed: impl FnOnce(&mut Cleaner<'_>) -> T,
    ) -> (T, bool) {
        let mut cleaner = Cleaner::new(self.sources.len() as u32, kind, self.sink);
        let fed = feed(&mut cleaner);
        self.sources.push(Source {
            name: printable(name),
            kind,
            fences: std::mem::take(&mut cleaner.fences),
        });
        (fed, cleaner.finish())
    }
}

struct Stoppable<'a, R>(R, Option<&'a Cell<bool>>);

impl<R: Read> Read for Stoppable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_some_and(Cell::get) {
            return Err(io::Error::other("reading was stopped"));
        }
        self.0.read(buffer)
    }
}

/// All the cleaned lines of a short text.
pub fn page_of(text: &str) -> Page {
    let mut all = Page::default();
    Reader::new(&mut |page: Page| all.extend(&page, 0..page.len())).read_text(
        "",
        SourceKind::Log,
        text,
    );
    all
}

/// Names come from archives and file systems, and are shown on terminals.
pub(crate) fn printable(name: &str) -> String {
    name.replace(|c: char| c.is_control() || terminal::is_invisible(c), "?")
}
