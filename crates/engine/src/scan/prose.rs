//! Tells the reporter's own sentences from what they paste.

use super::Scan;
use crate::read::Line;

const MIN_WORDS: usize = 4;
/// A line with none of these is a tool's message or a field's value, however many plain words it has.
const SMALL_WORDS: &[&str] = &[
    "i", "i'm", "i've", "my", "me", "we", "our", "it", "it's", "this", "these", "the", "a", "an",
    "but", "when", "after", "if", "is", "are", "was", "you", "that", "how", "please",
];

impl Scan {
    /// The lines of the issue and of the reporter's comments, the title first.
    pub fn written_lines(&self) -> impl Iterator<Item = Line<'_>> {
        let windows = self.ends().iter();
        let lines =
            windows.flat_map(|window| window.own.clone().map(|line| window.page.line(line)));
        lines.filter(|line| self.is_written(line.origin.source))
    }

    pub fn is_title(&self, line: Line<'_>) -> bool {
        line.origin.source == 0 && line.origin.line == 1 && self.title().is_some()
    }

    pub fn is_fenced(&self, line: Line<'_>) -> bool {
        self.sources[line.origin.source as usize].is_fenced(line.origin.line)
    }

    /// Whether the line is the title, or a sentence of the reporter's. Output, code and a form's labels are not.
    pub fn is_prose(&self, line: Line<'_>) -> bool {
        self.is_title(line)
            || self.is_written(line.origin.source)
                && !self.is_fenced(line)
                && is_sentence(line.text)
    }
}

fn is_sentence(line: &str) -> bool {
    if line.starts_with(['#', '[', '/', '$', '|']) || line.starts_with("- [") {
        return false;
    }
    // What a sentence quotes does not count against it.
    let unquoted = line.split('`').step_by(2).flat_map(str::split_whitespace);
    let words: Vec<_> = unquoted
        .map(|word| word.trim_matches(|c: char| ".,;?!()*_\"-".contains(c)))
        .filter(|word| !word.is_empty())
        .collect();
    let is_plain = |word: &&&str| word.chars().all(|c| c.is_alphabetic() || c == '\'');
    let is_small = |word: &&str| {
        SMALL_WORDS
            .iter()
            .any(|small| word.eq_ignore_ascii_case(small))
    };
    let is_label = |word: &&str| {
        let word = word.to_ascii_lowercase();
        ["error:", "warning:", "exception:", "note:"]
            .iter()
            .any(|label| word.ends_with(label))
    };
    let is_english = words.len() >= MIN_WORDS
        && 2 * words.iter().filter(is_plain).count() > words.len()
        && words.iter().any(is_small)
        && !words.iter().take(2).any(is_label);
    is_english || line.starts_with(|c: char| c.is_alphabetic() && !c.is_ascii())
}
