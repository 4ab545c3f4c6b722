//! Threads as `index show`, `search` and `replay` print them.

use super::output;
use triage_engine::diagnosis::Related;
use triage_engine::render::outcome;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Strangers wrote the text, so it must not reach the terminal as escape sequences.
pub fn printable(text: &str) -> String {
    triage_engine::printable::line(text.trim())
}

/// Breaks only at spaces, so that links stay whole.
pub fn wrapped(first: &str, rest: &str, text: &str) -> String {
    let options = textwrap::Options::new(output::width().max(30)).break_words(false);
    let options = options.word_separator(textwrap::WordSeparator::AsciiSpace);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(
        &printable(text),
        options.initial_indent(first).subsequent_indent(rest),
    ) + "\n"
}

pub fn entry(related: &Related) -> String {
    let wrapped = |first: &str, text: &str| wrapped(first, "  ", text);
    let resolution = &related.resolution;
    let via = resolution.via.iter().map(|via| format!("via {via}"));
    let details = [
        format!("({}) {}", outcome(related), resolution.summary),
        resolution.url.clone(),
    ];
    let heading = wrapped(
        "",
        &format!("{}#{} {}", related.repo, related.number, related.title),
    );
    details
        .into_iter()
        .chain(via)
        .fold(heading, |entry, detail| entry + &wrapped("  ", &detail))
}
