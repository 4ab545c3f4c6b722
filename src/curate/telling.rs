//! Finds the words that tell some issues from the others.

use std::collections::BTreeSet;

use triage_history::Thread;
use triage_literals::pattern::MIN_LITERAL;

const MAX_BODY_BYTES: usize = 4000;
const MIN_LETTERS: usize = 3;
/// Of the issues that have the words, at least one in so many must be of the group.
const LEAST_SHARE: usize = 4;

/// The words of an opening post, in lower case.
#[derive(Default)]
pub struct Words {
    title: BTreeSet<String>,
    all: BTreeSet<String>,
}

/// A word, and in how many of the group's and of the other issues it stands.
pub struct Telling {
    pub word: String,
    pub in_group: usize,
    pub in_others: usize,
}

impl Words {
    pub fn of(thread: &Thread) -> Self {
        let split = |text: &str| -> BTreeSet<String> {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let is_word =
                |word: &&str| word.len() >= MIN_LETTERS && word.starts_with(char::is_alphabetic);
            words.filter(is_word).map(str::to_ascii_lowercase).collect()
        };
        let title = split(&thread.title);
        let mut all = split(&thread.body[..thread.body.floor_char_boundary(MAX_BODY_BYTES)]);
        all.extend(title.clone());
        Self { title, all }
    }

    pub fn is_titled(&self, word: &str) -> bool {
        self.title.contains(word)
    }
}

impl Telling {
    /// How many of the group it finds, times how seldom it errs.
    fn merit(&self) -> usize {
        1000 * self.in_group * self.in_group / (self.in_group + self.in_others)
    }

    fn is_selective(&self) -> bool {
        LEAST_SHARE * self.in_group >= self.in_group + self.in_others
    }
}

/// The best word of the titles, if a third of them have it, and the best further word if that narrows it.
pub fn of_question(group: &[&Words], others: &[&Words]) -> Option<(Telling, Option<Telling>)> {
    let is_long = |word: &str| word.len() >= MIN_LITERAL;
    let first = best(group, others, |words| &words.title, is_long);
    let first = first.filter(|first| 3 * first.in_group >= group.len())?;
    let [group, others] = [group, others].map(|issues| {
        let titled = issues.iter().filter(|words| words.is_titled(&first.word));
        titled.copied().collect::<Vec<_>>()
    });
    let second = condition(&group, &others).filter(|second| second.merit() > first.merit());
    (second.is_some() || first.is_selective()).then_some((first, second))
}

/// A word anywhere in the post that most of the group has, and few of the others.
pub fn condition(group: &[&Words], others: &[&Words]) -> Option<Telling> {
    let narrows = |found: &Telling| {
        found.is_selective()
            && 2 * found.in_group > group.len()
            && 2 * found.in_others < others.len()
    };
    best(group, others, |words| &words.all, |_| true).filter(narrows)
}

fn best(
    group: &[&Words],
    others: &[&Words],
    part: impl Fn(&Words) -> &BTreeSet<String>,
    is_allowed: impl Fn(&str) -> bool,
) -> Option<Telling> {
    let count = |issues: &[&Words], word: &str| {
        issues
            .iter()
            .filter(|words| part(words).contains(word))
            .count()
    };
    let words: BTreeSet<&String> = group.iter().flat_map(|words| part(words)).collect();
    let shared = words
        .into_iter()
        .filter(|word| is_allowed(word) && count(group, word) > 1);
    let tellings = shared.map(|word| Telling {
        word: word.clone(),
        in_group: count(group, word),
        in_others: count(others, word),
    });
    tellings.max_by_key(|found| (found.merit(), found.word.len()))
}
