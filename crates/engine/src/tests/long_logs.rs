//! A `report` condition sees any line of a long log, or else is unknown.

use super::diagnose_with;
use crate::catalogue::{Catalogue, Limits, SourceFile};
use crate::{Input, Report};

const SIGNATURE: &str = "format = 1
id = 'spool'
title = 'The spool is full'
patterns = ['the spool has overflowed']
[[causes]]
id = 'true'
summary = 'A.'
fix = ['B.']
needs = [CONDITION]
[[causes]]
id = 'false'
summary = 'A.'
fix = ['B.']
needs = [{ not = CONDITION }]";

const FACTS: &str = "format = 1
[facts.reel]
about = 'The reel.'
rules = [{ report = 'mounted reel (?<n>\\d+)', value = '{n}' }]";

const ON_A_LINE: &str = r"{ report = 'mounted reel \d+' }";

/// The condition's truth when `middle` stands in the middle of a log of this size.
fn truth(condition: &str, middle: &str, bytes: usize) -> Option<String> {
    let (base, faults) =
        Catalogue::default().with_knowledge(vec![SourceFile::new("facts/a.toml", FACTS)]);
    assert_eq!(faults, []);
    let file = SourceFile::new("own/spool.toml", &SIGNATURE.replace("CONDITION", condition));
    let catalogue = base.with_files(vec![file], Limits::LOCAL).unwrap();
    let line = format!("copying {}\n", "a/b/".repeat(60));
    let half = line.repeat(bytes / 2 / line.len());
    let log = format!("{half}{middle}\n{half}the spool has overflowed\n");
    let mut diagnosis = diagnose_with(catalogue, Report::log(Input::text("log", &log)));
    diagnosis
        .findings
        .remove(0)
        .causes
        .pop()
        .map(|cause| cause.id)
}

#[test]
fn a_line_in_the_middle_is_found_at_any_size() {
    for bytes in [1_000, 500_000, 8_000_000] {
        for condition in [ON_A_LINE, "{ fact = 'reel' }"] {
            assert_eq!(truth(condition, "mounted reel 7", bytes).unwrap(), "true");
        }
        assert_eq!(truth(ON_A_LINE, "mounted reel x", bytes).unwrap(), "false");
    }
}

#[test]
fn a_line_behind_many_near_misses_is_found_or_unknown_and_never_false() {
    let middle = "mounted reel x\n".repeat(10) + "mounted reel 7";
    assert_eq!(truth(ON_A_LINE, &middle, 500_000).unwrap(), "true");
    assert_eq!(truth(ON_A_LINE, &middle, 8_000_000), None);
}

#[test]
fn a_wrapped_line_and_a_pattern_with_no_literal_are_found() {
    assert_eq!(
        truth(ON_A_LINE, "mounted\nreel 7", 500_000).unwrap(),
        "true"
    );
    assert_eq!(
        truth(r"{ report = '\d{4}' }", "1234", 500_000).unwrap(),
        "true"
    );
}
