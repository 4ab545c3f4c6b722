//! Finds where a maintainer warns of something, or names a risky thing without advising it.
//!
//! A warning often repeats what it warns of, and a quotation of it would pass that on.

use super::cues::Cue;
use super::passages::Passage;
use super::risk::{self, Risk};
use super::sentence::{Outcome, Sentence};
use super::tokens::Repo;

pub struct Warnings {
    pub warns: bool,
    /// Indexes of the passages to leave out.
    pub unquotable: Vec<usize>,
}

/// Each sentence comes with its index among the passages.
pub fn read(
    body: &str,
    passages: &[Passage],
    sentences: &[(usize, Sentence)],
    repo: &Repo,
    is_copied: impl Fn(&str) -> bool,
) -> Warnings {
    let has_risk = risk::assess(body, repo) != Risk::None;
    // A link is taken for a remedy only if it comes from somebody else's post.
    let risk_of = |text: &str| match risk::assess(text, repo) {
        Risk::Link if urls(text).any(&is_copied) => Risk::Action,
        risk => risk,
    };
    let risks = passages.iter().map(|passage| {
        if has_risk {
            risk_of(&passage.text())
        } else {
            Risk::None
        }
    });
    let risks: Vec<Risk> = risks.collect();
    let mut quoted = body
        .lines()
        .filter(|line| line.trim_start().starts_with('>'));
    let quotes_action = has_risk && quoted.any(|line| risk_of(line) == Risk::Action);
    let is_code = |place: usize| matches!(passages[place], Passage::Code(_));
    let is_about_action = |place: usize| {
        let is_near = |at: usize| at == place || at.abs_diff(place) == 1 && is_code(at);
        quotes_action || (0..passages.len()).any(|at| is_near(at) && risks[at] == Risk::Action)
    };
    let warnings = sentences.iter().filter(|(place, sentence)| {
        sentence.has(Cue::Warns) || is_about_action(*place) && sentence.has(Cue::Discourages)
    });
    let warnings: Vec<usize> = warnings.map(|(place, _)| *place).collect();

    // A block of code is advised unless the sentence before it says that it is somebody else's.
    let is_advised = |place: usize| match sentences.iter().rfind(|(at, _)| *at <= place) {
        Some((at, sentence)) if *at == place => advises(sentence),
        Some((_, sentence)) => advises(sentence) || !sentence.has(Cue::Attribution),
        None => true,
    };
    // The rest of a warning is about the thing warned of, unless it says what to do instead.
    let offers_instead = |place: usize| {
        sentences.iter().any(|(at, sentence)| {
            let says = |words| sentence.tokens.words.contains(words);
            *at == place
                && (sentence.has(Cue::Advice)
                    || sentence.stated_remedy().is_some()
                    || ["fixed by", "solved by", "instead"].into_iter().any(says))
        })
    };
    let is_unquotable = |place: &usize| match risks[*place] {
        _ if warnings.contains(place) => true,
        Risk::None => !warnings.is_empty() && !is_code(*place) && !offers_instead(*place),
        _ if !warnings.is_empty() => true,
        Risk::Link => false,
        Risk::Action => !is_advised(*place),
    };
    Warnings {
        warns: !warnings.is_empty(),
        unquotable: (0..passages.len()).filter(is_unquotable).collect(),
    }
}

fn advises(sentence: &Sentence) -> bool {
    // A command that stands alone is a line of the instructions around it.
    sentence.tokens.words == "CODE"
        || sentence.outcome == Some(Outcome::Works)
        || sentence.stated_remedy().is_some()
        || [Cue::Advice, Cue::Pointer, Cue::Action, Cue::Duplicate]
            .iter()
            .any(|cue| sentence.has(*cue))
}

fn urls(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split([' ', '`', '(', ')', '<', '>', '"']);
    let urls = words.filter(|word| word.contains("://"));
    urls.map(|url| url.trim_end_matches(['.', ',', ';']))
}
