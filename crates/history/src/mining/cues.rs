//! Matches the phrases of `cues.toml` against a sentence in the form that `tokens` gives it,
//! and those of `risks.toml` against a comment in the form that `risk` gives it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::phrase::Matcher;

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
    english: OnceLock<Option<Matcher>>,
    #[serde(skip)]
    chinese: OnceLock<Option<Matcher>>,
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
        entry.phrases.matcher(true);
        entry.unless.matcher(true);
    }
}

fn is_chinese(c: char) -> bool {
    c >= '\u{3000}'
}

impl Cue {
    pub fn is_in(self, words: &str) -> bool {
        self.span(words).is_some()
    }

    /// Where the first of its phrases starts.
    pub fn find(self, words: &str) -> Option<usize> {
        self.span(words).map(|span| span.start)
    }

    pub fn span(self, words: &str) -> Option<Range<usize>> {
        let entry = &TABLE.cues[&self];
        let span = entry.phrases.find(words)?;
        entry.unless.find(words).is_none().then_some(span)
    }
}

impl Phrases {
    fn find(&self, words: &str) -> Option<Range<usize>> {
        let find = |english| self.matcher(english)?.find(words);
        let chinese = words.contains(is_chinese).then(|| find(false));
        chinese.flatten().or_else(|| find(true))
    }

    fn matcher(&self, english: bool) -> Option<&Matcher> {
        let matcher = if english {
            &self.english
        } else {
            &self.chinese
        };
        matcher.get_or_init(|| self.compile(english)).as_ref()
    }

    fn compile(&self, english: bool) -> Option<Matcher> {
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
            // A half boundary, because a phrase may end with a comma, a colon or a space.
            pattern = format!(r"(?:{pattern})(?:\b|\b{{end-half}})");
        }
        Some(Matcher::new(&pattern, !english))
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
