//! What Markdown, HTML and string literals add to a pasted log.

use memchr::{memchr_iter, memchr3};

use super::cursor::Cursor;

/// Tags that people wrap logs in. Others, such as `<stdin>` and `<module>`, belong to the log.
const TAGS: &[&str] = &[
    "details",
    "summary",
    "pre",
    "code",
    "p",
    "b",
    "strong",
    "em",
    "blockquote",
    "span",
    "div",
    "br",
];
/// Not every entity, because `&copy;` and `&part;` are also C.
const ENTITIES: &[&str] = &[
    "lt", "gt", "amp", "quot", "apos", "nbsp", "lsquo", "rsquo", "ldquo", "rdquo", "laquo", "raquo",
];

/// Whether the line only opens or closes a block of code.
#[inline]
pub fn is_fence(line: &str) -> bool {
    let language = match line.as_bytes() {
        [b'`', b'`', b'`', ..] => line.trim_start_matches('`').trim_ascii(),
        // A compiler underlines with tildes too, in runs of any length.
        [b'~', b'~', b'~', ..] => line[3..].trim_ascii_end(),
        _ => return false,
    };
    language
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"+-#_".contains(&byte))
}

/// Removes tags and inline fences, and decodes entities. False if the line has none of them.
pub fn without_html(line: &str, out: &mut String) -> bool {
    let (mut copied, mut at) = (0, 0);
    while let Some(found) = memchr3(b'<', b'&', b'`', &line.as_bytes()[at..]) {
        let (before, text) = line.split_at(at + found);
        let rest = match text.as_bytes()[0] {
            b'<' => tag(text, before),
            b'&' => entity(text),
            _ => text
                .strip_prefix("```")
                .map(|rest| rest.trim_start_matches('`')),
        };
        at = before.len() + 1;
        if let Some(rest) = rest {
            out.push_str(&before[copied..]);
            let mark = &text[..text.len() - rest.len()];
            if mark.starts_with('&') {
                out.push_str(&html_escape::decode_html_entities(mark));
            } else if mark.any_of(&["<br", "</p", "</summary", "</div"]).is_some() {
                out.push('\n');
            }
            at = line.len() - rest.len();
            copied = at;
        }
    }
    if copied > 0 {
        out.push_str(&line[copied..]);
    }
    copied > 0
}

fn tag<'a>(text: &'a str, before: &str) -> Option<&'a str> {
    let closing = text.strip_prefix("</");
    let start = closing.unwrap_or(&text[1..]);
    let rest = start.run(|byte| byte.is_ascii_lowercase())?;
    let name = &start[..start.len() - rest.len()];
    let is_template = before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    if !TAGS.contains(&name) || (is_template && closing.is_none() && name != "br") {
        return None;
    }
    let with_attributes = || {
        let rest = rest.any_of(&[" class=", " style=", " lang=", " dir="])?;
        rest.run(|byte| byte != b'>' && byte != b'<')?
            .strip_prefix('>')
    };
    rest.any_of(&[">", "/>", " />", " open>"])
        .or_else(with_attributes)
}

fn entity(text: &str) -> Option<&str> {
    let rest = match text.strip_prefix("&#") {
        Some(number) => number.run(|byte| byte.is_ascii_hexdigit() || byte == b'x')?,
        None => text[1..].any_of(ENTITIES)?,
    };
    rest.strip_prefix(';')
}

/// Turns the `\n` of a pasted string into line breaks. False if the line is no such string.
pub fn without_escapes(line: &str, out: &mut String) -> bool {
    if !is_escaped_text(line) {
        return false;
    }
    let mut rest = line;
    while let Some((before, escape)) = rest.split_once('\\') {
        out.push_str(before);
        let (c, len) = match escape.as_bytes().first() {
            Some(b'n') => ('\n', 1),
            Some(b'r') => ('\r', 1),
            Some(b't') => ('\t', 1),
            Some(&byte @ (b'"' | b'\'' | b'\\' | b'/')) => (byte.into(), 1),
            _ => coded_character(escape).unwrap_or(('\\', 0)),
        };
        out.push(c);
        rest = &escape[len..];
    }
    out.push_str(rest);
    true
}

/// The character that follows a backslash as a number, and the length of that number.
fn coded_character(escape: &str) -> Option<(char, usize)> {
    // Python prints gcc's quotes so in a `bytes` value.
    if escape.any_of(&["xe2\\x80\\x98", "xe2\\x80\\x99"]).is_some() {
        return Some(('\'', 11));
    }
    let len = match escape.as_bytes().first()? {
        b'u' => 5,
        b'x' => 3,
        _ => return None,
    };
    let code = u32::from_str_radix(escape.get(1..len)?, 16).ok()?;
    Some((
        char::from_u32(code).filter(|c| c.is_ascii() || len == 5)?,
        len,
    ))
}

/// Tells escaped output from a Windows path (`C:\new\node`) and from code (`printf("hi\n")`).
fn is_escaped_text(line: &str) -> bool {
    let bytes = line.as_bytes();
    let (mut clear_breaks, mut doubtful_breaks, mut escaped_at) = (0, 0, usize::MAX);
    for at in memchr_iter(b'\\', bytes) {
        if at == escaped_at {
            continue;
        }
        escaped_at = at + 1;
        match (&bytes[..at], &bytes[at + 1..]) {
            (_, [b'\\', ..]) => {}
            ([b'A'..=b'Z' | b'a'..=b'z', b':'], _)
            | ([.., b' ' | b'"' | b'\'' | b'(' | b'=', b'A'..=b'Z', b':'], _) => return false,
            (_, [b'n'] | [b'n', b'"' | b'\'' | b'%', ..]) => {}
            ([.., last], [b'n', b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.' | b'\\', ..])
                if !b"'\")]:;!".contains(last) =>
            {
                doubtful_breaks += 1;
            }
            (_, [b'n', ..]) => clear_breaks += 1,
            (_, [b'r' | b't' | b'"' | b'\'' | b'/' | b'u' | b'x' | b'0', ..] | []) => {}
            _ => doubtful_breaks -= 2,
        }
    }
    clear_breaks * 3 + doubtful_breaks >= 3
}
