//! What one sentence says: how an attempt went, and what kind of remedy it offers.

use std::ops::Range;

use super::cues::Cue;
use super::wording::{self, Home, Link, Wording};

/// A sentence with fewer words explains nothing.
const SHORTEST_STATEMENT: usize = 5;
/// In words.
const DOUBT_REACH: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum News {
    Works,
    Fails,
    Reverted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Says nothing that marks it as a remedy, but a reply may show that it was one.
    Statement,
    Pointer,
    Cause,
    Advice,
    /// Harmless, intended or unsupported.
    Verdict,
    /// What the reporter said on closing the issue.
    Parting,
    /// Called a solution or a workaround.
    Solution,
    /// A change to the code that may fix it.
    Proposal,
    /// The cause, found on the writer's own machine.
    Found,
    /// What the writer did, after which it worked.
    OwnFix,
    /// A change to the code that did fix it.
    Fix,
}

pub struct Sentence {
    pub wording: Wording,
    pub is_question: bool,
    /// Whether it asks for logs or other facts.
    pub asks: bool,
    pub news: Option<News>,
}

impl Kind {
    pub fn is_change(self) -> bool {
        matches!(self, Self::Proposal | Self::Fix)
    }
}

impl Sentence {
    pub fn read(text: &str, home: &Home) -> Self {
        let wording = wording::read(text, home);
        let is_question = text
            .trim_end_matches([')', '!', ' '])
            .ends_with(['?', '？'])
            || Cue::Question.is_in(&wording.words);
        // A flag such as `--log-level` asks for logs too, and is only CODE among the words.
        let mut flags = text.split([' ', '`']).filter(|word| word.starts_with("--"));
        let asks = Cue::Asks.is_in(&wording.words)
            || flags.any(|flag| Cue::Asks.is_in(&flag.replace('-', " ")));
        let mut sentence = Self {
            wording,
            is_question,
            asks,
            news: None,
        };
        sentence.news = sentence.read_news();
        sentence
    }

    pub fn has(&self, cue: Cue) -> bool {
        cue.is_in(&self.wording.words)
    }

    /// Whether it has the cue, and neither asks, doubts nor denies it.
    pub fn asserts(&self, cue: Cue) -> bool {
        let at = cue.find(&self.wording.words);
        at.is_some_and(|at| !self.is_denied(at) && !self.is_doubted(at))
    }

    fn is_denied(&self, at: usize) -> bool {
        Cue::Negation.is_in(&self.wording.words[..at])
    }

    /// Neither "not fixed in 1.2" nor "the fix is not in 1.2".
    fn is_affirmed(&self, span: &Range<usize>) -> bool {
        !self.is_denied(span.start) && !self.wording.words[span.clone()].contains(" not ")
    }

    fn is_doubted(&self, at: usize) -> bool {
        self.is_question || Cue::Doubt.is_in(&self.wording.words[..at])
    }

    /// "I think it was the cache, I cleared it and it worked": the doubt is about something else.
    fn is_past_doubt(&self, at: usize) -> bool {
        let before = &self.wording.words[..at];
        let near = before
            .rmatch_indices(' ')
            .nth(DOUBT_REACH)
            .map_or(0, |(start, _)| start);
        !self.is_question && !Cue::Condition.is_in(before) && !Cue::Doubt.is_in(&before[near..])
    }

    fn read_news(&self) -> Option<News> {
        let words = &self.wording.words;
        if self.has(Cue::Reverted) && !self.is_question {
            return Some(News::Reverted);
        }
        let works = Cue::Works
            .find(words)
            .filter(|&at| !self.is_doubted(at) || self.is_past_doubt(at));
        let claim = works.or_else(|| Cue::Fixed.find(words).filter(|&at| !self.is_doubted(at)));
        let fails = Cue::Fails.find(words).or_else(|| Cue::Relapse.find(words));
        let denied = claim.filter(|&at| self.is_denied(at));
        match (works, fails.max(denied)) {
            // "X did not help, but Y fixed it" turns in between; "X did not fix it" does not.
            (Some(works), Some(fails))
                if fails < works && denied.is_none() && turns(&words[fails..works]) =>
            {
                Some(News::Works)
            }
            // "That fixed it, but not the warning" is good news, unless the same error is back.
            (Some(works), Some(fails))
                if works < fails
                    && denied.is_none()
                    && turns(&words[works..fails])
                    && !self.has(Cue::Relapse)
                    && self.has(Cue::Cured) =>
            {
                Some(News::Works)
            }
            (_, Some(_)) => (!self.is_question).then_some(News::Fails),
            (Some(_), None) => (!self.has(Cue::Empty)).then_some(News::Works),
            (None, None) => None,
        }
    }

    /// A remedy that anybody may offer: a change to the code, or one that is named as such.
    pub fn stated_remedy(&self) -> Option<Kind> {
        if matches!(self.news, Some(News::Fails | News::Reverted)) {
            return None;
        }
        let is_linked = self
            .wording
            .links
            .iter()
            .any(|link| link.as_change().is_some());
        if let Some(span) = Cue::Fixed
            .span(&self.wording.words)
            .filter(|span| self.is_affirmed(span))
        {
            if !self.is_doubted(span.end) && !self.has(Cue::Afterthought) {
                return Some(Kind::Fix);
            }
            return (is_linked || !self.is_question).then_some(Kind::Proposal);
        }
        if self.has(Cue::Change)
            || is_linked && self.news == Some(News::Works) && !self.has(Cue::Action)
        {
            return Some(Kind::Proposal);
        }
        (!self.is_question && self.has(Cue::Solution) && !self.has(Cue::Empty))
            .then_some(Kind::Solution)
    }

    /// A remedy in the words of someone who is helping the reporter.
    pub fn help(&self) -> Option<Kind> {
        if self.asks
            || self.has(Cue::Empty) && !self.asserts(Cue::Verdict)
            || self.has(Cue::Filler)
            || matches!(self.news, Some(News::Fails | News::Reverted))
        {
            return None;
        }
        let kinds = [
            (Cue::Verdict, Kind::Verdict),
            (Cue::Advice, Kind::Advice),
            (Cue::Cause, Kind::Cause),
            (Cue::Pointer, Kind::Pointer),
        ];
        let fits = |kind| kind == Kind::Advice || !self.is_question;
        let cued = kinds
            .into_iter()
            .find(|&(cue, kind)| fits(kind) && self.has(cue));
        cued.map(|(_, kind)| kind)
            .or(self.is_long().then_some(Kind::Statement))
    }

    /// Long enough to explain something.
    pub fn is_long(&self) -> bool {
        let words = &self.wording.words;
        let chinese = words.chars().filter(|c| !c.is_ascii()).count();
        words
            .split(' ')
            .filter(|word| word.len() > 1 && word.is_ascii())
            .count()
            + chinese / 2
            >= SHORTEST_STATEMENT
    }

    /// Whether it tells something besides how things stand.
    pub fn explains(&self) -> bool {
        // "Solved: the static package is needed" goes on to say how.
        let says_how = self.news == Some(News::Works) && self.wording.words.contains("CODE");
        let is_plain = (self.news.is_none() || says_how)
            && !self.is_question
            && !self.has(Cue::Thanks)
            && !self.has(Cue::Doubt);
        is_plain && self.help().is_some() && self.is_long()
    }

    /// The first link from where the cue starts, or else the last before it. Not one that was undone.
    pub fn link_at(&self, cue: Cue) -> Option<&Link> {
        let start = cue.find(&self.wording.words)?;
        let links = &self.wording.links;
        let is_undone = |link: &Link| self.wording.words[..link.at].ends_with("reverting ");
        links
            .iter()
            .find(|link| link.at >= start && !is_undone(link))
            .or(links.last().filter(|link| !is_undone(link)))
    }

    pub fn release(&self) -> Option<&str> {
        let span = Cue::Release.span(&self.wording.words)?;
        let (_, version) = self
            .wording
            .versions
            .iter()
            .find(|(at, _)| *at >= span.start)?;
        let holds = !self.is_question && self.is_affirmed(&span) && self.news != Some(News::Fails);
        holds.then_some(version)
    }
}

fn turns(between: &str) -> bool {
    between.contains(',')
        || between
            .split(' ')
            .any(|word| ["but", "and", "so", "then"].contains(&word))
}
