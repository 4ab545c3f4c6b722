//! What CI systems, build tools and Markdown put before each line of another tool's output.

use super::cursor::Cursor;
use super::timestamp;

/// Words in brackets that only name the line's source: Maven, Ant, Gradle, editors, Azure.
const SOURCE_TAGS: &[&str] = &[
    "[INFO]", "[DEBUG]", "[info]", "[exec]", "[javac]", "[java]", "[build]", "[cmake]",
];
const ERROR_LABELS: &[&str] = &["[ERROR]", "[FATAL]", "[error]"];
const WARNING_LABELS: &[&str] = &["[WARNING]", "[WARN]", "[warn]"];
const COMMANDS: &[&str] = &[
    "##[group]",
    "##[endgroup]",
    "##[section]",
    "##[command]",
    "##[debug]",
];

pub const ERROR_ANNOTATION: &str = "##[error]";

/// A line without its prefixes.
#[derive(Debug, PartialEq, Eq)]
pub struct Stripped<'a> {
    /// The innermost prefix that calls the line an error or a warning, or nothing.
    pub label: &'a str,
    pub indent: usize,
    /// A suffix of the line that starts with no white space.
    pub text: &'a str,
}

/// Strips all prefixes. `columns` is false if the line has no tab and no `| `.
#[inline]
pub fn strip(mut line: &str, columns: bool) -> Stripped<'_> {
    let mut label = "";
    // Column prefixes cost a search, so a line of thousands of prefixes gets only a few.
    let mut searches = if columns { 8 } else { 0 };
    loop {
        let text = line.trim_ascii_start();
        let indent = line.len() - text.len();
        let mut rest = None;
        if searches > 0 {
            searches -= 1;
            rest = gh_job_and_step(text).or_else(|| compose_service(text));
        }
        if let Some(rest) = rest.or_else(|| silent(text)) {
            line = rest;
        } else if let Some((found, rest)) = labelled(text) {
            (label, line) = (found, rest);
        } else {
            return Stripped {
                label,
                indent,
                text,
            };
        }
    }
}

/// A prefix that says nothing about the line.
#[inline]
fn silent(text: &str) -> Option<&str> {
    match text.as_bytes().first()? {
        b'0'..=b'9' => timestamp::numeric(text)
            .or_else(|| msbuild(text))
            .or_else(|| seconds(text)),
        b'[' => timestamp::bracketed(text)
            .or_else(|| text.any_of(SOURCE_TAGS)?.gap())
            .or_else(|| text.strip_prefix("[command]")),
        b'#' => text.any_of(COMMANDS).or_else(|| buildkit_step(text)),
        b'>' => quote(text),
        b'=' => text.any_of(&["= note:", "=> => #"])?.gap(),
        b':' => text.any_of(&["::group::", "::endgroup::", "::debug::"]),
        b'c' => text.any_of(&["cargo:warning=", "cargo::warning="]),
        b'w' => cargo_build_script(text),
        b't' => fold_mark(text.any_of(&["travis_fold:", "travis_time:"])?),
        b's' => fold_mark(text.any_of(&["section_start:", "section_end:"])?),
        b'E' if text.len() == 1 || text.starts_with("E   ") => text[1..].gap(),
        b'A'..=b'W' => timestamp::logcat_brief(text).or_else(|| timestamp::syslog(text)),
        0xE2 => text.any_of(&["│", "╰─>"])?.gap(),
        _ => None,
    }
}

/// A prefix that calls the line an error or a warning, and what follows it.
#[inline]
fn labelled(text: &str) -> Option<(&str, &str)> {
    let rest = match text.as_bytes().first()? {
        b'[' => text
            .any_of(ERROR_LABELS)
            .or_else(|| text.any_of(WARNING_LABELS))?,
        b'n' => text.any_of(&["npm ERR!", "npm error"])?,
        b'#' => return Some((ERROR_ANNOTATION, text.strip_prefix(ERROR_ANNOTATION)?)),
        b':' => return Some((ERROR_ANNOTATION, text.strip_prefix("::error::")?)),
        _ => return None,
    };
    Some((&text[..text.len() - rest.len()], rest.gap()?))
}

/// `gh run view --log` prints the job and the step before the time stamp.
fn gh_job_and_step(text: &str) -> Option<&str> {
    let (_job, rest) = text.split_once('\t')?;
    let (_step, rest) = rest.split_once('\t')?;
    rest.shape("0000-00-00T00:").map(|_| rest)
}

/// `web-1  | `. A table's row has more bars, and a compiler's excerpt starts with a number.
fn compose_service(text: &str) -> Option<&str> {
    let after_name = text
        .name()
        .filter(|_| text.as_bytes()[0].is_ascii_alphabetic())?;
    let rest = after_name.spaces()?.strip_prefix('|')?.gap()?;
    let name = &text[..text.len() - after_name.len()];
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_replica = stem.len() < name.len() && stem.ends_with(['-', '_', '.']);
    let is_padded = after_name.starts_with("  ");
    let has_more_columns = || {
        let is_excerpt = |cell: &str| cell.trim().bytes().all(|byte| byte.is_ascii_digit());
        rest.split_once(" | ")
            .is_some_and(|(cell, _)| !is_excerpt(cell))
    };
    (is_replica || (is_padded && !has_more_columns())).then_some(rest)
}

/// The project's number: `12>` or `12:3>`.
fn msbuild(text: &str) -> Option<&str> {
    let rest = text.digits()?;
    rest.strip_prefix(':')
        .and_then(Cursor::digits)
        .unwrap_or(rest)
        .strip_prefix('>')
}

/// BuildKit's `#12 3.456 `. A debugger's frame, `#12 0x7f…`, has no seconds.
fn buildkit_step(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('#')?.digits()?.gap()?;
    let is_status = rest.any_of(&["ERROR", "DONE ", "CACHED", "["]).is_some();
    if is_status {
        Some(rest)
    } else {
        rest.digits()?.strip_prefix('.')?.digits()?.gap()
    }
}

/// BuildKit repeats a failed step's output with only the seconds, to four digits.
fn seconds(text: &str) -> Option<&str> {
    ["0.000", "00.00", "000.0", "0000.0"]
        .iter()
        .find_map(|shape| text.shape(shape))?
        .gap()
}

/// Markdown's quote marks. Exactly three are lld's notes, or Python's prompt.
fn quote(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches('>');
    let is_tool = text.len() - rest.len() == 3 && rest.starts_with(' ');
    (!is_tool).then(|| rest.gap().unwrap_or(rest))
}

/// `warning: ring@0.17.8: `, which cargo puts before all that a build script prints.
fn cargo_build_script(text: &str) -> Option<&str> {
    let version = text
        .strip_prefix("warning: ")?
        .name()?
        .strip_prefix('@')?
        .digits()?;
    version
        .run(|byte| byte != b':' && byte != b' ')?
        .strip_prefix(':')?
        .gap()
}

fn fold_mark(rest: &str) -> Option<&str> {
    rest.run(|byte| byte != b' ')?.gap()
}
