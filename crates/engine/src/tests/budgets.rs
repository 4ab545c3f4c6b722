//! Patterns and diagnoses stay within their limits, and say so.

use std::io::Read;
use std::time::Duration;

use super::{MISSING_ZLIB, catalogue, diagnose, diagnose_with};
use crate::catalogue::{Catalogue, Limits, SourceFile};
use crate::{Budget, Input, Report};

fn signature(id: usize, keys: &str) -> SourceFile {
    let text = format!(
        "format = 1\nid = 's{id}'\ntitle = 'T'\n{keys}\n[[causes]]\nid = 'c'\nsummary = 'S.'\nfix = ['F.']"
    );
    SourceFile::new(format!("own/{id}.toml"), &text)
}

fn refusal(files: Vec<SourceFile>) -> String {
    let faults = Catalogue::default()
        .with_files(files, Limits::REPOSITORY)
        .err();
    faults.expect("the files are refused")[0].to_string()
}

/// A log that never ends.
struct Endless(&'static [u8], usize);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = (&self.0[self.1..]).read(buffer)?;
        self.1 = (self.1 + count) % self.0.len();
        Ok(count)
    }
}

#[test]
fn a_pattern_that_compiles_large_is_refused_wherever_it_stands() {
    let nested = "widget failed ([^z]{0,100}[^y]?){0,60}z";
    let groups = format!("widget failed {}", "(a?)".repeat(400));
    for keys in [
        format!("patterns = ['{nested}']"),
        format!("patterns = ['{groups}']"),
        format!("needs = [{{ not = {{ near = '{nested}' }} }}]\npatterns = ['widget failed']"),
    ] {
        let said = refusal(vec![signature(0, &keys)]);
        assert!(
            said.starts_with("own/0.toml:4") && said.contains("over the limit of 128 kB"),
            "{said}"
        );
    }
}

#[test]
fn all_patterns_together_have_a_limit() {
    let file = |id| {
        signature(
            id,
            &format!(
                "patterns = ['widget failed {id} .{{0,1000}}', 'gadget failed {id} .{{0,1000}}']"
            ),
        )
    };
    let said = refusal((0..500).map(file).collect());
    assert!(said.contains("limit of 32 MB in all"), "{said}");
    let few = Catalogue::default().with_files((0..50).map(file).collect(), Limits::REPOSITORY);
    assert!(few.unwrap().added_bytes() > 1 << 20);
}

#[test]
fn a_value_of_the_wrong_type_is_not_called_missing() {
    let with = |line: &str, wrong: &str| {
        let text = signature(0, "patterns = ['widget failed']")
            .text
            .replace(line, wrong);
        let faults =
            Catalogue::default().with_files(vec![SourceFile::new("a.toml", &text)], Limits::LOCAL);
        faults
            .err()
            .unwrap()
            .iter()
            .map(|fault| format!("{fault}\n"))
            .collect::<String>()
    };
    assert_eq!(
        with("format = 1", "format = '1'"),
        "a.toml:1: `format` must be a number with no quotes: `format = 1`\n"
    );
    assert_eq!(
        with("'T'", "7"),
        "a.toml:3: invalid type: integer `7`, expected a string\n"
    );
}

#[test]
fn an_endless_log_ends_at_the_memory_limit_with_what_was_found() {
    let log = Input::stream(
        "log",
        Endless(b"compiling one more file of the project\n", 0),
    );
    let report = Report::issue("It does not build", MISSING_ZLIB).with_log(log);
    let diagnosis = diagnose(report.with_budget(Budget {
        memory: 1 << 20,
        ..Budget::UNLIMITED
    }));
    assert!(diagnosis.is_partial && diagnosis.would_comment());
    assert_eq!(
        diagnosis.findings[0].signature.as_deref(),
        Some("missing-header")
    );
}

#[test]
fn an_endless_log_ends_at_the_time_limit() {
    let report = Report::log(Input::stream("log", Endless(b"compiling\n", 0)));
    let time = Duration::from_millis(20);
    assert!(
        diagnose(report.with_budget(Budget {
            time,
            ..Budget::UNLIMITED
        }))
        .is_partial
    );
}

#[test]
fn conditions_that_run_out_of_time_earn_no_comment() {
    let slow = |number| format!("{{ report = '([^z]{{0,30}}[^y]?){{0,25}}z{number}' }}, ");
    let excludes: String = (0..200).map(slow).collect();
    let keys =
        format!("patterns = ['widget failed']\nexcludes = [{excludes}{{ report = 'harmless' }}]");
    let own = Catalogue::default().with_files(vec![signature(0, &keys)], Limits::REPOSITORY);
    let log = format!(
        "widget failed\n{}harmless",
        format!("{}z\n", "x ".repeat(1000)).repeat(20)
    );
    let budget = Budget {
        time: Duration::from_millis(200),
        ..Budget::UNLIMITED
    };
    assert!(!diagnose_with(own.unwrap(), Report::text(&log).with_budget(budget)).would_comment());
}

#[test]
fn an_ample_budget_changes_nothing() {
    let budget = Budget {
        time: Duration::from_secs(3600),
        memory: 64 << 20,
    };
    let report = || Report::issue("It does not build", MISSING_ZLIB);
    assert_eq!(
        diagnose_with(catalogue(), report().with_budget(budget)),
        diagnose(report())
    );
}

#[test]
fn an_error_anywhere_in_a_very_long_line_is_found() {
    for words in (2000..2130).step_by(13) {
        let line = "step ".repeat(words) + MISSING_ZLIB.trim_end() + &" done".repeat(300);
        let diagnosis = diagnose(Report::log(Input::text("log", &line)));
        assert_eq!(
            diagnosis.findings[0].signature.as_deref(),
            Some("missing-header"),
            "{words}"
        );
    }
}
