//! The measures from which a chance is estimated. None names a tracker or a project. `chance.toml` weighs them.

use std::collections::{BTreeMap, HashMap};

use triage_literals::pattern::words;

use super::causes::{Effect, Offered, Ranking};
use super::matches::Match;
use super::roots::Group;
use super::why::Lack;
use crate::catalogue::knowledge::{FactUse, Knowledge};
use crate::catalogue::signature::SignatureKind;
use crate::facts::Facts;
use crate::scan::Scan;

/// The `percent_true` of a cause that gives none: a built-in one, and a project's own.
const ASSUMED: u8 = 50;
const ASSUMED_OF_OWN: u8 = 80;
/// From this `percent_true`, a cause leads its rivals with no clue.
const USUAL: u8 = 65;

/// So short a report holds one error and nothing that could speak against its usual cause.
const BRIEF_LINES: usize = 7;
/// That of 700 bytes. Beyond it, what looks like prose is mostly output with no fence.
const MAX_PROSE_LENGTH: f32 = 1.2;

/// By name. One that is left out is 0.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Signals(BTreeMap<String, f32>);

impl Signals {
    pub fn set(&mut self, name: &str, value: impl Into<f32>) {
        let value = value.into();
        if value != 0.0 {
            self.0.insert(name.to_owned(), value);
        }
    }

    pub fn get(&self, name: &str) -> f32 {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    /// The sum of each one times its weight.
    pub fn weigh(&self, weights: &HashMap<String, f64>) -> f64 {
        let terms = self
            .0
            .iter()
            .filter_map(|(name, value)| Some(weights.get(name)? * f64::from(*value)));
        terms.sum()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}

pub(super) fn of_report(knowledge: &Knowledge, scan: &Scan) -> Signals {
    let mut signals = Signals::default();
    if scan.written_lines().next().is_none() {
        // Whoever hands in a bare log says by that that something failed.
        signals.set("title_complains", true);
        return signals;
    }
    let facts = Facts::of_written_sources(knowledge, scan);
    let scope = facts.whole_report();
    for (name, fact) in knowledge.facts() {
        if fact.usage == Some(FactUse::Signal) {
            signals.set(name, scope.value(name).is_some());
        }
    }
    // A report that is little but an error complains, whatever its title.
    if scan.line_count <= BRIEF_LINES {
        signals.set("title_complains", true);
    }
    // Someone who writes much has usually looked into it.
    signals.set(
        "prose_length",
        (1.0 + facts.prose().text().len() as f32 / 300.0)
            .ln()
            .min(MAX_PROSE_LENGTH),
    );
    signals
}

pub(super) fn of_finding(
    group: &Group<'_, '_>,
    decisive: &Match<'_>,
    ranking: &Ranking<'_>,
    lack: Option<Lack>,
    scan: &Scan,
) -> Signals {
    let mut signals = Signals::default();
    let Some(first) = ranking.offered.first() else {
        return signals;
    };
    let cause = &first.cause;
    signals.set("own_signature", decisive.entry.is_own);
    signals.set(
        &format!("cause.{}.{}", decisive.signature.id, cause.id),
        true,
    );
    signals.set(
        "combination",
        decisive.signature.kind == SignatureKind::Combination,
    );
    signals.set(
        "unconfirmed_symptom",
        matches!(lack, Some(Lack::Unconfirmed)),
    );
    signals.set("doubtful", group.is_doubtful);
    let is_output = !scan.is_prose(decisive.line());
    signals.set("brief", is_output && scan.line_count <= BRIEF_LINES);

    let has_clue = |effect| first.clues.iter().any(|clue| clue.effect == effect);
    signals.set("confirmed", ranking.is_confirmed);
    signals.set("lowered", has_clue(Effect::Lowers));
    signals.set("has_reason", !cause.because.is_empty());
    let is_level = |second: &Offered<'_>| second.cause.score == cause.score;
    let is_usual = first.percent_true >= Some(USUAL);
    signals.set(
        "tied",
        !is_usual && ranking.offered.get(1).is_some_and(is_level),
    );
    let log_odds = |percent: u8| (f32::from(percent) / f32::from(100 - percent)).ln();
    let assumed = if decisive.entry.is_own {
        ASSUMED_OF_OWN
    } else {
        ASSUMED
    };
    signals.set("estimate", log_odds(first.percent_true.unwrap_or(assumed)));
    signals.set("own_bug", cause.own_bug);
    signals.set("tried", first.was_tried);

    // How much of what the cause adds to the error stands in the reporter's own words.
    let (error, prose) = (words(decisive.text()), words(decisive.scope.prose().text()));
    let mut news = words(&cause.summary.plain());
    news.retain(|word| word.len() > 3 && error.binary_search(word).is_err());
    let said = news.iter().filter(|word| prose.binary_search(word).is_ok());
    signals.set(
        "already_said",
        said.count() as f32 / news.len().max(4) as f32,
    );
    signals
}
