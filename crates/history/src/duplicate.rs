//! Tells "duplicate" said of an issue from "duplicate" said of a symbol, a key or anything else.
//!
//! The things that can be duplicated are endless, so the lists here hold what stands around the
//! word when it is about an issue. Any other noun beside it makes it about that noun.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::word_list::is_listed;

/// How many bytes on each side of the word are read.
const CONTEXT: usize = 120;

const FORMS: &str = "dup dups dupe dupes duped duping duplicate duplicates duplicated duplication";
const ISSUE_NOUNS: &str = "issue issues bug bugs ticket report question problem request pr one";
/// Words that join "duplicate" to the link of the original.
const PREPOSITIONS: &str = "of to with against";
/// Other words that may follow it. None is a noun.
const CONNECTIVES: &str = "in by as into from for or and but so since because see cf per now then \
    if rather is was here too though please closing closed i we this which";
/// What a clause about an issue begins with, or has as its subject.
const SUBJECTS: &str = "this it its it's that that's thats these they i we crash failure close \
    closes closing closed mark marking marked merged edit: update: note: sorry oops yes yep yeah ok and or but so if";
/// Words between the subject and "duplicate". Adverbs in -ly are skipped too.
const SKIPPED: &str = "is was are were be been being a an the as like to of in fact looks look \
    looking seems seem appears sounds might may must could would should will has have got just also \
    indeed maybe perhaps possible probable potential exact another almost already now still more \
    kind sort quite assumed suspected not think believe guess suspect sure";

/// The word, or what opens or closes code.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u:\w*dup\w*)|重复|```+|(?m:^~~~+)|`|\n").expect("a valid pattern")
});
static CHINESE_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    let skipped = "是|可能|应该|已经?|好像|似乎|属于|一个|也|有|完全|标记为";
    Regex::new(&format!("(?:^|[^一-龥]|问题|这个?|此|议题)(?:{skipped})*$"))
        .expect("a valid pattern")
});
static CHINESE_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^的?(?:$|[^一-龥]|[了吧啦于请见]|参[见考]|关闭|问题|议题|提[问交]|反馈)")
        .expect("a valid pattern")
});

/// Overwrites each "duplicate" that is not about an issue. Offsets stay as they were.
pub fn mask_other_senses(text: &str) -> Cow<'_, str> {
    let has_word = |bytes: &[u8]| bytes.eq_ignore_ascii_case(b"dup");
    if !text.as_bytes().windows(3).any(has_word) && !text.contains("重复") {
        return text.into();
    }
    let (mut fence, mut in_span) = (None, false);
    TOKEN.replace_all(text, |found: &regex::Captures| {
        let found = found.get_match();
        let word = found.as_str();
        match word {
            "\n" => in_span = false,
            "`" => in_span = !in_span,
            _ if word.starts_with(['`', '~']) => match fence {
                None => fence = word.chars().next(),
                Some(mark) => fence = fence.filter(|_| !word.starts_with(mark)),
            },
            _ if fence.is_some() || in_span || !is_about_issue(text, found) => {
                return "x".repeat(word.len());
            }
            _ => {}
        }
        word.to_owned()
    })
}

fn is_about_issue(text: &str, word: regex::Match) -> bool {
    let start = text.ceil_char_boundary(word.start().saturating_sub(CONTEXT));
    let before = text[start..word.start()].to_lowercase();
    let after = text[word.end()..text.floor_char_boundary(word.end() + CONTEXT)].to_lowercase();
    if !word.as_str().is_ascii() {
        return CHINESE_BEFORE.is_match(&before) && CHINESE_AFTER.is_match(&after);
    }
    // Part of a name, as in `dup(2)`, `duplicate-key` or `test-duplicate.rs`.
    let is_joined = after.starts_with('(')
        || after
            .strip_prefix(['-', '.', '/', '='])
            .is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    if is_joined || !is_listed(FORMS, &word.as_str().to_lowercase()) {
        return false;
    }
    let line = after.lines().next().unwrap_or_default();
    let line = line.trim_start_matches('*');
    let is_last = !line.starts_with([' ', '\t']);
    let next: Vec<&str> = line.split_whitespace().filter(|_| !is_last).collect();
    match next[..] {
        [first, ..] if is_link(first) && !word.as_str().ends_with(['s', 'd', 'n']) => true,
        [first, ref rest @ ..] if is_listed(PREPOSITIONS, bare(first)) => {
            names_issue(rest) || has_issue_as_subject(&before)
        }
        [first, ref rest @ ..] if is_listed(ISSUE_NOUNS, bare(first)) => {
            bare(first) != first || rest.first().is_none_or(|word| is_no_noun(word))
        }
        _ => next.first().is_none_or(|word| is_no_noun(word)) && has_issue_as_subject(&before),
    }
}

/// Whether the object of "duplicate of" is a link, or is called an issue.
fn names_issue(words: &[&str]) -> bool {
    words.first().is_none_or(|word| is_link(word))
        || words
            .iter()
            .take(3)
            .any(|word| is_listed(ISSUE_NOUNS, bare(word)))
}

fn is_no_noun(word: &str) -> bool {
    is_link(word)
        || word.starts_with(['(', '/', '-', '—', ':', ','])
        || is_listed(CONNECTIVES, bare(word))
        || is_listed(PREPOSITIONS, bare(word))
}

/// True too for a clause with no subject, such as "Probably a duplicate".
fn has_issue_as_subject(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let line = line.replace('’', "'");
    let is_skipped = |word: &&str| {
        is_listed(SKIPPED, word) || word.ends_with("ly") || !word.contains(char::is_alphanumeric)
    };
    let subject = line.split_whitespace().rev().find(|word| !is_skipped(word));
    subject.is_none_or(|word| {
        word.ends_with([',', '.', ';', '!', '?'])
            || word.starts_with('@')
            || is_link(word)
            || is_listed(SUBJECTS, word.trim_start_matches(['(', '*']))
            || is_listed(ISSUE_NOUNS, word)
    })
}

fn is_link(word: &str) -> bool {
    word.contains("/issues/")
        || word
            .split_once('#')
            .is_some_and(|(_, number)| number.starts_with(|c: char| c.is_ascii_digit()))
}

/// Without the punctuation that follows it.
fn bare(word: &str) -> &str {
    word.trim_end_matches([',', '.', ':', ';', '!', '?', ')', '*'])
}
