//! Finds the remedy in a comment, and weighs it before any reply is heard.

use super::cues::Cue;
use super::post::Post;
use super::sentence::{Kind, News, Sentence};

/// From this weight a remedy is one in its own right.
pub const PLAUSIBLE: f32 = 2.5;
/// From this weight a remedy is called one by its author, and is more than a suggestion.
pub const NAMED: f32 = 4.5;

#[derive(Clone, Copy)]
pub struct Remedy {
    pub kind: Kind,
    /// The sentence that holds it.
    pub sentence: usize,
    pub weight: f32,
}

impl Post<'_> {
    /// The weightiest remedy in it. Of equals, the first.
    pub fn remedy(&self) -> Option<Remedy> {
        let is_sufferer = self.by_reporter || !self.by_project() && self.has(Cue::MeToo);
        let worked = self.news == Some(News::Works);
        let has_more_to_ask = self.has(Cue::Empty) || self.has_question();
        let is_parting =
            self.by_reporter && (worked || self.closes && self.news.is_none()) && !has_more_to_ask;
        // What comes before bad news in the same comment is what was tried.
        let bad_news = self
            .each()
            .rposition(|sentence| matches!(sentence.news, Some(News::Fails | News::Reverted)));
        let start = bad_news
            .filter(|_| is_sufferer || self.news == Some(News::Reverted))
            .map_or(0, |place| place + 1);
        let start = if worked && start == self.sentences.len() {
            0
        } else {
            start
        };
        let remedies = self
            .each()
            .enumerate()
            .skip(start)
            .filter_map(|(place, sentence)| {
                // A reporter's bare commit is the one that they run.
                let names_a_build =
                    sentence.wording.words == "CHANGE" && sentence.wording.links[0].is_commit();
                let stated = sentence
                    .stated_remedy()
                    .filter(|_| !(is_sufferer && (sentence.is_question || names_a_build)));
                let kind = match stated {
                    Some(kind) if kind.is_change() => kind,
                    _ if worked && self.tells_what_was_done(place, is_sufferer) => Kind::OwnFix,
                    Some(kind) => kind,
                    None if is_sufferer && self.has_found(place) => Kind::Found,
                    None if is_sufferer => {
                        (is_parting && sentence.explains()).then_some(Kind::Parting)?
                    }
                    None => sentence.help()?,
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

    fn tells_what_was_done(&self, place: usize, is_sufferer: bool) -> bool {
        let sentence = &self.sentences[place].1;
        // A helper's "I built it and it runs fine" only says that they cannot reproduce it.
        let mut near = self.each().skip(place).take(2);
        let is_cure = is_sufferer || near.any(|sentence| sentence.news == Some(News::Works));
        let names_it = sentence.news == Some(News::Works)
            && self.introduces_code(place)
            && !sentence.wording.words.contains(" but ");
        let tells = names_it
            || self.has_found(place)
            || [Cue::Action, Cue::Solution]
                .iter()
                .any(|cue| sentence.has(*cue));
        is_cure && tells && !sentence.is_question && sentence.news != Some(News::Fails)
    }

    /// "My mistake" alone does not say what the mistake was.
    fn has_found(&self, place: usize) -> bool {
        let sentence = &self.sentences[place].1;
        sentence.asserts(Cue::Found)
            && (sentence.is_long()
                || self.introduces_code(place)
                || self.each().any(Sentence::explains))
    }

    fn introduces_code(&self, place: usize) -> bool {
        let (passage, sentence) = &self.sentences[place];
        sentence.wording.words.ends_with(':') && *passage + 1 < self.passages.len()
    }

    fn weigh(&self, kind: Kind, place: usize) -> f32 {
        let sentence = &self.sentences[place].1;
        let when = |condition: bool, weight: f32| if condition { weight } else { 0.0 };
        let base = match kind {
            Kind::Statement => 1.0,
            Kind::Pointer => 2.5,
            Kind::Cause | Kind::Parting => 2.6,
            Kind::Advice => 3.0,
            Kind::Verdict => 3.5,
            Kind::Solution => NAMED,
            Kind::Proposal | Kind::Found => 5.0,
            Kind::OwnFix if self.by_reporter => 7.0,
            Kind::OwnFix => 5.5,
            Kind::Fix
                if sentence.wording.links.is_empty() && sentence.wording.versions.is_empty() =>
            {
                5.5
            }
            Kind::Fix => 7.5,
        };
        if base >= NAMED {
            return base
                + when(sentence.news == Some(News::Works), 0.05)
                + when(kind == Kind::OwnFix && sentence.is_long(), 0.1);
        }
        let is_concrete = self.introduces_code(place)
            || ["CODE", "VERSION", "RELEASE"]
                .iter()
                .any(|word| sentence.wording.words.contains(word));
        let is_reasoned = kind == Kind::Advice && self.has(Cue::Cause);
        let weight = base
            + when(is_concrete, 0.4)
            + when(is_reasoned, 0.5)
            + when(
                self.settles && self.by_project() && kind == Kind::Statement,
                1.3,
            )
            + when(self.by_project(), 0.3)
            + when(self.author.is_maintainer(), 0.4)
            - when(sentence.is_question, 0.5)
            - when(kind == Kind::Verdict && !sentence.is_long(), 0.6)
            - when(self.each().any(|sentence| sentence.asks), 0.6)
            - when(self.is_aside, 0.8)
            - when(self.has(Cue::Empty), 0.6);
        weight.min(NAMED - 0.1)
    }
}
