//! Finds the message that a reporter complains of where no pattern does, from how they present it.

use std::sync::LazyLock;

use super::scale::Scale;
use super::weights::complaint as weights;
use crate::pattern::{Pattern, Span};
use crate::scan::{Scan, Window};

/// A shorter text is a value or a name, and a longer one is data.
const MESSAGE_BYTES: std::ops::Range<usize> = 12..600;

static TROUBLE: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r#"error|fail|fatal|\b(seg)?fault\b|exception|abort|panic|crash|cannot|can"t|could ?n[o"]t|unable to|\bnot \w|n"t \w|no such|\bno \w+.* (found|available|detected)|invalid|missing|denied|refused|exceed|timed? ?out|unexpected|unsupported|unknown|illegal|corrupt|stuck|wrong|\bbad\b|but got|too (many|large|long)|out of"#,
    )
});
/// How a sentence hands over to a message.
static LEAD_IN: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r"\b(errors?|messages?|exception|get|gets|got|getting|gives|giving|says|saying|said|shows|prints|returns|reports|throws|throwing|fails with|failed with|receive|received|receiving)\b",
    )
});
static SOURCE_CODE: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r#"[;{]$|^(//|#|/\*|\* |(if|elif|for|while|def|class|try|except|raise|throw|assert|return|import|from|print|echo|sudo|export)\b)|^[\w.]+ [-+:]?= |^[+-]{1,3} ?\S|^"?[\w-]+"?: \S+,?$"#,
    )
});
/// Words of trouble in a warning, a list of settings, or a remark about the error.
static NO_COMPLAINT: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r"\wwarning: |:(fatal|error),|error (correction|reporting|log|message)s?\b|^(diff --git|@@ )|: (unknown|not (affected|available|supported)|could not collect)[^:]{0,20}$",
    )
});

/// The likeliest line of the issue and the reporter's comments, if any is likely enough.
pub fn find<'a>(scan: &'a Scan, scale: &Scale<'_>) -> Option<(&'a Window, Span)> {
    let lines = scan
        .ends()
        .iter()
        .flat_map(|window| window.own.clone().map(move |line| (&**window, line)));
    let weighed = lines.filter_map(|(window, line)| {
        let is_read = scan.is_written(window.page.line(line).origin.source)
            && !scale.is_beside_the_point(window.lines_before + line);
        Some((
            is_read.then(|| weigh(scan, scale, window, line))??,
            window,
            line,
        ))
    });
    let (weight, window, line) = weighed.min_by_key(|(weight, ..)| -weight)?;
    (weight >= weights::LEAST).then(|| (window, Span::of_line(&window.page, line)))
}

fn weigh(scan: &Scan, scale: &Scale<'_>, window: &Window, index: usize) -> Option<i32> {
    let line = window.page.line(index);
    let says = |pattern: &Pattern, text: &str| !pattern.captures_in(text).is_empty();
    let (lead_in, message, place) = if scan.is_prose(line) {
        let (before, quoted) = quotation(line.text)?;
        (before, quoted, weights::QUOTED)
    } else {
        let before = index.checked_sub(1).map(|before| window.page.line(before));
        let before = before.filter(|before| scan.is_prose(*before) && !scan.is_title(*before));
        let is_marked = scan.is_fenced(line) || line.text.starts_with(['`', '"']);
        let place = if is_marked {
            weights::QUOTED
        } else {
            weights::PASTED
        };
        (
            before.map_or("", |before| last_sentence(before.text)),
            line.text,
            place,
        )
    };
    if !MESSAGE_BYTES.contains(&message.len()) || !message.contains([' ', '_']) {
        return None;
    }
    let clues = [
        (says(&TROUBLE, message), weights::TROUBLE),
        (says(&LEAD_IN, lead_in), weights::INTRODUCED),
        (
            !scan.is_title(line) && scale.echoes_title(message),
            weights::TITLED,
        ),
    ];
    let weight: i32 = clues
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, weight)| weight)
        .sum();
    (weight > 0
        && !says(&SOURCE_CODE, message)
        && !says(&NO_COMPLAINT, message)
        && !is_command(message))
    .then_some(place + weight)
}

fn last_sentence(text: &str) -> &str {
    text.rsplit(". ").next().unwrap_or(text)
}

fn is_command(text: &str) -> bool {
    text.trim_start_matches('`').starts_with(['$', '.']) || text.contains("$ ")
}

/// The longest text that a sentence puts in quotes, or else after a colon, and the words before it.
fn quotation(text: &str) -> Option<(&str, &str)> {
    let quoted_by = |mark: char| {
        let ends: Vec<_> = text.match_indices(mark).map(|(at, _)| at).collect();
        let pairs = ends
            .as_chunks()
            .0
            .iter()
            .map(|&[start, end]| (&text[..start], &text[start + 1..end]));
        pairs.max_by_key(|(_, quoted)| quoted.len())
    };
    let quoted = ['`', '"']
        .into_iter()
        .filter_map(quoted_by)
        .max_by_key(|(_, quoted)| quoted.len());
    let after_colon = || {
        text.split_once(": ")
            .filter(|(before, _)| !LEAD_IN.captures_in(before).is_empty())
    };
    let (before, message) = quoted.or_else(after_colon)?;
    Some((last_sentence(before), message))
}
