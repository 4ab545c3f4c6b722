//! How close a pattern came to matching.

use regex_syntax::ast::{self, Ast};

use crate::pattern::{Pattern, Span};
use crate::scan::{Scan, Window};

/// A shorter piece of a pattern matches by chance.
const MIN_MATCHED_BYTES: usize = 6;
const MAX_QUOTED_CHARS: usize = 60;

/// Where the longest start of the pattern matches, or else its longest end, and what stands there instead of the rest.
pub fn describe(pattern: &Pattern, scan: &Scan) -> String {
    let source = pattern.source();
    let nearest = sequences(source)
        .into_iter()
        .flat_map(|cuts| [start_of(source, &cuts, scan), end_of(source, &cuts, scan)]);
    match nearest.flatten().rev().max_by_key(|(length, _)| *length) {
        Some((_, near_miss)) => near_miss,
        None => format!("No line comes close to '{source}'."),
    }
}

/// For each alternative of the pattern, the bytes at which it can be cut, from its start to its end.
fn sequences(source: &str) -> Vec<Vec<usize>> {
    let is_in_a_word = |pair: &[Ast]| {
        pair.iter()
            .all(|part| matches!(part, Ast::Literal(literal) if literal.c.is_ascii_alphanumeric()))
    };
    let cuts = |ast: &Ast| match ast {
        Ast::Concat(concat) => {
            let between = concat
                .asts
                .windows(2)
                .filter(|pair| !is_in_a_word(pair))
                .map(|pair| pair[1].span().start.offset);
            [concat.span.start.offset]
                .into_iter()
                .chain(between)
                .chain([concat.span.end.offset])
                .collect()
        }
        other => vec![other.span().start.offset, other.span().end.offset],
    };
    match &ast::parse::Parser::new().parse(source) {
        Ok(Ast::Alternation(alternation)) => alternation.asts.iter().map(cuts).collect(),
        Ok(ast) => vec![cuts(ast)],
        Err(_) => Vec::new(),
    }
}

fn start_of(source: &str, cuts: &[usize], scan: &Scan) -> Option<(usize, String)> {
    let (start, end) = (cuts[0], *cuts.last()?);
    let matching = cuts[1..].partition_point(|&cut| find(&source[start..cut], scan).is_some());
    let (piece, rest) = (&source[start..cuts[matching]], &source[cuts[matching]..end]);
    let (window, span, length) = telling(piece, scan)?;
    let page = &window.page;
    let line_end = page.bytes_of(span.lines.clone()).end;
    let after = page.text()[page.text().floor_char_boundary(span.bytes.end)..line_end].trim_end();
    let instead = match after {
        "" => "ends".to_owned(),
        _ => format!(
            "goes on with `{}`",
            after.chars().take(MAX_QUOTED_CHARS).collect::<String>()
        ),
    };
    let line = page.line(span.lines.start).origin.line;
    Some((
        length,
        format!(
            "Line {line} matches as far as '{piece}',\nthen {instead} where the pattern wants '{rest}'."
        ),
    ))
}

fn end_of(source: &str, cuts: &[usize], scan: &Scan) -> Option<(usize, String)> {
    let (start, end) = (cuts[0], *cuts.last()?);
    let failing =
        cuts[..cuts.len() - 1].partition_point(|&cut| find(&source[cut..end], scan).is_none());
    let (lead, piece) = (&source[start..cuts[failing]], &source[cuts[failing]..end]);
    let (window, span, length) = telling(piece, scan)?;
    let page = &window.page;
    let line_start = page.bytes_of(span.lines.clone()).start;
    let before = &page.text()[line_start..page.text().floor_char_boundary(span.bytes.start)];
    let before =
        &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_QUOTED_CHARS))..];
    let instead = if before.is_empty() {
        "nothing".to_owned()
    } else {
        format!("`{before}`")
    };
    let line = page.line(span.lines.start).origin.line;
    Some((
        length,
        format!(
            "Line {line} matches from '{piece}' on,\nbut has {instead} before it where the pattern wants '{lead}'."
        ),
    ))
}

/// A match of a piece that spells out enough to mean something, and how much that is.
fn telling<'a>(piece: &str, scan: &'a Scan) -> Option<(&'a Window, Span, usize)> {
    let (window, span) = find(piece, scan)?;
    let matched = window.page.text().get(span.bytes.clone())?;
    let length = Pattern::new(piece).literal_bytes_in(matched);
    (length >= MIN_MATCHED_BYTES).then_some((window, span, length))
}

fn find<'a>(piece: &str, scan: &'a Scan) -> Option<(&'a Window, Span)> {
    let pattern = Pattern::new(piece);
    scan.windows.iter().find_map(|window| {
        Some((
            &**window,
            window.page.find(&pattern, window.own.clone()).next()?,
        ))
    })
}
