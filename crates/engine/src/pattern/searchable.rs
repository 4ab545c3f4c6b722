//! A page that patterns can search quickly.

use std::cell::OnceCell;
use std::ops::{Deref, Range};

use super::{Pattern, Span};
use crate::budget::Deadline;
use crate::read::Page;
use triage_literals::pattern::folded;

#[derive(Debug, Default)]
pub struct SearchablePage {
    page: Page,
    folded: OnceCell<Vec<u8>>,
}

impl Deref for SearchablePage {
    type Target = Page;

    fn deref(&self) -> &Page {
        &self.page
    }
}

impl SearchablePage {
    pub fn new(page: Page) -> Self {
        Self {
            page,
            folded: OnceCell::new(),
        }
    }

    /// The pattern's matches on these lines, in order and at most one a line.
    pub fn find<'a>(
        &'a self,
        pattern: &'a Pattern,
        lines: Range<usize>,
    ) -> impl Iterator<Item = Span> + 'a {
        self.find_until(pattern, lines, Deadline::default())
    }

    pub fn find_until<'a>(
        &'a self,
        pattern: &'a Pattern,
        lines: Range<usize>,
        deadline: Deadline,
    ) -> impl Iterator<Item = Span> + 'a {
        let candidates = self.lines_with_literals(pattern, lines);
        candidates
            .into_iter()
            .take_while(move |_| !deadline.has_passed())
            .filter_map(|line| pattern.find_at(&self.page, line))
    }

    fn lines_with_literals(&self, pattern: &Pattern, lines: Range<usize>) -> Vec<usize> {
        if pattern.literals().is_empty() {
            return lines.collect();
        }
        let folded = self
            .folded
            .get_or_init(|| folded(self.page.text().as_bytes()));
        let bytes = self.page.bytes_of(lines);
        let hits = pattern.literals().iter().flat_map(|literal| {
            // A leading space may be the break before the line.
            let lead = usize::from(literal[0] == b' ' && literal.len() > 1);
            memchr::memmem::find_iter(&folded[bytes.clone()], literal).map(move |at| at + lead)
        });
        let mut lines: Vec<_> = hits.map(|at| self.page.line_at(bytes.start + at)).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}
