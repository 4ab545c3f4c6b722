//! Each form leaves the first cause of the catalogue's examples as it is.
//!
//! A run takes a seeded sample for each form. `TRIAGE_ALL_EXAMPLES=1` takes them all.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::forms::{LOSSLESS, PREFIXES, each_line, hard_wrap, word_wrap};
use crate::report::{Input, Report};
use crate::tests::{catalogue, diagnose};

const SEED: u64 = 0x5EED;

fn first_cause(input: &[u8]) -> Option<String> {
    let report = Report::saved(Input::stream("example", input), None);
    let finding = diagnose(report).findings.into_iter().next()?;
    Some(format!(
        "{}/{}",
        finding.signature?,
        finding.causes.first()?.id
    ))
}

/// Tries one example in `one_in`, and gives their number and those whose first cause changed.
/// An example's own text decides whether it is taken, so a new one does not reshuffle the rest.
fn changed_by(form: &str, one_in: u64, change: impl Fn(&str) -> Vec<u8>) -> (usize, Vec<String>) {
    let takes_all = std::env::var_os("TRIAGE_ALL_EXAMPLES").is_some();
    let is_taken = |text: &&str| {
        let mut hasher = DefaultHasher::new();
        (SEED, form, text).hash(&mut hasher);
        takes_all || hasher.finish().is_multiple_of(one_in)
    };
    let catalogue = catalogue();
    let signatures = catalogue
        .entries()
        .iter()
        // A combination needs the title, which most forms displace.
        .filter(|entry| entry.combination().is_none())
        .filter_map(|entry| entry.signature());
    let examples = signatures.flat_map(|signature| &signature.examples);
    let with_cause = examples.filter(|example| example.cause.is_some());
    let texts: Vec<&str> = with_cause
        .map(|example| &*example.text)
        .filter(is_taken)
        .collect();
    let difference = |text: &&str| {
        let (before, after) = (first_cause(text.as_bytes()), first_cause(&change(text)));
        (before != after).then(|| format!("{form:?}: {before:?} became {after:?}"))
    };
    (texts.len(), texts.iter().filter_map(difference).collect())
}

fn assert_none_changed(results: impl Iterator<Item = (usize, Vec<String>)>) {
    let (counts, changed): (Vec<_>, Vec<_>) = results.unzip();
    assert!(counts.iter().all(|&count| count > 0));
    assert!(
        changed.iter().all(Vec::is_empty),
        "{}",
        changed.concat().join("\n")
    );
}

#[test]
fn encodings_markup_and_archives_keep_the_first_cause() {
    assert_none_changed(
        LOSSLESS
            .iter()
            .map(|&(name, form)| changed_by(name, 60, form)),
    );
}

#[test]
fn prefixes_keep_the_first_cause() {
    assert_none_changed(PREFIXES.iter().map(|prefix| {
        changed_by(prefix, 60, |text| {
            each_line(text, |line| format!("{prefix}{line}"))
        })
    }));
}

/// A wrap loses information: a line that just fills the width looks like one that was cut.
#[test]
fn wraps_nearly_always_keep_the_first_cause() {
    type Wrap = fn(&str, usize) -> Vec<u8>;
    for (name, wrap) in [("hard", hard_wrap as Wrap), ("word", word_wrap)] {
        let (mut tried, mut changed) = (0, Vec::new());
        for width in [60, 72, 80, 97, 120] {
            let result = changed_by(&format!("{name} {width}"), 20, |text| wrap(text, width));
            println!(
                "{name} wrap at {width}: {} of {} changed",
                result.1.len(),
                result.0
            );
            tried += result.0;
            changed.extend(result.1);
        }
        println!("{}", changed.join("\n"));
        assert!(
            changed.len() * 100 <= tried * 3,
            "{} of {tried} changed",
            changed.len()
        );
    }
}
