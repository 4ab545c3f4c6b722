//! Removes tokens, keys and passwords from text that is about to be published.
//!
//! Every rule searches the original text, and the spans are masked once, so no rule sees another's mask. `forms` knows
//! secrets by their shape, `named` by the name before them, and `custom` holds a project's own patterns.

mod custom;
mod forms;
mod named;
#[cfg(test)]
mod tests;
mod words;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use crate::printable;
pub use custom::PatternError;

pub const MASK: &str = "[redacted]";
/// A shorter text may be part of a secret by chance.
const MIN_DISTINCTIVE: usize = 8;
/// So many secrets of a text are also looked for where nothing marks them.
const MAX_REPEATED: usize = 32;

type Spans = Vec<Range<usize>>;

#[derive(Clone, Debug, Default)]
pub struct Redactor {
    custom: Vec<custom::Pattern>,
}

/// Redacts the texts of one document, within one budget for the project's patterns.
pub struct Redaction<'a> {
    redactor: &'a Redactor,
    steps_left: Cell<usize>,
    /// For each passage, which of its bytes are secret.
    searched: RefCell<HashMap<String, Vec<bool>>>,
}

impl Redactor {
    /// Also redacts whatever these regular expressions match, or their group `secret`.
    pub fn with_patterns(patterns: &[String]) -> Result<Self, Vec<PatternError>> {
        custom::compile(patterns).map(|custom| Self { custom })
    }

    pub fn begin(&self) -> Redaction<'_> {
        Redaction {
            redactor: self,
            steps_left: Cell::new(custom::MAX_STEPS),
            searched: RefCell::default(),
        }
    }

    /// The text without secrets or hidden characters.
    pub fn redact(&self, text: &str) -> String {
        self.begin().redact(text)
    }
}

impl Redaction<'_> {
    /// The text without secrets or hidden characters. Those go first, or one could disguise a secret.
    pub fn redact(&self, text: &str) -> String {
        let text = printable::lines(text);
        mask(&text, &self.secret_bytes(&text))
    }

    /// Redacts a piece that was cut from a passage, on one line. What marks it as secret may lie outside the piece.
    pub fn redact_within(&self, piece: &str, passage: &str) -> String {
        let (piece, passage) = (printable::line(piece), printable::lines(passage));
        let flat = passage.replace('\n', " ");
        if piece.is_empty() || !flat.contains(&piece) {
            return self.redact(&piece);
        }
        let mut searched = self.searched.borrow_mut();
        let secret = searched
            .entry(passage)
            .or_insert_with_key(|passage| self.secret_bytes(passage));
        let places = flat.match_indices(&piece);
        let places: Vec<_> = places.map(|(at, _)| &secret[at..][..piece.len()]).collect();
        if piece.len() < MIN_DISTINCTIVE && places.iter().any(|place| !place.contains(&true)) {
            return piece;
        }
        let in_any_place = (0..piece.len()).map(|at| places.iter().any(|place| place[at]));
        mask(&piece, &in_any_place.collect::<Vec<_>>())
    }

    fn secret_bytes(&self, text: &str) -> Vec<bool> {
        let mut spans = self.find(text);
        if text.contains('\n') {
            spans.extend(self.find_wrapped(text, " "));
            spans.extend(self.find_wrapped(text, ""));
        }
        let mut secrets: Vec<_> = spans.iter().map(|span| &text[span.clone()]).collect();
        secrets.retain(|secret| secret.len() >= MIN_DISTINCTIVE && !words::is_wordlike(secret));
        secrets.sort_unstable();
        secrets.dedup();
        let repeats = secrets.into_iter().take(MAX_REPEATED);
        let repeats = repeats.flat_map(|secret| text.match_indices(secret));
        spans.extend(repeats.map(|(at, secret)| at..at + secret.len()));
        let mut is_secret = vec![false; text.len()];
        for span in spans {
            is_secret[span].fill(true);
        }
        is_secret
    }

    fn find(&self, text: &str) -> Spans {
        let mut spans = forms::find(text);
        spans.extend(named::find(text));
        for pattern in &self.redactor.custom {
            pattern.find(text, &self.steps_left, &mut spans);
        }
        spans
    }

    /// Searches the text as it was before a wrap put line breaks in the place of `glue`.
    fn find_wrapped(&self, text: &str, glue: &str) -> Spans {
        // Each line's start in `text`, and its bytes in `joined`.
        let (mut joined, mut lines, mut start) = (String::new(), Vec::new(), 0);
        for line in text.split('\n') {
            lines.push((start, joined.len()..joined.len() + line.len()));
            joined.extend([line, glue]);
            start += line.len() + 1;
        }
        let mut spans = Spans::new();
        for span in self.find(&joined) {
            let first = lines.partition_point(|(_, line)| line.end <= span.start);
            // A span that ends at `@` or a quote is known to run that far. Others may have run into the next message.
            let is_closed = joined[span.end..].starts_with(['@', '"', '\'', '<']);
            let touched = lines[first..].iter();
            for (start, line) in touched.take_while(|(_, line)| line.start < span.end) {
                let piece = span.start.max(line.start)..span.end.min(line.end);
                let opens_line = piece.start == line.start;
                if opens_line && !is_closed && words::is_wordlike(&joined[piece.clone()]) {
                    break;
                }
                spans.push(start + piece.start - line.start..start + piece.end - line.start);
            }
        }
        spans
    }
}

/// One mask for each run of secret bytes.
fn mask(text: &str, is_secret: &[bool]) -> String {
    let mut masked = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if !is_secret[at] {
            masked.push(c);
        } else if at == 0 || !is_secret[at - 1] {
            masked.push_str(MASK);
        }
    }
    masked
}
