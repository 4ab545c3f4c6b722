//! The fast matcher agrees with the naive loop, which tries every pattern on every line.

use std::collections::BTreeMap;

use super::search::in_order;
use super::{Hit, Scan};
use crate::catalogue::Catalogue;
use crate::pattern::prefilter::{Owner, Prefilter};
use crate::read::Page;
use crate::report::Report;

fn scan(catalogue: &Catalogue, text: &str) -> Scan {
    Report::text(text).scan(catalogue).unwrap().0
}

fn naive_hits(catalogue: &Catalogue, page: &Page) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (entry, file) in catalogue.entries().iter().enumerate() {
        for (pattern, regex) in file
            .signature()
            .iter()
            .flat_map(|signature| &signature.patterns)
            .enumerate()
        {
            let spans = (0..page.len()).filter_map(|line| regex.find_at(page, line));
            hits.extend(spans.map(|span| Hit {
                entry,
                pattern,
                span,
            }));
        }
    }
    in_order(hits)
}

/// A text with its case, quotes or line breaks changed, or with a piece missing.
fn mangled(text: &str, random: &mut fastrand::Rng) -> String {
    match random.u8(..6) {
        0 => text.to_uppercase(),
        1 => text.replace(['\'', '"'], "`"),
        2 => textwrap::fill(text, random.usize(40..100)),
        3 => text
            .chars()
            .map(|c| {
                if c == ' ' && random.u8(..8) == 0 {
                    '\n'
                } else {
                    c
                }
            })
            .collect(),
        4 => text.chars().filter(|_| random.u8(..60) > 0).collect(),
        _ => text.to_owned(),
    }
}

/// Takes a seeded sample of the examples and counterexamples. `TRIAGE_ALL_EXAMPLES=1` takes all.
#[test]
fn the_scan_finds_what_the_naive_loop_finds() {
    let catalogue = crate::tests::catalogue();
    let mut texts = Vec::new();
    for signature in catalogue
        .entries()
        .iter()
        .filter_map(|entry| entry.signature())
    {
        texts.extend(signature.examples.iter().map(|example| &example.text));
        texts.extend(
            signature
                .counterexamples
                .iter()
                .map(|example| &example.text),
        );
    }
    let mut random = fastrand::Rng::with_seed(7);
    random.shuffle(&mut texts);
    if std::env::var_os("TRIAGE_ALL_EXAMPLES").is_none() {
        texts.truncate(60);
    }
    let (mut found, mut differences) = (0, Vec::new());
    for texts in texts.chunks(4) {
        let text: String = texts
            .iter()
            .map(|text| mangled(text, &mut random) + "\n")
            .collect();
        let window = &scan(&catalogue, &text).windows[0];
        let naive = naive_hits(&catalogue, &window.page);
        found += naive.len();
        let mut both = naive.iter().chain(&window.hits);
        if let Some(hit) = both.find(|hit| naive.contains(hit) != window.hits.contains(hit)) {
            let page = &window.page;
            let lines = &page.text()[page.bytes_of(hit.span.lines.clone())];
            differences.push(format!(
                "{} {hit:?}\n{lines}",
                catalogue.entries()[hit.entry].id
            ));
        }
    }
    assert!(
        found > texts.len() / 2 && differences.is_empty(),
        "{}",
        differences.join("\n")
    );
}

#[test]
fn the_prefilter_finds_every_place_of_every_literal_however_it_is_tuned() {
    let mut random = fastrand::Rng::with_seed(7);
    // With two letters, literals overlap and share their pieces.
    let mut word = |lengths| -> Vec<u8> {
        (0..random.usize(lengths))
            .map(|_| random.u8(b'a'..=b'b'))
            .collect()
    };
    for _ in 0..20 {
        let literals: Vec<_> = (0..60)
            .map(|literal| (Owner::Watchlist { literal }, word(5..16)))
            .collect();
        let text = word(0..3000);
        let mut expected = Vec::new();
        for (owner, literal) in &literals {
            let starts = (0..text.len()).filter(|&at| text[at..].starts_with(literal));
            expected.extend(starts.map(|at| (*owner, at + 1)));
        }
        let plain = Prefilter::new(
            literals
                .iter()
                .map(|(owner, literal)| (*owner, &literal[..])),
        );
        for prefilter in [plain.tuned(&word(0..500), |_| true), plain] {
            let mut found = Vec::new();
            prefilter.find(&text, Default::default(), |owner, at| {
                found.push((owner, at))
            });
            found.sort_by_key(|(owner, _)| *owner);
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn a_long_log_loses_no_match_between_pages_or_threads() {
    let catalogue = crate::tests::catalogue();
    let block = "compiling the next file\nmain.c:(.text+0x1a): undefined\nreference to `sqrt'\n";
    let once = scan(&catalogue, block).counts;
    let expected: BTreeMap<_, _> = once
        .iter()
        .map(|(&entry, count)| (entry, count * 20_000))
        .collect();
    assert!(!expected.is_empty());
    assert_eq!(scan(&catalogue, &block.repeat(20_000)).counts, expected);
}
