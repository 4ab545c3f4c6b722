//! Finds the remedy in a comment, and weighs it before any reply is counted.

use super::cues::Cue;
use super::post::Post;
use super::sentence::{Outcome, RemedyKind, Sentence};

/// From this weight a remedy is one in its own right.
pub const PLAUSIBLE: f32 = 2.5;
/// From this weight a remedy is called one by its author, and is more than a suggestion.
pub const NAMED: f32 = 4.5;

#[derive(Clone, Copy)]
pub struct Remedy {
    pub kind: RemedyKind,
    /// The sentence that holds it.
    pub sentence: usize,
    pub weight: f32,
}

impl Post<'_> {
    /// Its heaviest remedy. The first wins a tie.
    pub fn remedy(&self) -> Option<Remedy> {
        let is_affected = self.by_reporter || !self.by_project() && self.has(Cue::MeToo);
        let worked = self.outcome == Some(Outcome::Works);
        let has_more_to_ask = self.has(Cue::Empty) || self.has_question();
        let is_closing_note = self.by_reporter
            && (worked || self.closes && self.outcome.is_none())
            && !has_more_to_ask;
        // What comes before a failure in the same comment is what was tried.
        let last_failure = self.sentences().rposition(|sentence| {
            matches!(sentence.outcome, Some(Outcome::Fails | Outcome::Reverted))
        });
        let start = last_failure
            .filter(|_| is_affected || self.outcome == Some(Outcome::Reverted))
            .map_or(0, |place| place + 1);
        let start = if worked && start == self.sentences.len() {
            0
        } else {
            start
        };
        let remedies = self
            .sentences()
            .enumerate()
            .skip(start)
            .filter(|(_, sentence)| !self.only_endorses(sentence))
            .filter_map(|(place, sentence)| {
                // A reporter's bare commit is the one that they run.
                let names_a_build =
                    sentence.tokens.words == "CHANGE" && sentence.tokens.links[0].is_commit();
                let stated = sentence
                    .stated_remedy()
                    .filter(|_| !(is_affected && (sentence.is_question || names_a_build)));
                let kind = match stated {
                    Some(kind) if kind.is_change() => kind,
                    _ if worked && self.tells_what_was_done(place, is_affected) => {
                        RemedyKind::OwnFix
                    }
                    Some(kind) => kind,
                    None if is_affected && self.has_found(place) => RemedyKind::Found,
                    None if is_affected => (is_closing_note && sentence.explains())
                        .then_some(RemedyKind::ClosingNote)?,
                    None => sentence.suggested_remedy()?,
                };
                Some(Remedy {
                    kind,
                    sentence: place,
                    weight: self.weigh(kind, place),
                })
            });
        remedies.reduce(|best, next| {
            if next.weight > best.weight {
                next
            } else {
                best
            }
        })
    }

    /// "@name's workaround is correct" points to a remedy, and is none itself.
    fn only_endorses(&self, sentence: &Sentence) -> bool {
        let words = &sentence.tokens.words;
        self.author.is_maintainer()
            && (words.contains("USER s ") || sentence.has(Cue::Reference))
            && !words.contains("CODE")
            && sentence.asserts(Cue::Endorses)
    }

    fn tells_what_was_done(&self, place: usize, is_affected: bool) -> bool {
        let sentence = &self.sentences[place].1;
        // A helper's "I built it and it runs fine" only says that they cannot reproduce it.
        let mut near = self.sentences().skip(place).take(2);
        let is_fix = is_affected || near.any(|sentence| sentence.outcome == Some(Outcome::Works));
        let names_it = sentence.outcome == Some(Outcome::Works)
            && self.introduces_code(place)
            && !sentence.tokens.words.contains(" but ");
        let tells = names_it
            || self.has_found(place)
            || sentence.tells_an_action()
            || sentence.has(Cue::Solution);
        is_fix && tells && !sentence.is_question && sentence.outcome != Some(Outcome::Fails)
    }

    /// "My mistake" alone does not say what the mistake was.
    fn has_found(&self, place: usize) -> bool {
        let sentence = &self.sentences[place].1;
        sentence.asserts(Cue::Found)
            && (sentence.is_long()
                || self.introduces_code(place)
                || self.sentences().any(Sentence::explains))
    }

    fn introduces_code(&self, place: usize) -> bool {
        let (passage, sentence) = &self.sentences[place];
        sentence.tokens.words.ends_with(':') && *passage + 1 < self.passages.len()
    }

    fn weigh(&self, kind: RemedyKind, place: usize) -> f32 {
        let sentence = &self.sentences[place].1;
        let when = |condition: bool, weight: f32| if condition { weight } else { 0.0 };
        let base = match kind {
            RemedyKind::Statement => 1.0,
            RemedyKind::Pointer => 2.5,
            RemedyKind::Cause | RemedyKind::ClosingNote => 2.6,
            RemedyKind::Advice => 3.0,
            RemedyKind::Verdict => 3.5,
            RemedyKind::Solution => NAMED,
            RemedyKind::Proposal | RemedyKind::Found => 5.0,
            RemedyKind::OwnFix if self.by_reporter => 7.0,
            RemedyKind::OwnFix => 5.5,
            RemedyKind::Fix
                if sentence.tokens.links.is_empty() && sentence.tokens.versions.is_empty() =>
            {
                5.5
            }
            RemedyKind::Fix => 7.5,
        };
        if base >= NAMED {
            return base
                + when(sentence.outcome == Some(Outcome::Works), 0.05)
                + when(kind == RemedyKind::OwnFix && sentence.is_long(), 0.1);
        }
        let is_concrete = self.introduces_code(place)
            || ["CODE", "VERSION", "RELEASE"]
                .iter()
                .any(|word| sentence.tokens.words.contains(word));
        let is_reasoned = kind == RemedyKind::Advice && self.has(Cue::Cause);
        let weight = base
            + when(is_concrete, 0.4)
            + when(is_reasoned, 0.5)
            + when(
                self.closes_early
                    && self.by_project()
                    && kind == RemedyKind::Statement
                    && !sentence.has(Cue::Guess),
                1.3,
            )
            + when(self.by_project(), 0.3)
            + when(self.author.is_maintainer(), 0.4)
            - when(sentence.is_question, 0.5)
            - when(kind == RemedyKind::Verdict && !sentence.is_long(), 0.6)
            - when(
                self.sentences()
                    .any(|sentence| sentence.asks && !sentence.is_routine),
                0.6,
            )
            - when(self.is_to_other_user, 0.8)
            - when(self.has(Cue::Empty), 0.6);
        weight.min(NAMED - 0.1)
    }
}
