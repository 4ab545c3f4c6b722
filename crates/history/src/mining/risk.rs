//! Judges what a text asks of its reader. `trust` decides whose texts need judging.
//!
//! Code from outside has to come from somewhere, so addresses and packages are refused unless they
//! are known to be the project's. Phrases cover what needs no address, such as turning a check off.

use std::sync::LazyLock;

use regex::Regex;

use super::cues::Cue;
use super::tokens::Repo;
use super::{addresses, installs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    None,
    /// It links something that the project does not control.
    Link,
    /// It downloads, installs or runs outside code, or weakens security.
    Action,
}

/// Ways to disguise a word or an address, each with its plain form.
static DISGUISES: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r"\\\r?\n|\$\{?ifs\}?", " "),
        (
            r#"\b(?:["'’^\\*`]|</?[a-z]+/?>|<!--.*?-->|\$@|\$\(\))+\b"#,
            "",
        ),
        (
            r"\b(?: ?[\[({<] ?(?:\.|dot) ?[\])}>] ?| dot | \. |。|[\\*]+\.\**)\b",
            ".",
        ),
        (r"\[:\]|\b : //", ":"),
        (r"\*\*|~~|</?(?:b|i|em|strong|span)>", ""),
    ]
    .map(|(source, plain)| {
        let pattern = Regex::new(&source.replace(r"\b", r"(?-u:\b)"));
        (pattern.expect("a valid pattern"), plain)
    })
});

pub fn assess(text: &str, repo: &Repo) -> Risk {
    let text = normalize(text);
    let fetches = |line: &str| {
        let mut allowed = addresses::check(line, repo).peekable();
        Cue::Fetches.is_in(line) && !(allowed.peek().is_some() && allowed.all(|allowed| allowed))
    };
    if Cue::RunsOutsideCode.is_in(&text)
        || Cue::WeakensSecurity.is_in(&text)
        || has_lookalikes(&text)
        || installs::names_outside_package(&text, repo)
        || text.split(['\n', ';', '`']).any(fetches)
    {
        Risk::Action
    } else if addresses::check(&text, repo).all(|allowed| allowed) {
        Risk::None
    } else {
        Risk::Link
    }
}

/// The text as a reader or a shell takes it: in lower case, with single spaces and no disguises.
fn normalize(text: &str) -> String {
    let visible = html_escape::decode_html_entities(text);
    let visible: String = visible.chars().filter_map(plain_char).collect();
    let text = DISGUISES
        .iter()
        .fold(visible.to_lowercase(), |text, (pattern, plain)| {
            pattern.replace_all(&text, *plain).into_owned()
        });
    let lines = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let lines = lines.filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(" \n ")
}

/// None for a character that does not show. Full-width forms become ASCII.
fn plain_char(c: char) -> Option<char> {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0),
        '\u{ad}'
        | '\u{300}'..='\u{36f}'
        | '\u{61c}'
        | '\u{180e}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}'
        | '\u{fe00}'..='\u{fe0f}'
        | '\u{feff}'
        | '\u{e0000}'..='\u{e0fff}' => None,
        _ => (matches!(c, '\n' | '\t') || !c.is_control()).then_some(c),
    }
}

/// Whether a Latin word has Greek or Cyrillic letters in it, or is set in mathematical ones.
fn has_lookalikes(text: &str) -> bool {
    let is_lookalike = |c: char| matches!(c, '\u{370}'..='\u{52f}') && c != 'μ';
    text.chars().zip(text.chars().skip(1)).any(|(a, b)| {
        a.is_ascii_alphabetic() && is_lookalike(b)
            || is_lookalike(a) && b.is_ascii_alphabetic()
            || matches!(b, '\u{1d400}'..='\u{1d7ff}')
    })
}
