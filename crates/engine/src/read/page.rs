//! Cleaned lines: what the reader gives and everything after it takes.

use std::ops::Range;

/// Where a line came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// Which input file or archive entry, counted from 0.
    pub source: u32,
    /// The line's number in that source, counted from 1.
    pub line: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub text: &'a str,
    pub origin: Origin,
    /// The white space that the line began with, after any tool prefix.
    pub indent: u16,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    start: u32,
    indent: u16,
    origin: Origin,
}

/// A run of cleaned lines in one buffer, each ended by `\n`.
///
/// A line is never empty, holds no control character, and has single spaces and none at its ends.
#[derive(Clone, Debug, Default)]
pub struct Page {
    text: String,
    entries: Vec<Entry>,
}

impl Page {
    pub fn with_capacity(bytes: usize, lines: usize) -> Self {
        Self {
            text: String::with_capacity(bytes),
            entries: Vec::with_capacity(lines),
        }
    }

    #[inline]
    pub fn push(&mut self, line: Line<'_>) {
        self.entries.push(Entry {
            start: self.text.len() as u32,
            indent: line.indent,
            origin: line.origin,
        });
        self.text.push_str(line.text);
        self.text.push('\n');
    }

    /// Appends the given lines of another page.
    pub fn extend(&mut self, other: &Page, lines: Range<usize>) {
        let bytes = other.bytes_of(lines.clone());
        let base = self.text.len() as u32;
        self.entries
            .extend(other.entries[lines].iter().map(|entry| Entry {
                start: entry.start - bytes.start as u32 + base,
                ..*entry
            }));
        self.text.push_str(&other.text[bytes]);
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The memory that its lines take.
    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.entries[..])
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn line(&self, index: usize) -> Line<'_> {
        let bytes = self.bytes_of(index..index + 1);
        let entry = self.entries[index];
        Line {
            text: &self.text[bytes.start..bytes.end - 1],
            origin: entry.origin,
            indent: entry.indent,
        }
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = Line<'_>> + ExactSizeIterator {
        (0..self.len()).map(|index| self.line(index))
    }

    /// The part of `text` that the given lines take, with the last `\n`.
    pub fn bytes_of(&self, lines: Range<usize>) -> Range<usize> {
        let start_of = |index: usize| match self.entries.get(index) {
            Some(entry) => entry.start as usize,
            None => self.text.len(),
        };
        start_of(lines.start)..start_of(lines.end)
    }

    /// Checks what the reader promises of its lines.
    pub fn assert_is_clean(&self) {
        for Line { text, .. } in self.lines() {
            assert_eq!(text, text.split_whitespace().collect::<Vec<_>>().join(" "));
            assert!(!text.is_empty() && text.len() <= super::pager::LINE_BYTES);
            assert!(
                !text.contains(|c: char| c.is_control() || super::terminal::is_invisible(c)),
                "{text:?}"
            );
        }
        assert!(self.lines().map(|line| line.origin).is_sorted());
    }

    /// The index of the line that holds this byte of `text`.
    pub fn line_at(&self, byte: usize) -> usize {
        self.entries
            .partition_point(|entry| entry.start as usize <= byte)
            - 1
    }
}
