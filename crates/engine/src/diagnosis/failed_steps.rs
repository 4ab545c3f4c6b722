//! Finds the steps that failed in CI logs. An error elsewhere in the same job did not stop it.

use std::ops::{Range, RangeInclusive};

use crate::catalogue::Catalogue;
use crate::catalogue::signature::SignatureKind;
use crate::scan::{Hit, Scan, Window};

/// A pasted excerpt is the reporter's own choice of lines, so only a longer source is taken for a whole job.
const MIN_JOB_LINES: usize = 120;

/// All ranges are of positions. A source in which no step failed has none.
#[derive(Default)]
pub struct FailedSteps {
    jobs: Vec<Range<usize>>,
    steps: Vec<RangeInclusive<usize>>,
}

impl FailedSteps {
    pub fn find(catalogue: &Catalogue, scan: &Scan) -> Self {
        let of_kind = |kind: SignatureKind| -> Vec<(usize, &Window, &Hit)> {
            let is_of_kind = |hit: &Hit| {
                let signature = catalogue.entries()[hit.entry].signature();
                signature.is_some_and(|signature| signature.kind == kind)
            };
            let hits = scan.hits().filter(|(_, hit)| is_of_kind(hit));
            hits.map(|(window, hit)| (window.position_of(hit), window, hit))
                .collect()
        };
        let mut found = Self::default();
        if scan.line_count < MIN_JOB_LINES {
            return found;
        }
        let mut failures = of_kind(SignatureKind::StepFailed);
        failures.dedup_by_key(|(position, ..)| *position);
        let boundaries = of_kind(SignatureKind::StepBoundary);
        let source_of = |position: usize| scan.source_at(position);
        for failures in failures.chunk_by(|a, b| source_of(a.0) == source_of(b.0)) {
            let source = source_of(failures[0].0);
            let lines = scan.lines_of(source);
            if lines.len() < MIN_JOB_LINES {
                continue;
            }
            let (first_step, mut earliest) = (found.steps.len(), lines.start);
            for &(end, window, failure) in failures {
                let passed = boundaries.partition_point(|(position, ..)| *position < end);
                let boundary = passed.checked_sub(1).map(|last| boundaries[last].0);
                let echo = command_of(catalogue, window, failure)
                    .and_then(|command| last_echo(scan, &command, earliest..end));
                let start = boundary.max(echo).unwrap_or(0).max(earliest);
                found.steps.push(start..=end);
                earliest = end + 1;
            }
            found.jobs.push(if scan.is_written(source) {
                // What the reporter put before and after the job's log is no part of the job.
                let mut boundaries = boundaries.iter().map(|(position, ..)| *position);
                let first = boundaries.find(|position| lines.contains(position));
                let start = *found.steps[first_step].start();
                first.unwrap_or(start).min(start)..earliest
            } else {
                lines
            });
        }
        found
    }

    pub fn contain(&self, position: usize) -> bool {
        let after = self.steps.partition_point(|step| *step.start() <= position);
        after > 0 && self.steps[after - 1].contains(&position)
    }

    /// Whether the line is in a job that failed, and in none of its failed steps.
    pub fn exclude(&self, position: usize) -> bool {
        self.jobs.iter().any(|job| job.contains(&position)) && !self.contain(position)
    }
}

/// The failed command, if the CI service's message names it.
fn command_of(catalogue: &Catalogue, window: &Window, failure: &Hit) -> Option<String> {
    let pattern = &catalogue.entries()[failure.entry].signature()?.patterns[failure.pattern];
    let mut captures = pattern.captures_at(&window.page, &failure.span).into_iter();
    captures.find_map(|(name, text)| (name == "step").then_some(text))
}

/// Where the CI service printed the command before running it.
fn last_echo(scan: &Scan, command: &str, positions: Range<usize>) -> Option<usize> {
    let is_echo = |text: &str| {
        text.strip_suffix(command)
            .is_some_and(|prompt| prompt == "$ " || prompt.ends_with("RUN "))
    };
    scan.windows.iter().rev().find_map(|window| {
        let line_at = |position: usize| position.saturating_sub(window.lines_before);
        let start = line_at(positions.start).max(window.own.start);
        let end = line_at(positions.end).min(window.own.end);
        let line = (start..end).rfind(|&line| is_echo(window.page.line(line).text))?;
        Some(window.lines_before + line)
    })
}
