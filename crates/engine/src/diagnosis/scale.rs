//! How likely a match is to be the root of the failure.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::asides::Asides;
use super::failed_steps::FailedSteps;
use super::matches::Match;
use super::weights::finding as weights;
use crate::catalogue::signature::{Rank, SignatureKind};
use crate::pattern::Pattern;
use crate::scan::Scan;

/// Repeats of one error that are on average this few lines apart are one burst.
const BURST_GAP: usize = 4;
/// How much text before a match may call it a warning.
const LABEL_BYTES: usize = 200;

pub struct Scale<'a> {
    scan: &'a Scan,
    failed_steps: &'a FailedSteps,
    asides: &'a Asides<'a>,
    /// In lower case, and without the shortest.
    title_words: Vec<String>,
    /// The positions at which something gave up, in order; the end of the report is the last.
    stops: Vec<usize>,
    /// By signature. A run has not survived an error while it still prints more of the same.
    burst_ends: HashMap<usize, usize>,
}

impl<'a> Scale<'a> {
    pub fn new(
        scan: &'a Scan,
        matches: &[Match<'_>],
        failed_steps: &'a FailedSteps,
        asides: &'a Asides<'a>,
    ) -> Self {
        let stops = matches
            .iter()
            .filter(|found| found.signature.kind.is_consequence())
            .map(Match::position);
        let title = scan.title().unwrap_or_default().to_lowercase();
        let words = title.split(|c: char| !c.is_alphanumeric());
        Self {
            scan,
            failed_steps,
            asides,
            title_words: words
                .filter(|word| word.len() > 2)
                .map(str::to_owned)
                .collect(),
            stops: stops.chain([scan.line_count]).collect(),
            burst_ends: burst_ends(scan, matches),
        }
    }

    pub fn weigh(&self, found: &Match<'_>) -> i32 {
        let kind = match found.signature.kind {
            SignatureKind::Error => weights::ERROR,
            // A question is prose: no run went on after it, and no step holds it.
            SignatureKind::Question => return weights::QUESTION + rank(found) / 2,
            SignatureKind::Symptom | SignatureKind::Combination => weights::SYMPTOM,
            SignatureKind::Unknown => weights::UNKNOWN,
            SignatureKind::FollowOn | SignatureKind::StepFailed => weights::CONSEQUENCE,
            SignatureKind::Harmless | SignatureKind::StepBoundary | SignatureKind::Aside => 0,
        };
        kind + rank(found)
            + self.survival(found)
            + weights::PROVEN * i32::from(found.is_proven)
            + weights::ONLY_A_WARNING * i32::from(is_warning(found))
            + weights::BESIDE_THE_POINT * i32::from(self.is_beside_the_point(found.position()))
            + weights::SOURCE_CODE * i32::from(is_in_source_code(found))
            + weights::IN_PROSE * i32::from(self.scan.is_prose(found.line()))
    }

    /// Whether the run seems to have gone on in spite of it.
    pub fn doubts(&self, found: &Match<'_>) -> bool {
        found.signature.kind != SignatureKind::Question
            && (is_warning(found)
                || is_in_source_code(found)
                || self.is_beside_the_point(found.position()))
    }

    /// Whether the line is in an aside, or in a step of a CI job that did not fail.
    pub fn is_beside_the_point(&self, position: usize) -> bool {
        self.failed_steps.exclude(position) || self.asides.around(position).is_some()
    }

    /// The weight of an error that the reporter chose for the title.
    pub fn weigh_titled(&self, found: &Match<'_>) -> i32 {
        let at_least = |kind: i32| self.weigh(found).max(kind - weights::RANK);
        match found.signature.kind {
            SignatureKind::Error => at_least(weights::ERROR) + weights::TITLED,
            SignatureKind::Symptom => at_least(weights::SYMPTOM) + weights::TITLED,
            SignatureKind::Question => self.weigh(found) + weights::TITLED_QUESTION,
            SignatureKind::Harmless => weights::HARMLESS_IN_TITLE,
            SignatureKind::Unknown if found.in_title => weights::UNKNOWN_ONLY_IN_TITLE,
            SignatureKind::Unknown => self.weigh(found) + weights::TITLED_UNKNOWN,
            _ => self.weigh(found),
        }
    }

    /// Whether most of the title's words stand on the line.
    pub fn echoes_title(&self, line: &str) -> bool {
        let line = line.to_lowercase();
        let shared = self
            .title_words
            .iter()
            .filter(|word| line.contains(*word))
            .count();
        shared >= 3 && 3 * shared >= 2 * self.title_words.len()
    }

    /// The further a run goes on after an error, the likelier it survived it.
    fn survival(&self, found: &Match<'_>) -> i32 {
        let burst_end = self.burst_ends.get(&found.hit.entry).copied();
        let position = burst_end.unwrap_or(found.position());
        let next_stop = self.stops.iter().find(|&&stop| stop >= position);
        let lines_after = next_stop.map_or(0, |stop| stop - position);
        let weight = weights::SURVIVED
            .iter()
            .find(|(lines, _)| lines_after > *lines)
            .map_or(0, |(_, weight)| *weight);
        let is_in_failed_step = self.failed_steps.contain(found.position());
        match found.signature.kind {
            // Test runners and linters go on after an error, and the step fails all the same.
            SignatureKind::Unknown if found.signature.rank == Rank::Higher && is_in_failed_step => {
                0
            }
            SignatureKind::Unknown => weight / 2,
            // A compiler goes on with the errors that follow from its first.
            _ if next_stop < Some(&self.scan.line_count) && is_compiler_error(found) => 0,
            _ => weight,
        }
    }
}

fn rank(found: &Match<'_>) -> i32 {
    match found.signature.rank {
        Rank::Lower => -weights::RANK,
        Rank::Usual => 0,
        Rank::Higher => weights::RANK,
    }
}

fn burst_ends(scan: &Scan, matches: &[Match<'_>]) -> HashMap<usize, usize> {
    let mut spans: HashMap<usize, (usize, usize)> = HashMap::new();
    for found in matches
        .iter()
        .filter(|found| found.signature.kind == SignatureKind::Error)
    {
        let position = found.position();
        spans
            .entry(found.hit.entry)
            .or_insert((position, position))
            .1 = position;
    }
    let is_dense = |entry: &usize, lines: usize| {
        scan.counts
            .get(entry)
            .is_some_and(|&count| lines <= BURST_GAP * count as usize)
    };
    spans
        .into_iter()
        .filter(|(entry, (first, last))| is_dense(entry, last.saturating_sub(*first)))
        .map(|(entry, (_, last))| (entry, last))
        .collect()
}

fn is_compiler_error(found: &Match<'_>) -> bool {
    static ERROR: LazyLock<Pattern> = LazyLock::new(|| Pattern::new(r":\d+:\d+: error: "));
    !ERROR.captures_in(found.line().text).is_empty()
}

/// Whether the last label before the match calls it a warning.
fn is_warning(found: &Match<'_>) -> bool {
    static WARNING: LazyLock<Pattern> = LazyLock::new(|| {
        Pattern::new(r"warning(?: [a-z]+\d+)?[:\]]|\bwarn\b|(?-i)(?:: W \w+/|^W: |\bWARNING\b)")
    });
    let text = found.window.page.text();
    let line_start = found.window.page.bytes_of(found.span.lines.clone()).start;
    let end = text.floor_char_boundary(found.span.bytes.start);
    let before =
        &text[text.floor_char_boundary(end.saturating_sub(LABEL_BYTES).max(line_start))..end];
    let since_last_error = before
        .to_ascii_lowercase()
        .rfind("error:")
        .map_or(before, |at| &before[at..]);
    let applies = matches!(
        found.signature.kind,
        SignatureKind::Error | SignatureKind::Symptom | SignatureKind::Unknown
    );
    // Cargo puts `warning:` before all that a build script's compiler prints, its errors too.
    let is_labelled_error =
        text[end..text.floor_char_boundary(found.span.bytes.end)].contains("error:");
    applies
        && !is_labelled_error
        && !found.signature.printed_as_warning
        && !WARNING.captures_in(since_last_error).is_empty()
}

/// Whether the match is in a statement that would print or raise the error, or in a comment on it.
fn is_in_source_code(found: &Match<'_>) -> bool {
    static STATEMENT: LazyLock<Pattern> = LazyLock::new(|| {
        Pattern::new(
            r#"(?-i)^([+-] ?)?(// |except\b.*:|raise \w+\(|throw [\w: ]+\(|(print|f?printf|logger\.\w+|logging\.\w+) ?\(|std::c(err|out) <<|echo "|with .*[rR]aises)"#,
        )
    });
    found.span.lines.len() == 1 && !STATEMENT.captures_in(found.line().text).is_empty()
}
