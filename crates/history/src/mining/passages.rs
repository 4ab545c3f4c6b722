//! Splits a comment into sentences and blocks of code, and sets aside what its author only quotes.

use std::sync::LazyLock;

use regex::Regex;

use super::cues::Cue;
use super::risk::{self, Risk};
use super::tokens::Repo;

/// Longer comments are logs or essays, and cost time.
const MAX_PASSAGES: usize = 80;
const MAX_LINE: usize = 2000;
/// A shorter line ends where its author meant it to; a longer one may have been wrapped.
const WRAPPED_LINE: usize = 60;

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}").replace("ANY", "(?u:.)")).expect("a valid pattern")
}

/// Where a reply by e-mail begins to repeat the message that it answers.
static MAIL_TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^On ANY*\d\d:\d\d|^On ANY*wrote:$|\*\*\*@\*\*\*|@github\.com>|^---+ ?(?:Original|原始)|^Sent from my|^Reply to this email",
    )
});
/// Output that was pasted with no fence.
static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:\$ |>>>|-- |\[ *\d+[%/]|\d{4}-\w+-\d\d[ T]\d|#\d+ +0x|diff --git|@@ |File \x22|Traceback |[\w./+-]+(?:\[\d+\]|:\d+)+:|\w*(?:error|Error|ERROR|warning|note):)",
    )
});
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"!\[ANY*?\]\(ANY*?\)|</?(?:details|summary|img|br|p|b|a|sub)(?: ANY*?)?/?>|~~ANY+?~~|\*\*|^#+ |^[-*+] ",
    )
});
static LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[([^\[\]]*)\]\(([^() ]+)\)").expect("a valid pattern"));

#[derive(Debug, PartialEq)]
pub enum Passage {
    Sentence(String),
    Code(Vec<String>),
}

#[derive(Default)]
pub struct Passages<'a> {
    pub own: Vec<Passage>,
    pub quoted: Vec<&'a str>,
}

/// `is_repeated` tells a line that is copied from an earlier post with no `>` before it.
pub fn split<'a>(body: &'a str, repo: &Repo, is_repeated: impl Fn(&str) -> bool) -> Passages<'a> {
    let is_foreign = |line| is_repeated(line) || risk::assess(line, repo) != Risk::None;
    let mut passages = Passages::default();
    let mut paragraph = String::new();
    // What ends the block that a line is in.
    let mut closer: Option<&str> = None;
    let (mut after_quote, mut in_html_quote) = (false, false);
    for raw in body.lines() {
        let line = raw[..raw.floor_char_boundary(MAX_LINE)].trim();
        if passages.own.len() >= MAX_PASSAGES {
            break;
        }
        if let Some(end) = closer {
            let inside = line.split_once(end).map(|(inside, _)| inside);
            if end != "-->" {
                passages.add_code(inside.unwrap_or(line));
            }
            closer = closer.filter(|_| inside.is_none());
            continue;
        }
        let unquoted = line.trim_start_matches(['>', ' ']);
        // Markdown carries a quotation on to the end of its paragraph. People who answer right
        // below one begin a new sentence.
        let is_wrapped =
            after_quote && line.starts_with(char::is_lowercase) && !line.starts_with("i ");
        in_html_quote |= line.contains("<blockquote");
        let in_quote = in_html_quote || is_wrapped;
        in_html_quote &= !line.contains("</blockquote>");
        after_quote = is_wrapped
            || line.starts_with('>')
                && !unquoted.is_empty()
                && !unquoted.ends_with(['.', '?', '!']);
        let continues = line.starts_with(char::is_lowercase) && !OUTPUT.is_match(line);
        if !continues {
            passages.add_prose(&std::mem::take(&mut paragraph));
        }
        if let Some((before, end)) = opened_block(line).filter(|_| !in_quote) {
            passages.add_prose(&(std::mem::take(&mut paragraph) + " " + before));
            closer = Some(end);
        } else if MAIL_TRAILER.is_match(line) && !passages.own.is_empty() {
            break;
        } else if line.starts_with('>') && passages.awaits_code() && !is_foreign(unquoted) {
            passages.add_code(unquoted);
        } else if line.starts_with('>') && !is_prompt(line) || in_quote {
            passages.quoted.push(unquoted);
        } else if OUTPUT.is_match(line) || is_indented_code(raw) {
            passages.add_code(line);
        } else if is_repeated(line) {
            passages.quoted.push(unquoted);
        } else if !line.starts_with("<!--") {
            paragraph = paragraph + " " + line;
            if line.len() < WRAPPED_LINE {
                passages.add_prose(&std::mem::take(&mut paragraph));
            }
        }
    }
    passages.add_prose(&paragraph);
    passages
}

/// The text before a block that this line leaves open, and what will close the block.
fn opened_block(line: &str) -> Option<(&str, &'static str)> {
    let blocks = [
        ("```", "```"),
        ("~~~", "~~~"),
        ("<pre>", "</pre>"),
        ("<!--", "-->"),
    ];
    blocks.into_iter().find_map(|(start, end)| {
        let (before, after) = line.split_once(start)?;
        let is_open = !after.trim_start_matches(['`', '~']).contains(end);
        (is_open && !line.starts_with('>')).then_some((before, end))
    })
}

/// Python's prompt, and not a quotation three deep: code does not begin like a sentence.
fn is_prompt(line: &str) -> bool {
    line.strip_prefix(">>> ").is_some_and(|code| {
        code.starts_with(char::is_lowercase)
            && (code.contains(['(', '=']) || code.contains("import "))
    })
}

fn is_indented_code(line: &str) -> bool {
    (line.starts_with("    ") || line.starts_with('\t'))
        && !line.trim_start().starts_with(['-', '*', '>'])
}

impl Passages<'_> {
    /// Some people set off a command with `>`, after words such as "try this:". After any other
    /// words it may quote a comment that has since been hidden or deleted.
    fn awaits_code(&self) -> bool {
        let introduces = |text: &str| {
            let text = text.to_lowercase();
            text.ends_with(':')
                && Cue::Advice.is_in(&text.replace(':', " :"))
                && !Cue::Attribution.is_in(&text)
        };
        matches!(self.own.last(), Some(Passage::Sentence(text)) if introduces(text))
            && self.quoted.is_empty()
    }

    fn add_code(&mut self, line: &str) {
        match self.own.last_mut() {
            _ if line.is_empty() => {}
            Some(Passage::Code(lines)) if lines.len() < MAX_PASSAGES => lines.push(line.into()),
            Some(Passage::Code(_)) => {}
            _ => self.own.push(Passage::Code(vec![line.into()])),
        }
    }

    fn add_prose(&mut self, text: &str) {
        let text = MARKUP.replace_all(text.trim(), "");
        let text = LINK.replace_all(&text, "$1 ($2)").replace("```", "`");
        let (mut start, mut in_code) = (0, false);
        for (at, c) in text.char_indices() {
            in_code ^= c == '`';
            let end = at + c.len_utf8();
            if !in_code && ends_sentence(&text[start..at], c, &text[end..]) {
                self.add_sentence(&text[start..end]);
                start = end;
            }
        }
        self.add_sentence(&text[start..]);
    }

    fn add_sentence(&mut self, text: &str) {
        if text.contains(char::is_alphanumeric) && self.own.len() < MAX_PASSAGES {
            self.own.push(Passage::Sentence(text.trim().into()));
        }
    }
}

fn ends_sentence(before: &str, mark: char, after: &str) -> bool {
    match mark {
        '。' | '！' | '？' => true,
        '!' | '?' => after.starts_with(' '),
        '.' if after.starts_with(' ') => {
            let word = before.rsplit([' ', '(']).next().unwrap_or(before);
            let numbers_a_step = before.trim().parse::<u8>().is_ok();
            !numbers_a_step && !["", ".", "e.g", "i.e", "eg", "ie", "vs", "cf"].contains(&word)
        }
        _ => false,
    }
}

impl Passage {
    /// On one line. Code stands between backticks, with semicolons where its lines ended.
    pub fn text(&self) -> String {
        let lines = match self {
            Self::Sentence(text) => return text.clone(),
            Self::Code(lines) => lines,
        };
        let mut text = String::new();
        for line in lines {
            if text.ends_with('\\') {
                text.pop();
            } else if !text.is_empty() {
                text += if text.ends_with([';', '&', '|', '{', ',', ':']) {
                    " "
                } else {
                    "; "
                };
            }
            text += line;
        }
        format!("`{text}`")
    }
}
