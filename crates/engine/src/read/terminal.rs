//! Reduces what was written for a terminal to the text that it showed.

use memchr::{memchr_iter, memrchr};

use super::cursor::Cursor;

const ESC: u8 = 0x1B;

/// What editors, browsers, loggers and `cat -v` put in the place of the escape byte.
const ESCAPE_STAND_INS: &[&str] = &[
    "^[", "\\x1b", "\\x1B", "\\u001b", "\\u001B", "\\033", "\\e", "#033", "&#27;", "&#x1b;",
    "#x1B", "ESC", "␛", "\u{FFFD}", "←", "?",
];

/// Quotes in UTF-8 that were read as Windows-1252 or as code page 437.
const GARBLED_QUOTES: &[&str] = &["â€˜", "â€™", "ΓÇÿ", "ΓÇÖ"];

/// The parts of a line that are worth reading. A carriage return starts a redraw, so that is
/// the last part that shows anything, and any error that was drawn over.
pub fn frames(line: &str) -> impl Iterator<Item = &str> {
    let line = line.trim_end_matches(['\r', ' ']);
    let (drawn_over, last) = line.rsplit_once('\r').unwrap_or(("", line));
    let has_error = |text: &&str| {
        ["rror", "RROR", "fatal"]
            .iter()
            .any(|word| text.contains(word))
    };
    let errors = Some(drawn_over).filter(has_error).into_iter();
    errors
        .flat_map(|text| text.split('\r'))
        .filter(has_error)
        .chain([last])
}

/// Removes escape sequences and control characters, apart from tabs and carriage returns.
pub fn without_controls(line: &str, out: &mut String) {
    let bytes = line.as_bytes();
    let is_control = |&byte: &u8| (byte < b' ' && byte != b'\t' && byte != b'\r') || byte == 0x7F;
    let mut at = 0;
    while let Some(plain) = position(&bytes[at..], is_control) {
        out.push_str(&line[at..at + plain]);
        at += plain + 1;
        match bytes[at - 1] {
            ESC => at += escape_sequence(&line[at..], out),
            0x08 if !out.ends_with('\r') => drop(out.pop()),
            0x0B | 0x0C => out.push(' '),
            _ => {}
        }
    }
    out.push_str(&line[at..]);
}

/// As `Iterator::position`, in steps that the compiler turns into vector instructions.
fn position(bytes: &[u8], wanted: impl Fn(&u8) -> bool + Copy) -> Option<usize> {
    let is_clear = |chunk: &&[u8; 16]| !chunk.iter().fold(false, |any, byte| any | wanted(byte));
    let clear = bytes.as_chunks().0.iter().take_while(is_clear).count() * 16;
    Some(clear + bytes[clear..].iter().position(wanted)?)
}

/// The length of the sequence that follows an escape byte. Cursor moves leave their trace in `out`.
fn escape_sequence(text: &str, out: &mut String) -> usize {
    let bytes = text.as_bytes();
    let through_final_byte = |from: usize, middle: std::ops::RangeInclusive<u8>| {
        let end = from
            + bytes[from..]
                .iter()
                .take_while(|byte| middle.contains(byte))
                .count();
        end + usize::from(bytes.get(end).is_some_and(u8::is_ascii_graphic))
    };
    match bytes.first() {
        Some(b'[') => {
            // Jenkins hides a serialised note in concealed text.
            if let Some(note) = text.strip_prefix("[8mha:") {
                return text.len() - note.run(|byte| byte > b' ').unwrap_or(note).len();
            }
            let len = through_final_byte(1, b' '..=b'?');
            match &bytes[1..len] {
                b"G" | b"0G" | b"1G" => out.push('\r'),
                [.., b'C' | b'G'] => out.push(' '),
                _ => {}
            }
            len
        }
        // A title or a link runs to a bell or to the next escape byte.
        Some(b']' | b'P' | b'_') => memchr::memchr2(0x07, ESC, bytes).unwrap_or(1),
        _ => through_final_byte(0, b' '..=b'/'),
    }
}

/// Removes colour codes whose escape byte was lost or spelled out. False if the line has none.
pub fn without_lost_colours(line: &str, out: &mut String) -> bool {
    let starts = || memchr_iter(b'[', line.as_bytes());
    let codes = || starts().filter_map(|start| Some((start, lost_code(&line[start..])?)));
    if !codes().any(|(start, code)| is_surely_colour(code, &line[start + code.len()..])) {
        return false;
    }
    let mut at = 0;
    for (start, code) in codes() {
        let before = &line[at..start];
        let stand_in = ESCAPE_STAND_INS
            .iter()
            .find_map(|mark| before.strip_suffix(mark));
        let after = &line[start + code.len()..];
        let follows_code = at > 0 && before.is_empty();
        let is_word = match code {
            "[K" => !follows_code && !after.is_empty(),
            "[m" => after
                .name()
                .is_some_and(|rest| rest.starts_with([']', '+'])),
            _ => false,
        };
        if stand_in.is_some() || !is_word {
            out.push_str(stand_in.unwrap_or(before));
            at = start + code.len();
        }
    }
    out.push_str(&line[at..]);
    true
}

/// `[1;31m` or `[0K` at the start of `text`.
fn lost_code(text: &str) -> Option<&str> {
    let numbers = &text[1..];
    let rest = numbers
        .run(|byte| byte.is_ascii_digit() || byte == b';')
        .unwrap_or(numbers);
    Some(&text[..text.len() - rest.strip_prefix(['m', 'K'])?.len()])
}

/// Tells a code from a duration or a size, such as `[1m30s]`, `[31ms]` or `[2KB]`.
fn is_surely_colour(code: &str, after: &str) -> bool {
    let unit = after.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ' ');
    let is_quantity = unit.any_of(&["]", "s]", "B]", "in]"]).is_some();
    match code.as_bytes() {
        b"[m" => after.starts_with("[K") || after.is_empty(),
        b"[0m" | b"[00m" | b"[1m" | b"[01m" | b"[0K" | b"[2K" => !is_quantity,
        [b'[', b'3' | b'9', _, b'm'] => !is_quantity,
        _ => code.contains(';'),
    }
}

/// Characters that take no room, and those that turn the direction of text.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{80}'..='\u{9F}' | '\u{AD}' | '\u{61C}' | '\u{180E}' | '\u{200B}'..='\u{200F}'
        | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}'
        | '\u{E0000}'..='\u{E007F}')
}

/// Makes quotes and spaces ASCII, and removes invisible characters.
pub fn with_plain_typography(line: &str, out: &mut String) {
    let mut rest = line;
    while let Some(ascii) = position(rest.as_bytes(), |byte| !byte.is_ascii()) {
        out.push_str(&rest[..ascii]);
        rest = &rest[ascii..];
        if let Some(after) = rest.any_of(GARBLED_QUOTES) {
            out.push('\'');
            rest = after;
            continue;
        }
        let mut characters = rest.chars();
        let Some(c) = characters.next() else { break };
        rest = characters.as_str();
        match c {
            '‘' | '’' | '‚' | '‛' => out.push('\''),
            '“' | '”' | '„' | '‟' => out.push('"'),
            // French sets a space inside its quotes. German turns them round, and sets none.
            '«' | '»' => {
                let opens = is_opening_quote(out);
                if c == '«' && opens {
                    rest = rest.trim_start_matches(char::is_whitespace);
                } else if c == '»' && !opens && out.ends_with(' ') {
                    out.pop();
                }
                out.push('"');
            }
            '\u{2010}' | '\u{2011}' => out.push('-'),
            _ if c.is_whitespace() => out.push(' '),
            _ if is_invisible(c) => {}
            _ => out.push(c),
        }
    }
    out.push_str(rest);
}

/// Whether the last quote in `before`, if there is one near, closed its quotation.
fn is_opening_quote(before: &str) -> bool {
    let near = &before.as_bytes()[before.len().saturating_sub(1024)..];
    match memrchr(b'"', near) {
        Some(quote) => quote > 0 && !b" (=".contains(&near[quote - 1]),
        None => true,
    }
}
