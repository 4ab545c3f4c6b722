//! Offers the causes of the signature whose words an unexplained error holds, although no pattern matches it.

use super::roots::Group;
use super::weights::resemblance as least;
use super::why::Trace;
use super::{Confidence, Finding, Options, finding, matches};
use crate::catalogue::Catalogue;
use crate::catalogue::signature::SignatureKind;
use crate::catalogue::words::Resemblance;
use crate::facts::Facts;
use crate::pattern::Span;
use crate::scan::{Hit, Scan};

const MAX_TRIED: usize = 3;
/// A longer line holds many signatures' words by chance.
const MAX_LINE_BYTES: usize = 400;

pub fn explain(
    unexplained: &Finding,
    catalogue: &Catalogue,
    scan: &Scan,
    facts: &Facts<'_>,
) -> Option<Finding> {
    let quoted = &unexplained.evidence[0];
    if quoted.text.len() > MAX_LINE_BYTES {
        return None;
    }
    let (window, line) = scan.windows.iter().find_map(|window| {
        let is_quoted = |&line: &usize| {
            let line = window.page.line(line);
            line.origin.line == quoted.line && quoted.text.starts_with(line.text)
        };
        Some((window, window.own.clone().find(is_quoted)?))
    })?;
    let is_close = |found: &Resemblance| {
        found.shared_words >= least::WORDS
            && found.weight >= least::WEIGHT
            && found.coverage >= least::COVERAGE
    };
    let close = catalogue
        .words()
        .search(&quoted.text)
        .into_iter()
        .filter(is_close);
    close.take(MAX_TRIED).find_map(|close| {
        let hit = Hit {
            entry: close.entry,
            pattern: close.pattern,
            span: Span::of_line(&window.page, line),
        };
        // A pattern that does match has had its turn.
        let signature = catalogue.entries()[hit.entry].signature()?;
        let has_matched = window.hits.iter().any(|other| other.entry == hit.entry);
        if has_matched || signature.kind != SignatureKind::Error {
            return None;
        }
        // A counterexample that has the same words shows that they are not enough.
        let is_as_close = |found: Resemblance| {
            (found.entry, found.pattern) == (close.entry, close.pattern)
                && found.weight >= close.weight
        };
        let mut near_misses = signature
            .counterexamples
            .iter()
            .flat_map(|one| one.text.lines());
        if near_misses.any(|line| catalogue.words().search(line).into_iter().any(is_as_close)) {
            return None;
        }
        // It keeps the deadline.
        let facts = facts.again();
        let trace = &mut Trace::new(catalogue, &Options::default());
        let found = matches::accept(catalogue, scan, &facts, window, &hit, trace)?;
        let mut finding = finding::of_group(&Group::of(&found), scan, catalogue.knowledge(), trace);
        finding.signals.set("resembles", true);
        (!finding.causes.is_empty()).then(|| Finding {
            confidence: Confidence::Low,
            worth_posting: false,
            evidence: unexplained.evidence.clone(),
            underline: unexplained.underline.clone(),
            context: unexplained.context.clone(),
            ..finding
        })
    })
}
