//! The lines from the middle of a long report that `report` conditions may ask for.
//!
//! A long report is not kept whole. While it streams by, the first few lines with each literal of such a condition
//! are, so a condition is still true for a line anywhere, and false only if no line can have been missed.

use crate::catalogue::{Catalogue, Watchlist};
use crate::pattern::Pattern;
use crate::read::Page;

const MAX_LINES_OF_A_LITERAL: u8 = 3;
const MAX_BYTES: usize = 256 * 1024;

/// How much of the middle could match a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Candidates {
    None,
    AllSampled,
    /// More lines than were sampled.
    Many,
}

pub struct Sample {
    catalogue: Catalogue,
    /// The lines seen with each literal of the watchlist, up to the limit. Empty for a short report.
    counts: Vec<u8>,
}

impl Sample {
    pub fn new(catalogue: &Catalogue) -> Self {
        Self {
            catalogue: catalogue.clone(),
            counts: Vec::new(),
        }
    }

    pub fn wants(&self, literal: u32) -> bool {
        self.counts.get(literal as usize) != Some(&MAX_LINES_OF_A_LITERAL)
    }

    /// Adds a page's lines to `kept`, given each place of a watched literal: its number, and a byte of the page.
    pub fn take(&mut self, page: &Page, places: &[(u32, usize)], kept: &mut Page) {
        self.counts.resize(self.watchlist().count(), 0);
        let has_room = kept.text().len() < MAX_BYTES;
        let mut lines = Vec::new();
        for &(literal, at) in places {
            let count = &mut self.counts[literal as usize];
            if has_room && *count < MAX_LINES_OF_A_LITERAL {
                *count += 1;
                lines.push(page.line_at(at));
            } else {
                *count = MAX_LINES_OF_A_LITERAL;
            }
        }
        lines.sort_unstable();
        lines.dedup();
        lines
            .into_iter()
            .for_each(|line| kept.push(page.line(line)));
    }

    pub fn candidates(&self, pattern: &Pattern) -> Candidates {
        if self.counts.is_empty() {
            return Candidates::None;
        }
        let of_literal = |literal: &Vec<u8>| {
            let number = self.watchlist().number_of(literal);
            match number.map(|number| self.counts[number]) {
                Some(0) => Candidates::None,
                Some(MAX_LINES_OF_A_LITERAL) | None => Candidates::Many,
                Some(_) => Candidates::AllSampled,
            }
        };
        let most = pattern.literals().iter().map(of_literal).max();
        most.unwrap_or(Candidates::Many)
    }

    fn watchlist(&self) -> &Watchlist {
        self.catalogue.watchlist()
    }
}
