//! No input panics the reader or breaks the promises of a page.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::forms::{LOSSLESS, PREFIXES};
use super::read;
use crate::read::decode_text;

const PIECES: &[&str] = &[
    "\n",
    "\r",
    "\r\n",
    " ",
    "\t",
    "\0",
    "\x08",
    "\x1b",
    "\x1b[",
    "\x1b]",
    "[0m",
    "[1;",
    "m",
    "[K",
    "&lt;",
    "&#27;",
    "&#10;",
    "&#x202e;",
    "&amp;",
    "<br>",
    "<details>",
    "```",
    "\\n",
    "\\u001b",
    "\\",
    "{\"log\":\"",
    "\"}",
    "«",
    "»",
    "é",
    "\u{A0}",
    "\u{85}",
    "\u{2028}",
    "\u{202E}",
    "_ZN3",
    "foo",
    "E",
    "99999999999999999999",
    "[ERROR] ",
    "##[error]",
    "error",
    "a line that is as long as others ",
];

fn assert_promises_hold(input: &[u8]) {
    decode_text(input);
    read(input).unwrap_or_default().assert_is_clean();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_bytes(input in prop::collection::vec(any::<u8>(), 0..300)) {
        assert_promises_hold(&input);
    }

    #[test]
    fn jumbled_syntax(
        pieces in prop::collection::vec(prop_oneof![4 => select(PIECES), 1 => select(PREFIXES)], 0..40),
    ) {
        assert_promises_hold(pieces.concat().as_bytes());
    }

    #[test]
    fn damaged_forms(form in select(LOSSLESS), at: Index, byte: u8, end: Index) {
        let mut input = form.1("a.c:1:2: error: ‘x’ undeclared\nmake: *** [all] Error 1\n");
        *at.get_mut(&mut input) = byte;
        assert_promises_hold(&input);
        assert_promises_hold(&input[..end.index(input.len())]);
    }
}
