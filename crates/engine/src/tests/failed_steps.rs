//! A failed CI step puts the rest of its own job in doubt, and nothing else.

use super::{MISSING_ZLIB, diagnose, posted};
use crate::{Input, Report};

const FAILED: &str = "##[error]Process completed with exit code 1.\n";
const SURVIVED: &str = "./tools.sh: line 3: doxygen: command not found\n";

fn step(output: &str) -> String {
    format!("##[group]Run ./step.sh\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}")
}

/// A job that is long enough to be taken for a whole one.
fn job(steps: &[&str]) -> String {
    let set_up = step(&"Setting up a package\n".repeat(160));
    set_up + &steps.iter().map(|output| step(output)).collect::<String>()
}

#[track_caller]
fn assert_finds_zlib(report: Report<'_>) {
    assert_eq!(posted(report).as_deref(), Some("missing-header"));
}

#[test]
fn an_attached_job_does_not_silence_the_issue_a_comment_or_another_log() {
    let ci = job(&[&format!("3 files differ\n{FAILED}")]);
    let log = || Input::text("ci.log", &ci);
    assert_finds_zlib(Report::issue("It does not build", MISSING_ZLIB).with_log(log()));
    let issue = Report::issue("It does not build", "See below.");
    assert_finds_zlib(issue.with_comment(MISSING_ZLIB).with_log(log()));
    assert_finds_zlib(Report::log(log()).with_log(Input::text("make.log", MISSING_ZLIB)));
}

#[test]
fn a_pasted_job_does_not_silence_the_error_pasted_beside_it() {
    let ci = job(&[&format!("3 files differ\n{FAILED}")]);
    for body in [format!("{MISSING_ZLIB}{ci}"), format!("{ci}{MISSING_ZLIB}")] {
        assert_finds_zlib(Report::issue("It does not build", &body));
    }
}

#[test]
fn a_later_failed_step_or_job_counts_too() {
    let (lint, build) = (
        format!("3 files differ\n{FAILED}"),
        format!("{MISSING_ZLIB}{FAILED}"),
    );
    assert_finds_zlib(Report::log(Input::text("job", &job(&[&lint, &build]))));
    let (first, second) = (job(&[&lint]), job(&[&build]));
    assert_finds_zlib(Report::log(Input::text(
        "both",
        &format!("{first}{second}"),
    )));
    assert_finds_zlib(Report::log(Input::text("1", &first)).with_log(Input::text("2", &second)));
}

#[test]
fn a_step_that_passed_between_failed_ones_stays_in_doubt() {
    let log = job(&[FAILED, SURVIVED, FAILED]) + &step(SURVIVED);
    let diagnosis = diagnose(Report::log(Input::text("job", &log)));
    assert!(diagnosis.matched.contains(&"command-not-found".to_owned()));
    assert!(!diagnosis.would_comment());
}

#[test]
fn a_short_excerpt_is_no_whole_job_beside_a_long_log() {
    let excerpt = step(MISSING_ZLIB) + &step(FAILED);
    let long =
        "Compiling a file\n".repeat(50) + "make: *** [all] Error 2\n" + &"Cleaning\n".repeat(100);
    assert_finds_zlib(Report::log(Input::text("a", &excerpt)).with_log(Input::text("b", &long)));
}
