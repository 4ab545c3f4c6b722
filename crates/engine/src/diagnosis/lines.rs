//! The report's cleaned lines, each with what the catalogue makes of it. Curation starts from these.

use std::collections::BTreeMap;

use super::matches::Match;
use crate::catalogue::signature::SignatureKind;
use crate::scan::Scan;

#[derive(Clone, Debug, PartialEq)]
pub struct MarkedLine {
    /// In the original.
    pub number: u64,
    pub text: String,
    pub mark: Mark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Unmatched,
    /// Known to be an error, and no more.
    Located,
    /// A signature explains it, or knows it to be harmless or a consequence.
    Claimed,
}

pub fn marked(scan: &Scan, matches: &[Match<'_>]) -> Vec<MarkedLine> {
    let mut marks = BTreeMap::new();
    for found in matches {
        let (kind, causes) = (found.signature.kind, &found.signature.causes);
        let is_draft = !causes.is_empty() && !causes.iter().any(|cause| cause.is_written(kind));
        let mark = if kind == SignatureKind::Unknown || is_draft {
            Mark::Located
        } else {
            Mark::Claimed
        };
        for line in found.span.lines.clone() {
            let known = marks
                .entry(found.window.lines_before + line)
                .or_insert(mark);
            *known = mark.max(*known);
        }
    }
    let marks = &marks;
    let lines = scan.windows.iter().flat_map(|window| {
        window.own.clone().map(move |index| {
            let line = window.page.line(index);
            MarkedLine {
                number: line.origin.line,
                text: line.text.to_owned(),
                mark: *marks
                    .get(&(window.lines_before + index))
                    .unwrap_or(&Mark::Unmatched),
            }
        })
    });
    lines.collect()
}
