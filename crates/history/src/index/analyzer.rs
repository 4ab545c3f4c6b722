//! Turns text into search terms.
//!
//! tantivy's own analyzers drop long tokens, which most mangled names are, and know nothing of
//! paths or of languages without spaces. A term here is the hash of a word of any length, so one
//! pass serves both the inverted index and the reranker, and the index holds nobody's text.

use std::collections::HashMap;

use tantivy::tokenizer::{RawTokenizer, Stemmer, TextAnalyzer, TokenStream};

use triage_engine::symbol;

use crate::word_list::is_listed;

pub type Term = u32;

const MAX_REMEMBERED_WORDS: usize = 200_000;

const STOP_WORDS: &str = "a about after all also am an and any are as at be been but by can could d did do does \
    for from had has have hello here hi how i if in into is it its just like ll m me my of on or our please re s \
    should so some such t than thank thanks that the their them then there these they this to us ve was we were \
    what when which while will with would you your";

const ERROR_WORDS: &str = "abort aborted assert assertion cannot denied failed fatal illegal invalid missing panic \
    panicked refused segfault segmentation unable undefined unresolved";
const CJK_ERROR_WORDS: &[&str] = &[
    "错误",
    "失败",
    "报错",
    "异常",
    "无法",
    "エラー",
    "失敗",
    "오류",
];

/// The terms of one line.
#[derive(Debug, Default)]
pub struct Line {
    /// Whole words in order, with a mangled name replaced by its readable form.
    pub sequence: Vec<Term>,
    /// Parts of identifiers, mangled names and numbers.
    pub extras: Vec<Term>,
    /// Whether it reads like an error message.
    pub is_error: bool,
    /// Where in `sequence` a label such as `error:` first stands.
    label: Option<usize>,
}

pub struct Analyzer {
    stemmer: TextAnalyzer,
    words: HashMap<Box<str>, Line>,
}

impl Default for Analyzer {
    fn default() -> Self {
        let stemmer = TextAnalyzer::builder(RawTokenizer::default())
            .filter(Stemmer::default())
            .build();
        Self {
            stemmer,
            words: HashMap::new(),
        }
    }
}

impl Analyzer {
    /// Replaces the contents of `line` with the terms of `text`.
    pub fn analyze(&mut self, text: &str, line: &mut Line) {
        line.sequence.clear();
        line.extras.clear();
        line.label = None;
        line.is_error = text.contains("not found") || text.contains("No such file");
        self.extend(text, line);
    }

    /// The words of a text, sorted.
    pub fn terms(&mut self, text: &str) -> Vec<Term> {
        let mut line = Line::default();
        self.analyze(text, &mut line);
        let mut terms: Vec<_> = line.words().collect();
        terms.sort_unstable();
        terms
    }

    fn extend(&mut self, text: &str, line: &mut Line) {
        for chunk in text.split_ascii_whitespace() {
            let mut rest = without_location(chunk);
            while let Some(start) = rest.find(is_word_char) {
                let (before, from_word) = rest.split_at(start);
                let cjk = from_word.starts_with(is_cjk);
                let end = from_word.find(|c| !is_word_char(c) || is_cjk(c) != cjk);
                let (word, after) = from_word.split_at(end.unwrap_or(from_word.len()));
                if cjk {
                    push_cjk(word, line);
                } else if word.starts_with(|c: char| c.is_ascii_digit()) {
                    line.extras.extend(
                        is_code(before, word, after).then(|| hash(&word.to_ascii_lowercase())),
                    );
                } else {
                    // People write "an error" in prose all the time; tools write "error:".
                    let labelled = after.starts_with([':', '[']) || word == "ERROR";
                    if labelled && names_an_error(word) {
                        line.is_error = true;
                        line.label.get_or_insert(line.sequence.len());
                    }
                    self.push_word(word, line);
                }
                rest = after;
            }
        }
    }

    fn push_word(&mut self, word: &str, line: &mut Line) {
        if let Some(known) = self.words.get(word) {
            return line.append(known);
        }
        let terms = self.read_word(word);
        line.append(&terms);
        if self.words.len() >= MAX_REMEMBERED_WORDS {
            self.words.clear();
        }
        self.words.insert(word.into(), terms);
    }

    fn read_word(&mut self, word: &str) -> Line {
        let mut terms = Line::default();
        let lower = word.trim_matches('_').to_lowercase();
        let readable = word
            .starts_with('_')
            .then(|| symbol::demangle(word))
            .flatten();
        if let Some(readable) = readable.filter(|readable| !readable.contains(word)) {
            self.extend(&readable, &mut terms);
            terms.extras.push(hash(&lower));
            terms.is_error = false;
        } else if !(lower.is_empty() || is_listed(STOP_WORDS, &lower) || is_digest(&lower)) {
            terms.is_error = is_listed(ERROR_WORDS, &lower);
            terms.sequence.push(self.stem(&lower));
            let parts = identifier_parts(word);
            if parts != [lower] {
                terms.extras.extend(
                    parts
                        .iter()
                        .filter(|part| part.len() > 1)
                        .map(|part| self.stem(part)),
                );
            }
        }
        terms
    }

    fn stem(&mut self, word: &str) -> Term {
        let mut stream = self.stemmer.token_stream(word);
        hash(stream.next().map_or(word, |token| &token.text))
    }
}

impl Line {
    fn append(&mut self, other: &Self) {
        self.sequence.extend(&other.sequence);
        self.extras.extend(&other.extras);
        self.is_error |= other.is_error;
    }

    pub fn words(&self) -> impl Iterator<Item = Term> {
        self.sequence.iter().chain(&self.extras).copied()
    }

    pub fn pairs(&self) -> impl Iterator<Item = Term> {
        pairs(&self.sequence)
    }

    /// The words and pairs of an error, less the reporter's file or program before its label.
    pub fn message(&self) -> impl Iterator<Item = Term> {
        let start = self.label.filter(|label| self.sequence.len() - label > 3);
        let words = &self.sequence[start.unwrap_or(0)..];
        words.iter().copied().chain(pairs(words))
    }
}

fn pairs(words: &[Term]) -> impl Iterator<Item = Term> {
    words.windows(2).map(|pair| combine(pair[0], pair[1]))
}

/// FNV-1a. Terms are stored, so the hash must not change between builds as the standard one may.
pub fn hash(text: &str) -> Term {
    let step = |state: u64, byte: u8| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    mix(text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

pub fn combine(first: Term, second: Term) -> Term {
    mix(u64::from(first) << 32 | u64::from(second))
}

fn mix(value: u64) -> Term {
    ((value ^ (value >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as Term
}

/// Drops a URL, and the folders of a path, which differ from one machine to the next.
fn without_location(chunk: &str) -> &str {
    let is_slash = |byte: &u8| matches!(byte, b'/' | b'\\');
    let Some(last) = chunk.as_bytes().iter().rposition(is_slash) else {
        return chunk;
    };
    if let Some((before, _)) = chunk.split_once("://") {
        return before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    }
    let is_path = chunk.as_bytes()[..last].iter().any(is_slash) && !chunk.contains(is_cjk);
    if is_path { &chunk[last + 1..] } else { chunk }
}

/// Tells an exit status, an error code or `64bit` from line numbers, times, versions and addresses.
fn is_code(before: &str, word: &str, after: &str) -> bool {
    if let Some(hex) = word.strip_prefix("0x") {
        return hex.len() == 8 && hex.starts_with(['c', 'C', '8']);
    }
    let continues = after.starts_with([':', '-', '.', ',', '%']) && after.len() > 1;
    word.len() <= 5 && !continues && !before.ends_with([':', '-', '.', ',', '(', '[', '#', '/'])
}

fn is_digest(word: &str) -> bool {
    word.len() >= 7
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.contains(|c: char| c.is_ascii_digit())
}

fn names_an_error(word: &str) -> bool {
    ["error", "Error", "ERROR", "exception", "Exception"]
        .iter()
        .any(|ending| word.ends_with(ending))
}

/// `parseHTTPDate_v2` gives `parse`, `http`, `date` and `v`.
fn identifier_parts(word: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for run in word
        .split(|c: char| !c.is_alphabetic())
        .filter(|run| !run.is_empty())
    {
        let bytes = run.as_bytes();
        let starts_part = |at: usize| {
            let before_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            bytes[at].is_ascii_uppercase() && (before_lower || !bytes[at - 1].is_ascii_uppercase())
        };
        let mut start = 0;
        for end in (1..run.len())
            .filter(|&at| starts_part(at))
            .chain([run.len()])
        {
            parts.push(run[start..end].to_lowercase());
            start = end;
        }
    }
    parts
}

/// With no spaces to go by, every two neighbouring characters count as a word.
fn push_cjk(run: &str, line: &mut Line) {
    let starts = run.char_indices().map(|(at, _)| at);
    let ends = starts.clone().skip(2).chain([run.len()]);
    line.sequence
        .extend(starts.zip(ends).map(|(start, end)| hash(&run[start..end])));
    line.is_error |= CJK_ERROR_WORDS.iter().any(|word| run.contains(word));
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_cjk(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn analyzed(text: &str) -> Line {
        let mut line = Line::default();
        Analyzer::default().analyze(text, &mut line);
        line
    }

    fn finds(query: &str, text: &str) -> bool {
        let words: Vec<Term> = analyzed(text).words().collect();
        let query = analyzed(query);
        query.words().count() > 0 && query.words().all(|word| words.contains(&word))
    }

    #[test]
    fn a_mangled_name_is_kept_whole_and_read() {
        let mangled = "_ZN2at4_ops25reflection_pad1d_backward4callERKNS_6TensorES4_";
        assert!(
            analyzed(mangled)
                .extras
                .contains(&hash(&mangled.trim_matches('_').to_lowercase()))
        );
        assert!(finds("at::_ops::reflection_pad1d_backward", mangled));
    }

    #[test]
    fn identifiers_are_split_and_words_stemmed() {
        assert!(finds("parsing http dates", "parseHTTPDate_v2"));
        assert!(!finds("parseHTTPDate_v2", "parsing http dates"));
    }

    #[test]
    fn chinese_is_found_within_a_sentence() {
        assert!(finds("编译失败", "使用clang编译失败了，请帮忙"));
        assert!(finds("clang", "使用clang编译失败了"));
        assert!(!finds("安装成功", "使用clang编译失败了"));
    }

    #[test]
    fn what_differs_between_machines_is_ignored() {
        let words = |text| analyzed(text).words().collect::<Vec<_>>();
        assert_eq!(
            words(
                "2024-01-05 10:11:12 /home/user/src/db.cpp:31:7: abort at 0x7ffe679b1000 in 9fceb02d"
            ),
            words(
                r"2019-11-30 23:59:01 C:\work\app\db.cpp:1204:19: abort at 0x55d0c0de in a1b2c3d4e5"
            ),
        );
        assert_ne!(words("exit code 127"), words("exit code 139"));
        assert_ne!(words("status 0xc0000005"), words("status 0xc000007b"));
    }

    #[test]
    fn messages_are_told_from_talk_about_errors() {
        assert!(analyzed("ImportError: no module").is_error);
        assert!(!analyzed("I see an error when it starts").is_error);
    }
}
