//! Judges from the text on its two sides whether a line break cuts through something.

use std::cmp::Ordering;

use super::cursor::Cursor;

/// Words that are common in logs, in lower case and sorted, one a line.
const WORDS: &str = include_str!("words.txt");

/// How messages start. A line that starts so continues no other.
const MESSAGE_STARTS: &[&str] = &[
    "error:",
    "error[",
    "note:",
    "Error:",
    "ERROR",
    "warning:",
    "Warning:",
    "WARNING",
    "fatal:",
    "fatal error",
    "FAILED",
    "make:",
    "make[",
    "gmake",
    "ninja:",
    "collect2",
    "clang:",
    "clang++:",
    "gcc:",
    "g++:",
    "cc1",
    "/usr/bin/ld",
    "Traceback",
    "In file included",
    "CMake Error",
    "compilation terminated",
    "Aborted",
    "Segmentation fault",
    "terminate called",
    "Caused by",
    "$ ",
    "-- ",
];

/// Test runners draw these to the terminal's edge.
const RULES: &[&str] = &["---", "===", "___", "***", "###", "_ _", "───", "━━━", "%]"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineBreak {
    /// The halves make a word, and are none by themselves.
    Cut,
    LikelyCut,
    Unclear,
    /// The line ends or the next starts as lines do, though a cut can look the same.
    LikelyWhole,
    BetweenWords,
    NewMessage,
}

pub fn between(left: &str, right: &str) -> LineBreak {
    let (Some(&last), Some(&first)) = (left.as_bytes().last(), right.as_bytes().first()) else {
        return LineBreak::NewMessage;
    };
    let starts_alike = right.len() >= 6 && left.as_bytes().starts_with(&right.as_bytes()[..6]);
    let ends_in_rule = RULES.iter().any(|rule| left.ends_with(rule));
    if starts_alike || (ends_in_rule && first != last) {
        return LineBreak::NewMessage;
    }
    let (end, start) = (last_word(left), first_word(right));
    let is_one_word = !end.is_empty() && !start.is_empty() && is_one_case(last, start);
    let makes_word = is_one_word && is_word(&[end, start].concat());
    let before = left.rsplit(' ').next().unwrap_or(left);
    let after = right.split(' ').next().unwrap_or(right);
    // `in` `correct`, `f` `or` and `name` `d` hardly meet by chance, unlike `a.c` and `make`.
    let is_telling = (end.len() > 1 && start.len() > 1 && end.len() + start.len() > 5)
        || [before, after]
            .iter()
            .any(|half| matches!(half.as_bytes(), [b'b'..=b'z']));
    if makes_word && (is_telling || !(is_word(end) && is_word(start))) {
        return LineBreak::Cut;
    }
    if right.any_of(MESSAGE_STARTS).is_some() && !makes_word {
        return LineBreak::NewMessage;
    }
    let ends_in_word = end.len() > 1 && before == end && is_word(end);
    let starts_with_word = start.len() > 1 && is_word(start) && !after.contains(['/', '_', '\\']);
    match (last, right.as_bytes()) {
        _ if ends_in_rule => LineBreak::Unclear,
        _ if makes_word && !(ends_in_word && starts_with_word) => LineBreak::LikelyCut,
        _ if makes_word => LineBreak::Unclear,
        // No line starts or ends so.
        (_, [b',' | b';' | b':' | b')' | b']', _, ..])
        | (_, [b'\'' | b'"' | b'.'] | [b'\'' | b'"' | b'.', b' ', ..])
        | (
            b'/' | b'_' | b'-' | b'<' | b'@' | b'=',
            [b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z', ..],
        ) => LineBreak::LikelyCut,
        _ if matches!(before, "(" | "`" | "'" | "\"") && before != left => LineBreak::LikelyCut,
        _ if closes_what_opened(before, after) => LineBreak::LikelyCut,
        _ if ends_in_word && starts_with_word => LineBreak::BetweenWords,
        _ if ends_in_word => LineBreak::LikelyWhole,
        (b',' | b';', _) if starts_with_word => LineBreak::BetweenWords,
        (b',' | b';' | b':', _) => LineBreak::LikelyWhole,
        _ if starts_with_word && start.len() > 2 && after == start => LineBreak::LikelyWhole,
        (b'0'..=b'9' | b'.', [b'0'..=b'9', ..])
        | (b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z', [b'.' | b'_', b'0'..=b'z', ..]) => {
            LineBreak::LikelyCut
        }
        _ if is_one_word && !(is_word(start) && start.len() > 1) => LineBreak::LikelyCut,
        (_, [b'A'..=b'Z' | b'#' | b'[' | b'(' | b'-' | b'*' | b'.', ..]) => LineBreak::LikelyWhole,
        _ => LineBreak::Unclear,
    }
}

/// Whether `right` may go on with the sentence that `left` began.
pub fn may_continue(left: &str, right: &str) -> bool {
    !left.ends_with('.') && between(left, right) != LineBreak::NewMessage
}

/// Whether a quote or bracket opens in the word `before` and closes in the word `after`.
fn closes_what_opened(before: &str, after: &str) -> bool {
    let quotes = ['\'', '"', '`'];
    let is_open = before.matches(quotes).count() == 1 && before.starts_with(quotes);
    let is_in_brackets = before.rfind('(') > before.rfind(')') && !after.contains('(');
    (is_open && after.contains(quotes)) || (is_in_brackets && after.contains(')'))
}

/// Whether `start` can go on a word that ends in `last`: `Err` `or` and `ERR` `OR` can.
fn is_one_case(last: u8, start: &str) -> bool {
    let is_upper = start.bytes().all(|byte| byte.is_ascii_uppercase());
    start.as_bytes()[0].is_ascii_lowercase() || (last.is_ascii_uppercase() && is_upper)
}

/// The letters that end `text`, back to the start of a CamelCase part.
fn last_word(text: &str) -> &str {
    let stem = text.trim_end_matches(|c: char| c.is_ascii_lowercase());
    let stem = if stem.len() == text.len() {
        stem.trim_end_matches(|c: char| c.is_ascii_uppercase())
    } else {
        stem.strip_suffix(|c: char| c.is_ascii_uppercase())
            .unwrap_or(stem)
    };
    &text[stem.len()..]
}

/// The letters that start `text`, up to the end of a CamelCase part.
fn first_word(text: &str) -> &str {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_capitals = text.len() - rest.len() > 1;
    let rest = if is_capitals {
        rest
    } else {
        rest.trim_start_matches(|c: char| c.is_ascii_lowercase())
    };
    &text[..text.len() - rest.len()]
}

/// A binary search in the text of the list, which so needs no loading.
fn is_word(word: &str) -> bool {
    let mut list = WORDS;
    while !list.is_empty() && word.len() > 1 {
        let start = list[..list.len() / 2].rfind('\n').map_or(0, |end| end + 1);
        let (entry, after) = list[start..]
            .split_once('\n')
            .unwrap_or((&list[start..], ""));
        match word
            .bytes()
            .map(|byte| byte.to_ascii_lowercase())
            .cmp(entry.bytes())
        {
            Ordering::Less => list = &list[..start],
            Ordering::Equal => return true,
            Ordering::Greater => list = after,
        }
    }
    word.len() == 1
}

/// Whether `left` ends in a mangled C++ or Rust name of which `right` starts with more.
pub fn continues_symbol(left: &str, right: &str) -> bool {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
    let Some(after) = right.run(is_part) else {
        return false;
    };
    let more = &right[..right.len() - after.len()];
    let ends_there = after.is_empty() || after.starts_with(['\'', '"', ')', '@', ' ', ',', '+']);
    if !ends_there || more.any_of(&["_Z", "__Z"]).is_some() {
        return false;
    }
    let token = &left[left.len() - left.bytes().rev().take_while(|&byte| is_part(byte)).count()..];
    let Some(symbol) = token.any_of(&["_Z", "__Z"]) else {
        return false;
    };
    // `nm` starts its lines with an address or a letter, and `readelf` with a number.
    let is_column = after.starts_with(' ')
        && (more.len() == 1 || more.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let is_unfinished = is_unfinished(symbol);
    match has_mangling(more) {
        _ if is_column => false,
        true => is_unfinished || !after.starts_with(' ') || after.starts_with(" ("),
        false => is_unfinished && !after.starts_with(' ') && !is_word(more),
    }
}

/// Whether a name stops inside a counted identifier, or before the `E` that closes its scope.
fn is_unfinished(symbol: &str) -> bool {
    let mut is_open = symbol.len() < 2 || symbol.starts_with('N');
    let mut rest = symbol;
    while let Some(code) = rest.bytes().next() {
        let Some(after) = rest.digits() else {
            is_open &= code != b'E';
            rest = &rest[1..];
            continue;
        };
        // Digits also number substitutions (`S2_`), constructors (`C1E`) and literals (`Li8E`).
        let before = &symbol[..symbol.len() - rest.len()];
        let is_count =
            !after.starts_with(['_', 'E']) || !before.ends_with(|c: char| "STCDAbijlm".contains(c));
        let count = rest[..rest.len() - after.len()]
            .parse()
            .unwrap_or(usize::MAX);
        match after.get(if is_count { count } else { 0 }..) {
            Some(after) => rest = after,
            None => return true,
        }
    }
    is_open
}

/// Whether a word has the capitals of type codes, as no name in CamelCase or capitals has.
fn has_mangling(word: &str) -> bool {
    let mut rest = word;
    let mut odd_parts = false;
    while !rest.is_empty() {
        let part = first_word(rest);
        let is_code = part.len() < 3 || !is_word(part);
        odd_parts |= is_code && part.bytes().any(|byte| byte.is_ascii_uppercase());
        rest = &rest[part.len().max(1)..];
    }
    odd_parts && !is_word(word)
}
