//! Finds the parts of a report whose errors are beside the point, such as an environment dump or a clean-up step.

use std::ops::Range;

use crate::catalogue::Catalogue;
use crate::catalogue::signature::{Signature, SignatureKind};
use crate::facts::Facts;
use crate::pattern::Pattern;
use crate::scan::Scan;

const MAX_ASIDES: usize = 200;

/// Each with the positions of its lines.
pub struct Asides<'a>(Vec<(Range<usize>, &'a Signature)>);

impl<'a> Asides<'a> {
    pub fn find(catalogue: &'a Catalogue, scan: &'a Scan, facts: &'a Facts<'a>) -> Self {
        let mut asides = Self(Vec::new());
        let starts = scan.hits().filter_map(|(window, hit)| {
            let signature = catalogue.entries()[hit.entry].signature()?;
            (signature.kind == SignatureKind::Aside).then_some((signature, window, hit))
        });
        for (signature, window, hit) in starts.take(MAX_ASIDES) {
            let start = window.position_of(hit);
            let scope = facts.at(window, &hit.span, &Vec::new());
            if let Some(until) = &signature.until
                && asides.around(start).is_none()
                && !scan.is_title(window.page.line(hit.span.lines.start))
                && scope.require(&signature.needs, &signature.excludes).is_ok()
            {
                let rest = start + hit.span.lines.len()..scan.lines_of(scan.source_at(start)).end;
                let end = first_match(scan, until, &rest).unwrap_or(rest.end);
                asides.0.push((start..end, signature));
            }
        }
        asides
    }

    /// The signature of the aside that holds this position.
    pub fn around(&self, position: usize) -> Option<&'a Signature> {
        let aside = self.0.iter().find(|(lines, _)| lines.contains(&position));
        aside.map(|(_, signature)| *signature)
    }

    pub fn signatures(&self) -> impl Iterator<Item = &'a Signature> {
        self.0.iter().map(|(_, signature)| *signature)
    }
}

/// Lines that were not kept may hold a match, so a gap between windows counts as one.
fn first_match(scan: &Scan, pattern: &Pattern, positions: &Range<usize>) -> Option<usize> {
    let mut next = positions.start;
    for window in &scan.windows {
        let own = window.lines_before + window.own.start..window.lines_before + window.own.end;
        if next >= positions.end || next < own.start {
            return Some(next);
        }
        if next < own.end {
            let end = own.end.min(positions.end);
            let lines = next - window.lines_before..end - window.lines_before;
            if let Some(span) = window.page.find(pattern, lines).next() {
                return Some(window.lines_before + span.lines.start);
            }
            next = end;
        }
    }
    None
}
