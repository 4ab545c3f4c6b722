//! Secrets that are known by a name before them: in variables, options, headers, queries, JSON, YAML, XML and prose.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Spans;
use super::words::{head, is_random, is_wordlike};

/// A name that ends in one of these holds a secret, however it is joined: `PGPASSWORD`, `_authToken`, `x-api-key`.
#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "password", "passwd", "passphrase", "storepass", "keypass", "sshpass", "secret", "token", "credential",
    "credentials", "authorization", "cookie", "apikey", "accesskey", "secretkey", "privatekey", "accountkey",
    "authkey", "licensekey", "masterkey", "signingkey", "encryptionkey", "subscriptionkey", "keybase",
];
/// Words that are often about something else.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "key", "pass", "pwd", "pw", "psk", "pat", "auth", "creds", "sig", "signature", "bearer", "jwt", "login",
    "session", "sessionid", "jsessionid", "phpsessid", "salt", "secrets", "tokens", "passwords", "identified",
];
/// Before `token` or `key`, these speak of a parser, a language model or a table.
#[rustfmt::skip]
const HARMLESS_KINDS: &[&str] = &[
    "eos", "bos", "pad", "unk", "sep", "cls", "mask", "eot", "eog", "lf", "stop", "start", "end", "next", "last",
    "first", "per", "special", "image", "unexpected", "public", "pub", "cache", "primary", "foreign", "sort", "gpg",
];
const SCHEMES: &[&str] = &[
    "basic",
    "bearer",
    "token",
    "negotiate",
    "ntlm",
    "apikey",
    "bot",
];
/// What code and error messages put after such a name.
#[rustfmt::skip]
const NO_VALUES: &[&str] = &[
    "none", "null", "nil", "true", "false", "undefined", "str", "string", "struct", "class", "const", "error", "not",
    "wrong", "invalid", "incorrect", "required", "missing", "expected", "failed", "command",
];
/// How far after a name a generated string is taken for its value, as in `API key provided: …`.
const MAX_GAP: usize = 40;

/// What stands between a name and its value.
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r#"\A(?:(?<equals>:[A-Z]+=|\\*["']?\]? *(?::=|=>|=|%3[Dd]) *|\\*["']?,? +\\*["']?value\\*["']? *[:=] *)"#,
        r#"|(?<colon>\\*["']? *: *)|(?<tag>(?: [^<>\n]{0,80})?>(?:<!\[CDATA\[)?)|(?<space> +))"#,
    );
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Clone, Copy, PartialEq)]
enum Name {
    Secret,
    Hint,
}

pub fn find(text: &str) -> Spans {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let (mut spans, mut at) = (Spans::new(), 0);
    while let Some(start) = text[at..].find(is_name).map(|found| at + found) {
        let end = run_end(text, start, is_name);
        at = end;
        let Some(kind) = classify(&text[start..end]) else {
            continue;
        };
        let judge = |text: &str| assigned(text, start..end, kind).or_else(|| generated(text, end));
        // Most names have no secret, and that shows in the text just after them.
        let near = &text[..end + head(&text[end..]).len()];
        if let Some(span) = judge(near).map(|span| judge(text).unwrap_or(span)) {
            at = span.end;
            spans.push(span);
        }
    }
    spans
}

fn run_end(text: &str, start: usize, belongs: impl Fn(char) -> bool) -> usize {
    let end = text[start..].find(|c| !belongs(c));
    end.map_or(text.len(), |end| start + end)
}

/// In lower case, split at punctuation, digits and the humps of camel case.
fn words(name: &str) -> Vec<String> {
    let is_joined = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && (b.is_ascii_lowercase() || a.is_ascii_uppercase() && b.is_ascii_uppercase())
    };
    let words = name.as_bytes().chunk_by(is_joined);
    let words = words.filter(|word| word[0].is_ascii_alphabetic());
    words
        .map(|word| String::from_utf8_lossy(word).to_lowercase())
        .collect()
}

fn classify(name: &str) -> Option<Name> {
    let words = words(name);
    let (last, before) = words.split_last()?;
    let is_secret = |name: &str| SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_hint = |word: &String| HINTS.contains(&&**word) || is_secret(word);
    if before
        .last()
        .is_some_and(|kind| HARMLESS_KINDS.contains(&&**kind))
    {
        return None;
    }
    let is_variable = !before.is_empty() && !name.contains(|c: char| c.is_ascii_lowercase());
    if is_secret(&words.concat())
        || is_variable && ["key", "pass", "pwd", "pw", "pat", "auth"].contains(&&**last)
        || !before.is_empty() && ["pass", "pwd"].contains(&&**last)
        || name == "Pwd"
    {
        return Some(Name::Secret);
    }
    words.iter().any(is_hint).then_some(Name::Hint)
}

/// The value that the text gives to the name, unless it is plainly no secret.
fn assigned(text: &str, name: Range<usize>, kind: Name) -> Option<Range<usize>> {
    let separator = SEPARATOR.captures(&text[name.end..])?;
    let is = |group| separator.name(group).is_some();
    let (before, name_text) = (&text[..name.start], &text[name.clone()]);
    let is_option = name_text.starts_with('-');
    let is_tag = is("tag")
        && before
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == ':')
            .ends_with('<');
    let start = match is("tag") && !is_tag {
        true => name.end + text[name.end..].starts_with(' ').then_some(1)?,
        false => name.end + separator.get_match().end(),
    };
    let is_spaced = !is("equals") && !is("colon") && !is_tag;
    let lower = name_text.to_ascii_lowercase();
    let (span, is_delimited) = match () {
        _ if is_tag => (start..run_end(text, start, |c| !"<]\n`".contains(c)), true),
        _ if lower.ends_with("cookie")
            && is("colon")
            && !text[start..].starts_with(['"', '\'', '\\']) =>
        {
            let end = run_end(text, start, |c| !"\"'`\n".contains(c));
            return text[start..end].contains('=').then_some(start..end);
        }
        _ => value_at(text, start),
    };
    let value = &text[span.clone()];
    let is_no_value = value.len() < 3
        || value.starts_with(['$', '<', '{', '[', '(', '*', ':', '=']) && !is_random(value)
        || is_spaced && value.starts_with('-')
        || NO_VALUES.contains(&&*value.to_ascii_lowercase());
    // Errors say `token: expected` and `password required`, so there a plain word is no value.
    let is_plain_word = value
        .chars()
        .all(|c| c.is_alphabetic() || ".,:)-_".contains(c))
        && is_wordlike(value);
    let is_secret = match kind {
        _ if is_no_value => false,
        Name::Secret if is_spaced => {
            is_option || lower.ends_with("password") && !is_plain_word && !is_delimited
        }
        Name::Secret if is("colon") && !is_delimited => {
            let ends_line = text[span.end..].chars().next().is_none_or(|c| c != ' ');
            !is_plain_word || ends_line && lower != "token" || lower.ends_with("password")
        }
        Name::Secret => true,
        Name::Hint if lower == "bearer" => value.len() >= 8 && !is_plain_word,
        Name::Hint => {
            let is_whole_name = HINTS.contains(&lower.trim_start_matches(['-', '_']));
            let is_query = before.ends_with(['?', '&', ';']) && is("equals");
            is_whole_name && (is_query || is_option && lower != "--key" && !value.contains('/'))
                || !is_spaced && is_generated(value)
        }
    };
    is_secret.then_some(span)
}

/// A value without its quotes or an HTTP scheme such as `Basic`, and whether either marked it.
fn value_at(text: &str, start: usize) -> (Range<usize>, bool) {
    let rest = &text[start..];
    let quote = ["\\\"", "\"", "'", "b'", "b\""]
        .into_iter()
        .find(|quote| rest.starts_with(quote));
    let mut start = start + quote.map_or(0, str::len);
    let scheme = &text[start..run_end(text, start, |c| c.is_ascii_alphabetic())];
    let has_scheme = SCHEMES.contains(&&*scheme.to_ascii_lowercase())
        && text[start + scheme.len()..].starts_with(' ');
    if has_scheme {
        start += scheme.len() + 1;
    }
    let line = &text[start..run_end(text, start, |c| c != '\n' && c != '`')];
    let closing = quote.and_then(|quote| {
        let mut quotes = line.match_indices(quote.trim_start_matches('b'));
        quotes.find(|(at, _)| !line[..*at].ends_with('\\'))
    });
    let length = match closing {
        Some((length, _)) => length,
        None => {
            let word = line.split([' ', '"', '\'']).next().unwrap_or_default();
            // `&` and `;` end a value only where another field or nothing follows, since a password may hold them.
            let ends_value = |(at, _): &(usize, &str)| {
                let next = word[at + 1..]
                    .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
                next.starts_with('=')
            };
            let end = word.match_indices(['&', ';', ',']).find(ends_value);
            let word = &word[..end.map_or(word.len(), |(at, _)| at)];
            word.trim_end_matches([';', ',', ')', '}', ':', '\\']).len()
        }
    };
    (start..start + length, closing.is_some() || has_scheme)
}

/// The first generated string that starts soon after `from`, on its line.
fn generated(text: &str, from: usize) -> Option<Range<usize>> {
    let belongs = |c: char| c.is_ascii_alphanumeric() || "_-+/.~".contains(c);
    let mut at = from;
    loop {
        let start = run_end(text, at, |c| !belongs(c) && c != '\n');
        at = run_end(text, start, belongs);
        if start == at || start > from + MAX_GAP {
            return None;
        }
        // Logs put hashes and addresses in angle brackets.
        if is_generated(&text[start..at]) && !text[..start].ends_with('<') {
            let end = start + text[start..at].trim_end_matches('.').len();
            return Some(start..run_end(text, end, |c| c == '='));
        }
    }
}

/// Paths, mangled names and the fingerprints of public keys look generated too.
fn is_generated(value: &str) -> bool {
    let is_fingerprint = [16, 40].contains(&value.trim_end_matches('.').len())
        && value
            .bytes()
            .all(|b| matches!(b, b'0'..=b'9' | b'A'..=b'F' | b'.'));
    is_random(value)
        && !is_fingerprint
        && !value.starts_with(['/', '.', '_', '?'])
        && !value.contains("://")
}
