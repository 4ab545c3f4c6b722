//! Keeps the text around whatever a finding quotes. A quote alone may not show that it is part of a secret.

use std::collections::HashMap;
use std::sync::Arc;

use super::Finding;
use crate::pattern::MAX_MATCH_LINES;
use crate::read::Page;
use crate::scan::Scan;

/// A secret may be wrapped over this many lines.
const LINES_BEFORE: usize = 3;
const MAX_BYTES_EACH_SIDE: usize = 4096;

/// The lines around a quote that starts at this byte of the page.
pub fn around(page: &Page, at: usize) -> Arc<str> {
    let (text, line) = (page.text(), page.line_at(at));
    let lines = line.saturating_sub(LINES_BEFORE)..page.len().min(line + MAX_MATCH_LINES + 1);
    let bytes = page.bytes_of(lines);
    let start = text.floor_char_boundary(at.saturating_sub(MAX_BYTES_EACH_SIDE));
    let end = text.floor_char_boundary(at + MAX_BYTES_EACH_SIDE);
    text[bytes.start.max(start)..bytes.end.min(end)].into()
}

/// Gives each reported value in the finding's texts its passage: that of the evidence, or else the first that holds it.
pub fn locate_values(finding: &mut Finding, scan: &Scan) {
    let quoted: Vec<_> = finding
        .evidence
        .iter()
        .map(|line| (&line.passage, line.passage.replace('\n', " ")))
        .collect();
    let search = |value: &str| {
        if let Some((passage, _)) = quoted.iter().find(|(_, flat)| flat.contains(value)) {
            return Some(Arc::clone(passage));
        }
        let mut pages = scan
            .windows
            .iter()
            .chain(&scan.overview)
            .map(|window| &window.page);
        pages.find_map(|page| Some(around(page, page.text().find(value)?)))
    };
    let mut found = HashMap::new();
    let mut passage_of = |value: &str| {
        let passage = found.entry(value.to_owned());
        passage.or_insert_with(|| search(value)).clone()
    };
    finding.title.locate(&mut passage_of);
    for cause in &mut finding.causes {
        let reasons = cause.because.iter_mut().map(|reason| &mut reason.text);
        let texts = reasons
            .chain([&mut cause.summary])
            .chain(&mut cause.check)
            .chain(&mut cause.fix);
        texts.for_each(|text| text.locate(&mut passage_of));
    }
}
