//! Estimates how often a comment that leads with a finding or a past thread is useful.
//!
//! Each estimate is a logistic regression on signals, fitted on judged comments.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Diagnosis, Finding, Proof, Related, Signals};

/// Nobody has judged these, so they are assumed: the project's maintainers wrote it, or this machine proves it.
const VOUCHED: f64 = 0.8;
const OWN_GUESS: f64 = 0.2;
const PROVEN: f64 = 0.95;
/// The least log-odds of a solved thread with just the report's errors: seven in ten were useful. A small tracker
/// has no other signs.
const WHOLE_ERROR_SOLVED: f64 = 0.85;
/// Causes were mended on the issues that they are fitted on, so the fit flatters them. On fresh issues its log-odds
/// were too high by at least this much, and beyond a chance of 0.7 only this share of the rest held.
const FLATTERY: f64 = 0.1;
const TRUSTED_UP_TO: f64 = 0.85;
const SHARE_BEYOND: f64 = 0.3;

/// `benches/refit_chance.py` writes this file.
static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    toml::from_str(include_str!("chance.toml")).expect("the built-in weights are valid")
});

#[derive(Deserialize)]
struct Weights {
    finding: HashMap<String, f64>,
    thread: HashMap<String, f64>,
}

impl Diagnosis {
    pub(super) fn estimate_chances(&mut self) {
        let any_thread = |signal| self.related.iter().any(|one| one.signals.has(signal));
        let (is_known, has_starter) = (any_thread("same_error"), any_thread("starter"));
        let mut follows_cause = false;
        for (place, finding) in self.findings.iter_mut().enumerate() {
            let is_error = !finding.causes.is_empty() && !finding.signals.has("combination");
            finding.signals.set("not_first", follows_cause && is_error);
            finding.signals.set("seen_before", place == 0 && is_known);
            finding
                .signals
                .set("starter_fits", place == 0 && has_starter);
            finding.chance = of_finding(finding, &self.signals);
            follows_cause |= !finding.causes.is_empty();
        }
    }
}

pub(super) fn of_thread(related: &Related, report: &Signals) -> f64 {
    let (signals, weights) = (&related.signals, &WEIGHTS.thread);
    if signals.has("own_resolution") {
        return VOUCHED;
    }
    let mut log_odds = weights["bias"] + signals.weigh(weights);
    if signals.has("solves_whole_error") {
        log_odds = log_odds.max(WHOLE_ERROR_SOLVED);
    }
    rounded(log_odds + report.weigh(weights))
}

fn of_finding(finding: &Finding, report: &Signals) -> f64 {
    match finding.causes.first() {
        None => 0.0,
        Some(_) if finding.incidental => 0.0,
        Some(cause) if cause.inspection == Some(Proof::RuledOut) => 0.0,
        Some(cause) if cause.inspection == Some(Proof::Confirmed) => PROVEN,
        Some(_) if !finding.signals.has("own_signature") => {
            let weights = &WEIGHTS.finding;
            let fitted = weights["bias"] + finding.signals.weigh(weights) + report.weigh(weights);
            let fitted = fitted - FLATTERY;
            rounded(fitted.min(TRUSTED_UP_TO + SHARE_BEYOND * (fitted - TRUSTED_UP_TO)))
        }
        Some(_) if finding.worth_posting => rounded(finding.signals.get("estimate").into()),
        Some(_) => OWN_GUESS,
    }
}

/// The chance of these log-odds, to two places, so that the figure that is shown is the one that decides.
fn rounded(log_odds: f64) -> f64 {
    (100.0 / (1.0 + (-log_odds).exp())).round() / 100.0
}
