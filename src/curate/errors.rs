//! Finds the lines of a report that are errors and that no signature explains.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use super::message::{Level, Message};
use super::shape::Shape;
use triage_engine::diagnosis::{Mark, MarkedLine};

const MIN_LETTERS: usize = 10;

static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i-u)\b(failed|cannot|can't|could ?n[o']t|unable to|invalid|denied|refused|corrupt(ed)?|not found|timed out|mismatch)\b",
    )
});
static BEGINS_WITH_TROUBLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(Failed|Unable) to |^(Cannot|Could not|Couldn't) "));
/// Source code, commands, probes, stack frames, totals and headings.
static NO_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"[;{}]$|^(--|[$#+]|//|at |File \x22|checking |if ?\(|raise |throw |return )",
        r"|(?i-u:\b\d+ (errors?|tests?|failed|failures?)\b|^traceback|^(re)?run |^see |^for more|^try )",
    ))
});
/// What an issue form says to the reporter.
static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)^(#+ |[-*] \[[ x]\])|\b(paste|e\.g\.|for example|if applicable|goes here|your (error|log|output)s?)(\W|$)|^\W*example:",
    )
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

#[derive(Clone, Debug)]
pub struct ErrorLine {
    pub number: u64,
    /// Among the cleaned lines.
    pub position: usize,
    pub line: String,
    /// With no time, logger or source location.
    pub message: String,
    pub words: Vec<String>,
}

/// Where an issue's Markdown holds output, and where it holds text that nobody sees.
#[derive(Default)]
pub struct Layout {
    prose: Vec<RangeInclusive<u64>>,
    comments: Vec<RangeInclusive<u64>>,
}

impl Layout {
    /// The body starts at line 3, below the title.
    pub fn of_issue(markdown: &str) -> Self {
        let breaks: Vec<_> = memchr::memchr_iter(b'\n', markdown.as_bytes()).collect();
        let line = |byte: usize| 3 + breaks.partition_point(|&at| at < byte) as u64;
        let mut layout = Self {
            prose: vec![1..=1],
            comments: Vec::new(),
        };
        for (event, bytes) in Parser::new(markdown).into_offset_iter() {
            let (lines, text) = (
                line(bytes.start)..=line(bytes.end.saturating_sub(1)),
                &markdown[bytes],
            );
            match event {
                Event::Start(Tag::HtmlBlock) if text.trim_start().starts_with("<!--") => {
                    layout.comments.push(lines)
                }
                Event::InlineHtml(_) if text.starts_with("<!--") => layout.comments.push(lines),
                Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::Item)
                    if !text.starts_with('`') && !text.contains("```") =>
                {
                    layout.prose.push(lines);
                }
                _ => {}
            }
        }
        layout
    }
}

/// In order. For a plain log, the layout is the default.
pub fn unexplained(lines: &[MarkedLine], layout: &Layout) -> Vec<ErrorLine> {
    let mut errors = Vec::new();
    let mut follows_heading = false;
    for (position, line) in lines.iter().enumerate() {
        let is_in = |ranges: &[RangeInclusive<u64>]| {
            ranges.iter().any(|range| range.contains(&line.number))
        };
        let is_announced = std::mem::take(&mut follows_heading);
        if line.mark == Mark::Claimed || is_in(&layout.comments) {
            continue;
        }
        let message = Message::of(&line.text);
        let is_error = match message.level {
            Some(level) => level == Level::Error,
            None if is_announced || line.mark == Mark::Located => true,
            None if is_in(&layout.prose) => BEGINS_WITH_TROUBLE.is_match(message.text),
            None => TROUBLE.is_match(message.text),
        };
        if !is_error || INSTRUCTION.is_match(&line.text) {
            continue;
        }
        if line.text.ends_with(':') {
            follows_heading = line.mark == Mark::Located;
            continue;
        }
        let words = Shape::of(message.text).words();
        if words.len() > 1
            && words.concat().len() >= MIN_LETTERS
            && !NO_MESSAGE.is_match(message.text)
        {
            errors.push(ErrorLine {
                number: line.number,
                position,
                line: line.text.clone(),
                message: message.labelled.to_owned(),
                words,
            });
        }
    }
    errors
}
