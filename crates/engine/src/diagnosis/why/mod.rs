//! The record that the stages keep of their decisions, for those who write signatures.

mod model;
mod near_miss;

use std::collections::HashSet;

use super::Options;
use super::causes::{Effect, Offered, Ranking, Withheld};
use super::matches::Match;
use crate::catalogue::fact_names::CODE_FACTS;
use crate::catalogue::signature::Signature;
use crate::catalogue::{Catalogue, Entry};
use crate::facts::{Facts, Obstacle, Scope};
use crate::scan::{Hit, Scan, Window};
pub use model::*;

const MAX_VALUES_SHOWN: usize = 8;
const MAX_HITS_OF_A_SIGNATURE: usize = 3;

/// Why a hit makes no finding of its own.
pub(super) enum Outcome<'m, 'a> {
    Unmet(Obstacle<'a>, &'m Scope<'a>),
    RunsOnFromTitle,
    /// Another match keeps the same words.
    Displaced(&'a Signature),
    Superseded(&'a Signature),
    Folded(&'a Signature),
    NoError,
    RankedTooLow,
}

/// Why a finding's causes are guesses.
#[derive(Clone, Copy, strum::Display)]
pub(super) enum Lack {
    #[strum(to_string = "It offers no cause, so it is not posted.")]
    NoCause,
    #[strum(
        to_string = "The line is a warning or source code, or lies in an aside or outside the step that failed, so its chance is low. See `printed_as_warning`."
    )]
    Doubtful,
    #[strum(
        to_string = "It is a symptom, and no clue confirms its first cause, so its chance is low."
    )]
    Unconfirmed,
    #[strum(to_string = "A signature of its kind is never posted.")]
    Kind,
}

/// Records nothing unless the options ask for reasons.
pub(super) struct Trace<'a> {
    catalogue: &'a Catalogue,
    why: bool,
    why_not: Option<&'a str>,
    /// Each with its position, and its signature's index.
    set_aside: Vec<((usize, usize), SetAside)>,
    findings: Vec<(Scores, Option<Lack>)>,
    /// As the first finding sees them.
    facts: Option<Vec<Fact>>,
    unmet: Option<String>,
}

impl<'a> Trace<'a> {
    pub fn new(catalogue: &'a Catalogue, options: &Options<'a>) -> Self {
        Self {
            catalogue,
            why: options.why,
            why_not: options
                .why_not
                .map(|id| catalogue.find(id).map_or(id, |entry| &entry.id)),
            set_aside: Vec::new(),
            findings: Vec::new(),
            facts: None,
            unmet: None,
        }
    }

    fn is_on(&self) -> bool {
        self.why || self.why_not.is_some()
    }

    pub fn set_aside(&mut self, window: &Window, hit: &Hit, outcome: &Outcome<'_, '_>) {
        if self.is_on() {
            let entry = SetAside {
                signature: self.catalogue.entries()[hit.entry].id.to_string(),
                line: window.page.line(hit.span.lines.start).origin.line,
                reason: outcome.describe(),
            };
            self.set_aside
                .push(((window.position_of(hit), hit.entry), entry));
        }
    }

    /// For a combination that is asked about, the condition that it fails on.
    pub fn unmet(&mut self, entry: &Entry, obstacle: &Obstacle<'_>, scope: &Scope<'_>) {
        if self.why_not == Some(&entry.id) {
            self.unmet = Some(format!("It does not apply: {}.", describe(obstacle, scope)));
        }
    }

    /// Takes the findings in rank order, each with the match that it quotes.
    pub fn finding(&mut self, decisive: &Match<'_>, ranking: &Ranking<'_>, lack: Option<Lack>) {
        if !self.is_on() {
            return;
        }
        if self.why && self.facts.is_none() {
            let captures: Vec<_> = decisive.captures.iter().map(|(name, _)| &**name).collect();
            self.facts = Some(self.known_facts(&decisive.scope, &captures));
        }
        let withheld = ranking.withheld.iter().map(|(entry, why)| Score {
            cause: entry.id().to_owned(),
            score: None,
            notes: vec![match why {
                Withheld::Draft => "it is a draft: write its `summary` and `fix`".to_owned(),
                Withheld::Unmet(obstacle) => describe(obstacle, &decisive.scope),
                Withheld::UnknownFact => "its summary names a fact that is unknown".to_owned(),
                Withheld::Contradicted(fact) => {
                    format!("it is for another `{fact}` than the reporter's")
                }
                Withheld::Tried => "the reporter has tried all its steps".to_owned(),
                Withheld::Fixed => "the reporter's release has the fix".to_owned(),
            }],
        });
        let scores = Scores {
            signature: decisive.signature.id.clone(),
            line: decisive.origin().line,
            causes: ranking.offered.iter().map(score).chain(withheld).collect(),
        };
        self.findings.push((scores, lack));
    }

    pub fn finish(mut self, scan: &Scan, facts: &Facts<'_>) -> Reasons {
        self.set_aside.sort_by_key(|(order, _)| *order);
        let why_not = self.why_not.map(|id| self.why_not(id, scan));
        let why = self.why.then(|| {
            let facts =
                (self.facts.take()).unwrap_or_else(|| self.known_facts(&facts.whole_report(), &[]));
            let scores: Vec<_> = self
                .findings
                .into_iter()
                .map(|(scores, _)| scores)
                .collect();
            let mut seen: HashSet<_> = scores.iter().map(|one| one.signature.clone()).collect();
            let set_aside = self.set_aside.into_iter().map(|(_, one)| one);
            Why {
                facts,
                set_aside: set_aside
                    .filter(|one| seen.insert(one.signature.clone()))
                    .collect(),
                scores,
            }
        });
        Reasons { why, why_not }
    }

    fn why_not(&self, id: &str, scan: &Scan) -> WhyNot {
        let place = self
            .findings
            .iter()
            .position(|(scores, _)| scores.signature == id);
        let mut reasons: Vec<_> = match place {
            Some(place) => self.standing(place),
            None => (self.set_aside.iter())
                .filter(|(_, one)| one.signature == id)
                .take(MAX_HITS_OF_A_SIGNATURE)
                .map(|(_, one)| format!("It matches line {}, but {}.", one.line, one.reason))
                .collect(),
        };
        match self.catalogue.find(id).map(Entry::signature) {
            None => reasons.push("The project's config disables it.".to_owned()),
            Some(Some(signature)) if reasons.is_empty() && signature.patterns.is_empty() => {
                let otherwise = || "The report tells of no failure.".to_owned();
                reasons.push(self.unmet.clone().unwrap_or_else(otherwise));
            }
            Some(Some(signature)) if reasons.is_empty() => {
                let patterns = signature.patterns.iter();
                reasons.extend(patterns.map(|pattern| near_miss::describe(pattern, scan)));
            }
            Some(_) => {}
        }
        WhyNot {
            signature: id.to_owned(),
            reasons,
            scores: place.map(|place| self.findings[place].0.clone()),
        }
    }

    /// A finding's place, and what still keeps it from being posted.
    fn standing(&self, place: usize) -> Vec<String> {
        let (Scores { line, .. }, lack) = &self.findings[place];
        let rank = match place {
            0 => format!("It matches line {line} and gives the first finding."),
            _ => format!(
                "It matches line {line} and gives finding {}: `{}` ranks first.",
                place + 1,
                self.findings[0].0.signature
            ),
        };
        let lack = lack.map(|lack| lack.to_string());
        [rank].into_iter().chain(lack).collect()
    }

    fn known_facts(&self, scope: &Scope<'_>, captures: &[&str]) -> Vec<Fact> {
        let defined = self.catalogue.knowledge().facts().keys();
        // These only tell `--inspect` where to look, and repeat the report.
        let defined = defined.filter(|name| !name.starts_with("inspect_"));
        let names = (captures.iter().copied())
            .chain(CODE_FACTS.iter().map(|(name, _)| *name))
            .chain(defined.map(String::as_str));
        let fact = |name: &str| {
            let values = scope.values(name);
            let shown = values.iter().take(MAX_VALUES_SHOWN);
            let mut texts: Vec<_> = shown.map(|value| value.text.plain()).collect();
            texts.extend((values.len() > MAX_VALUES_SHOWN).then(|| "…".to_owned()));
            Some(Fact {
                name: name.to_owned(),
                value: texts.join(", "),
                line: values.first()?.origin.map(|origin| origin.line),
            })
        };
        let mut seen = HashSet::new();
        names
            .filter(|name| seen.insert(*name))
            .filter_map(fact)
            .collect()
    }
}

impl Outcome<'_, '_> {
    fn describe(&self) -> String {
        match self {
            Self::Unmet(obstacle, scope) => describe(obstacle, scope),
            Self::RunsOnFromTitle => "the match runs on from the title".to_owned(),
            Self::Displaced(by) => format!("`{}` has a better claim to the same words", by.id),
            Self::Superseded(by) => format!("it is superseded by `{}`", by.id),
            Self::Folded(root) => format!("it is folded under `{}`, as its consequence", root.id),
            Self::NoError => "it is no error".to_owned(),
            Self::RankedTooLow => "other findings rank above it and fill the list".to_owned(),
        }
    }
}

fn score(offered: &Offered<'_>) -> Score {
    let clues = offered
        .clues
        .iter()
        .filter(|clue| clue.effect != Effect::Needs);
    let notes = clues.map(|clue| {
        let line = clue.support.origin.map(|at| format!(" (line {})", at.line));
        format!(
            "{}: {}{}",
            clue.effect,
            clue.condition,
            line.unwrap_or_default()
        )
    });
    Score {
        cause: offered.cause.id.clone(),
        score: Some(offered.cause.score),
        notes: notes.collect(),
    }
}

/// The condition, with the value of the fact that it tests.
fn describe(obstacle: &Obstacle<'_>, scope: &Scope<'_>) -> String {
    let (key, condition, truth) = match *obstacle {
        Obstacle::False(need) => ("needs", need, "false"),
        Obstacle::Unknown(need) => ("needs", need, "unknown"),
        Obstacle::Excluded(exclude) => ("excludes", exclude, "true"),
    };
    let name = condition
        .flatten()
        .into_iter()
        .find_map(|part| part.fact.as_ref());
    let given = name.map(|name| match scope.value(name) {
        Some(value) => format!(" (`{name}` is `{}`)", value.text.plain()),
        None => format!(" (the report does not give `{name}`)"),
    });
    format!(
        "it {key} {condition}, which is {truth}{}",
        given.unwrap_or_default()
    )
}
