//! Matches the phrases of `cues.toml` against a sentence in the form that `tokens` gives it,
//! and those of `risks.toml` against a comment in the form that `risk` gives it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    Works,
    Cured,
    WorksSomehow,
    Negation,
    Doubt,
    Guess,
    Condition,
    Afterthought,
    Question,
    Fails,
    Relapse,
    MeToo,
    Reverted,
    Fixed,
    Change,
    Solution,
    Advice,
    Cause,
    Verdict,
    Action,
    Found,
    Asks,
    Pointer,
    Empty,
    Thanks,
    Stale,
    Silence,
    ChecksIn,
    Experiment,
    NotSeen,
    Done,
    Routine,
    Automatic,
    Duplicate,
    DuplicateMark,
    Release,
    Filler,
    Edit,
    Warns,
    Discourages,
    Endorses,
    Reservation,
    Reference,
    OpeningReference,
    Attribution,
    Fetches,
    RunsOutsideCode,
    WeakensSecurity,
}

#[derive(Deserialize)]
struct Table {
    words: HashMap<String, String>,
    cues: HashMap<Cue, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    phrases: Phrases,
    #[serde(default)]
    unless: Phrases,
}

/// Compiled on first use and by language, since compiling costs more than mining a thread.
#[derive(Default, Deserialize)]
#[serde(transparent)]
struct Phrases {
    sources: Vec<String>,
    #[serde(skip)]
    english: OnceLock<Option<Regex>>,
    #[serde(skip)]
    chinese: OnceLock<Option<Regex>>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let [mut table, risks]: [Table; 2] = [include_str!("cues.toml"), include_str!("risks.toml")]
        .map(|source| toml::from_str(source).expect("a valid table of cues"));
    table.words.extend(risks.words);
    table.cues.extend(risks.cues);
    table
});

/// Compiles the English phrases ahead of their first use.
pub fn compile_cues() {
    for entry in TABLE.cues.values() {
        entry.phrases.regex(true);
        entry.unless.regex(true);
    }
}

fn is_chinese(c: char) -> bool {
    c >= '\u{3000}'
}

impl Cue {
    pub fn is_in(self, words: &str) -> bool {
        let entry = &TABLE.cues[&self];
        entry.phrases.are_in(words) && !entry.unless.are_in(words)
    }

    /// Where the first of its phrases starts.
    pub fn find(self, words: &str) -> Option<usize> {
        self.span(words).map(|span| span.start)
    }

    pub fn span(self, words: &str) -> Option<Range<usize>> {
        let entry = &TABLE.cues[&self];
        let span = entry.phrases.find(words)?;
        (!entry.unless.are_in(words)).then_some(span)
    }
}

impl Phrases {
    /// Cheaper than `find`: it stops at the first sign of a match, and does not go back for its start.
    fn are_in(&self, words: &str) -> bool {
        let is_match = |english| self.regex(english).is_some_and(|one| one.is_match(words));
        is_match(true) || words.contains(is_chinese) && is_match(false)
    }

    fn find(&self, words: &str) -> Option<Range<usize>> {
        let find = |english| Some(self.regex(english)?.find(words)?.range());
        let chinese = words.contains(is_chinese).then(|| find(false));
        chinese.flatten().or_else(|| find(true))
    }

    fn regex(&self, english: bool) -> Option<&Regex> {
        let regex = if english {
            &self.english
        } else {
            &self.chinese
        };
        regex.get_or_init(|| self.compile(english)).as_ref()
    }

    fn compile(&self, english: bool) -> Option<Regex> {
        let sources = self
            .sources
            .iter()
            .filter(|source| source.is_ascii() == english);
        let mut pattern = sources.cloned().reduce(|all, source| all + "|" + &source)?;
        for (name, words) in &TABLE.words {
            pattern = pattern.replace(&format!("{{{name}}}"), words);
        }
        pattern = pattern.replace('~', r"([^ ]+ ){0,4}");
        if english {
            // Half boundaries, because a phrase may begin or end with a comma, a colon or a space.
            pattern = format!(r"(?:\b|\b{{start-half}})(?:{pattern})(?:\b|\b{{end-half}})");
        }
        // Sentences are short, so a prefilter costs more to build than it ever saves.
        let engine = Regex::config()
            .auto_prefilter(false)
            .onepass(false)
            .which_captures(WhichCaptures::Implicit);
        let syntax = syntax::Config::new().unicode(!english).utf8(false);
        let regex = Regex::builder()
            .configure(engine.utf8_empty(false))
            .syntax(syntax)
            .build(&pattern);
        Some(regex.expect("a valid cue"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cue_compiles_and_needs_words_to_match() {
        for (cue, entry) in &TABLE.cues {
            for phrases in [&entry.phrases, &entry.unless] {
                assert_eq!(phrases.find("龘"), None, "{cue:?}");
            }
        }
    }
}
