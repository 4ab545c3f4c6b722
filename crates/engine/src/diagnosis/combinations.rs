//! Finds the signatures that need no error: those whose facts cannot work together.

use super::roots::Group;
use super::why::Trace;
use super::{Finding, evidence, finding, matches};
use crate::catalogue::Catalogue;
use crate::facts::Facts;
use crate::pattern::Span;
use crate::read::Origin;
use crate::scan::{Hit, Scan, Window};

const MAX_FOUND: usize = 2;
const TITLE: Origin = Origin { source: 0, line: 1 };

/// Each quotes the lines that give its facts. With no failure, the title must give one: it asks about that very thing.
pub fn find<'a>(
    catalogue: &'a Catalogue,
    scan: &'a Scan,
    facts: &'a Facts<'a>,
    has_failed: bool,
    trace: &mut Trace<'_>,
) -> Vec<Finding> {
    let shared = facts.whole_report();
    let entries = catalogue.entries().iter().enumerate();
    let found = entries.filter_map(|(index, entry)| {
        let signature = entry.combination()?;
        let own =
            (!entry.is_built_in()).then(|| facts.whole_report().of_signature(entry, catalogue));
        let scope = own.as_ref().unwrap_or(&shared);
        let supports = scope
            .require(&signature.needs, &signature.excludes)
            .inspect_err(|obstacle| trace.unmet(entry, obstacle, scope))
            .ok()?;
        let origins: Vec<_> = supports.iter().filter_map(|(_, one)| one.origin).collect();
        if !(has_failed || scan.title().is_some() && origins.contains(&TITLE)) {
            return None;
        }
        let mut lines = origins
            .into_iter()
            .filter_map(|origin| value_at(origin, scan));
        let (window, line) = lines.next()?;
        let hit = Hit {
            entry: index,
            pattern: 0,
            span: Span::of_line(&window.page, line),
        };
        // The match borrows the hit, so its facts cannot outlive this call.
        let facts = facts.again();
        let found = matches::accept(catalogue, scan, &facts, window, &hit, trace)?;
        let mut finding = finding::of_group(&Group::of(&found), scan, catalogue.knowledge(), trace);
        finding.evidence.truncate(1);
        finding.context.clear();
        for (window, line) in lines {
            let quoted = evidence::quote_span(window, &Span::of_line(&window.page, line), scan).0;
            if !finding.evidence.contains(&quoted) {
                finding.evidence.push(quoted);
            }
        }
        (!finding.causes.is_empty()).then_some(finding)
    });
    found.take(MAX_FOUND).collect()
}

/// A form's field has its value on the line after its heading.
fn value_at(origin: Origin, scan: &Scan) -> Option<(&Window, usize)> {
    let (window, line) = scan.line_at(origin)?;
    let is_heading = window.page.line(line).text.starts_with("##") && line + 1 < window.page.len();
    Some((window, line + usize::from(is_heading)))
}
