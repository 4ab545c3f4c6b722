//! Tells words, paths and identifiers from generated strings.

/// A value is judged by this much of its start, so that a text full of candidates takes linear time.
const MAX_JUDGED: usize = 200;

pub fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_JUDGED)]
}

/// Whether a person could have made it up from words and numbers, as `RuntimeError`, `src/main.c:12` or `hunter2`.
pub fn is_wordlike(text: &str) -> bool {
    runs(text).all(|run| oddities(run) == 0)
}

/// Whether it holds a long run of letters and digits that is surely generated.
pub fn is_random(text: &str) -> bool {
    runs(text).filter(|run| run.len() >= 16).any(|run| {
        let count = |class: fn(&u8) -> bool| run.iter().filter(|byte| class(byte)).count();
        let is_mixed =
            count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 4 >= run.len();
        oddities(run) >= if is_mixed { 1 } else { 3 }
    })
}

fn runs(text: &str) -> impl Iterator<Item = &[u8]> {
    text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric())
}

/// Counts what words seldom have: a letter after a digit, a capital that starts no word, six consonants in a row.
fn oddities(run: &[u8]) -> usize {
    let is_lower = |at: usize| run.get(at).is_some_and(u8::is_ascii_lowercase);
    let is_odd = |&at: &usize| {
        let (before, this) = (run[at - 1], run[at]);
        let starts_word = is_lower(at + 1) && is_lower(at + 2);
        before.is_ascii_digit() && this.is_ascii_alphabetic()
            || before.is_ascii_lowercase() && this.is_ascii_uppercase() && !starts_word
    };
    let consonants = run.split(|byte| b"aeiouy0123456789".contains(&byte.to_ascii_lowercase()));
    let clusters: usize = consonants.map(|cluster| cluster.len() / 6).sum();
    (1..run.len()).filter(is_odd).count() + clusters
}
