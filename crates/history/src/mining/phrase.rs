//! Finds a pattern that starts outside the middle of a word.
//!
//! One `explain` mines a few threads with automata that are still cold. An anchored search from each start builds
//! far fewer states than an unanchored one, and needs no reverse automaton to learn where a match began.

use std::ops::Range;

use regex_automata::Anchored;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::pool::Pool;
use regex_automata::util::{start, syntax};

pub struct Matcher {
    dfa: DFA,
    caches: Pool<Cache, Box<dyn Fn() -> Cache + Send + Sync>>,
}

impl Matcher {
    pub fn new(pattern: &str, unicode: bool) -> Self {
        let dfa = DFA::builder()
            .syntax(syntax::Config::new().unicode(unicode).utf8(false))
            .thompson(thompson::Config::new().utf8(false))
            .build(pattern)
            .expect("a valid cue");
        let model = dfa.clone();
        Self {
            dfa,
            caches: Pool::new(Box::new(move || model.create_cache())),
        }
    }

    pub fn find(&self, words: &str) -> Option<Range<usize>> {
        let (mut cache, bytes) = (self.caches.get(), words.as_bytes());
        let is_word = |at: usize| bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_';
        (0..bytes.len())
            .filter(|&at| at == 0 || !(is_word(at) && is_word(at - 1)))
            .filter(|&at| words.is_char_boundary(at))
            .find_map(|start| Some(start..self.end(&mut cache, bytes, start)?))
    }

    /// Steps by hand, since most starts end at their first byte and setting up a search costs more than that.
    fn end(&self, cache: &mut Cache, bytes: &[u8], start: usize) -> Option<usize> {
        let config = start::Config::new()
            .anchored(Anchored::Yes)
            .look_behind(bytes[..start].last().copied());
        let (mut state, mut end) = (self.dfa.start_state(cache, &config).ok()?, None);
        for (at, &byte) in (start..).zip(&bytes[start..]) {
            state = self.dfa.next_state(cache, state, byte).ok()?;
            // The automaton reports a match one byte late.
            if state.is_match() {
                end = Some(at);
            } else if state.is_dead() {
                return end;
            }
        }
        let last = self.dfa.next_eoi_state(cache, state).ok()?;
        last.is_match().then_some(bytes.len()).or(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_phrase_that_starts_outside_a_word() {
        let matcher = Matcher::new(r"(?:^ok|works( now)?|, but)\b", false);
        assert_eq!(matcher.find("it works now"), Some(3..12));
        assert_eq!(matcher.find("it works nowhere, but"), Some(3..8));
        assert_eq!(matcher.find("frameworks ok, but no"), Some(13..18));
        assert_eq!(matcher.find("ok"), Some(0..2));
        assert_eq!(matcher.find("networks"), None);
        assert_eq!(Matcher::new("好了", true).find("就好了"), Some(3..9));
    }
}
