//! Finds the patterns whose rare words a text holds, in any order: an error that was retyped, or reworded by another tool.

use std::borrow::Cow;
use std::collections::HashMap;

use triage_literals::pattern::words;

pub struct WordIndex {
    /// Each pattern's signature, its place there, and the rarity of all its words together.
    patterns: Vec<(usize, usize, f32)>,
    /// The patterns that hold each word.
    holders: HashMap<String, Vec<usize>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Resemblance {
    /// The signature's index in the catalogue.
    pub entry: usize,
    pub pattern: usize,
    pub shared_words: usize,
    /// The rarity of the shared words together, and its share of that of all the pattern's words.
    pub weight: f32,
    pub coverage: f32,
}

impl WordIndex {
    /// Takes the words of each pattern of each signature.
    pub(super) fn new(signatures: impl Iterator<Item = Vec<Cow<'static, str>>>) -> Self {
        let (mut patterns, mut holders) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (entry, signature) in signatures.enumerate() {
            for (pattern, words) in signature.iter().enumerate() {
                for word in words.split_whitespace() {
                    holders
                        .entry(word.to_owned())
                        .or_default()
                        .push(patterns.len());
                }
                patterns.push((entry, pattern, 0.0));
            }
        }
        let count = patterns.len();
        for holders in holders.values() {
            holders
                .iter()
                .for_each(|&holder| patterns[holder].2 += rarity(holders.len(), count));
        }
        Self { patterns, holders }
    }

    /// The patterns that share a word with the text, closest first.
    pub fn search(&self, text: &str) -> Vec<Resemblance> {
        let mut shared: HashMap<usize, (usize, f32)> = HashMap::new();
        for holders in words(text).iter().filter_map(|word| self.holders.get(word)) {
            for &holder in holders {
                let (count, weight) = shared.entry(holder).or_default();
                (*count, *weight) = (
                    *count + 1,
                    *weight + rarity(holders.len(), self.patterns.len()),
                );
            }
        }
        let resemblance = |(holder, (shared_words, weight)): (usize, (usize, f32))| {
            let (entry, pattern, whole) = self.patterns[holder];
            Resemblance {
                entry,
                pattern,
                shared_words,
                weight,
                coverage: weight / whole,
            }
        };
        let mut found: Vec<_> = shared.into_iter().map(resemblance).collect();
        found.sort_by(|a, b| {
            let closeness = (b.weight * b.coverage).total_cmp(&(a.weight * a.coverage));
            closeness.then((a.entry, a.pattern).cmp(&(b.entry, b.pattern)))
        });
        found
    }
}

/// In eighths, so that sums are exact in any order.
fn rarity(holders: usize, patterns: usize) -> f32 {
    (8.0 * (1.0 + patterns as f32 / holders as f32).ln()).round() / 8.0
}
