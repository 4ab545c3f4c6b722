//! The literals of all `report` conditions, which the scan watches for in the middle of a long report.

use triage_literals::pattern::MIN_LITERAL;

use crate::pattern::prefilter::{Owner, Prefilter};

pub struct Watchlist {
    /// Sorted. A literal's number is its index.
    literals: Vec<Vec<u8>>,
    /// Finds these, and the signatures' literals too.
    pub prefilter: Prefilter,
}

impl Watchlist {
    pub(super) fn new<'a>(
        mut literals: Vec<Vec<u8>>,
        of_signatures: impl Iterator<Item = (Owner, &'a [u8])>,
    ) -> Self {
        literals.retain(|literal| literal.len() >= MIN_LITERAL);
        literals.sort_unstable();
        literals.dedup();
        let mut all: Vec<(Owner, &[u8])> = of_signatures.collect();
        let numbered = (0..).zip(&literals);
        all.extend(numbered.map(|(literal, text)| (Owner::Watchlist { literal }, &text[..])));
        Self {
            prefilter: Prefilter::new(all.into_iter()),
            literals,
        }
    }

    pub fn count(&self) -> usize {
        self.literals.len()
    }

    /// None if it is too short to watch for.
    pub fn number_of(&self, literal: &Vec<u8>) -> Option<usize> {
        self.literals.binary_search(literal).ok()
    }
}
