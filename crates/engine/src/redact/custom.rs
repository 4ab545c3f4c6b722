//! A project's own `redact` patterns, bounded in memory and in work.

use std::cell::Cell;

use regex_automata::Input;
use regex_automata::meta::{Config, Regex};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

use super::Spans;

/// For all of a project's patterns together.
const MAX_COMPILED_BYTES: usize = 8 << 20;
const MAX_DFA_CACHE_BYTES: usize = 128 << 10;
const MAX_PREFIXES: usize = 32;
/// For one document. A step is one position of a pattern at one byte of text, which is a search's worst case.
pub const MAX_STEPS: usize = 30_000_000;

#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    positions: usize,
    /// Every match starts with one of these. None if they are too many.
    prefixes: Option<Vec<Vec<u8>>>,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct PatternError {
    pub pattern: String,
    pub message: String,
}

pub fn compile(sources: &[String]) -> Result<Vec<Pattern>, Vec<PatternError>> {
    let (mut patterns, mut errors, mut bytes) = (Vec::new(), Vec::new(), 0);
    for source in sources {
        let error = |message| PatternError {
            pattern: source.clone(),
            message,
        };
        let hir = match ParserBuilder::new().multi_line(true).build().parse(source) {
            Ok(hir) => hir,
            Err(fault) => {
                let fault = fault.to_string();
                let reason = fault.lines().last().unwrap_or_default();
                let reason = reason.trim_start_matches("error: ");
                errors.push(error(format!(
                    "this is not a usable regular expression: {reason}"
                )));
                continue;
            }
        };
        let config = Config::new()
            .onepass(false)
            .dfa(false)
            .hybrid_cache_capacity(MAX_DFA_CACHE_BYTES)
            .nfa_size_limit(Some(MAX_COMPILED_BYTES - bytes));
        let regex = Regex::builder().configure(config).build_from_hir(&hir);
        let fits = |regex: &Regex| bytes + regex.memory_usage() <= MAX_COMPILED_BYTES;
        let Some(regex) = regex.ok().filter(fits) else {
            errors.push(error(format!(
                "the `redact` patterns compile to more than the limit of {} MB in all: `[A-Za-z0-9_]` is far smaller than `\\w`",
                MAX_COMPILED_BYTES >> 20
            )));
            break;
        };
        bytes += regex.memory_usage();
        // Each thread of a search carries a copy of the groups.
        let positions = positions(&hir).saturating_mul(1 + regex.captures_len() / 8);
        let prefixes = Extractor::new().limit_total(MAX_PREFIXES).extract(&hir);
        let prefixes = prefixes.literals().map(|all| {
            all.iter()
                .map(|prefix| prefix.as_bytes().to_vec())
                .collect()
        });
        patterns.push(Pattern {
            regex,
            positions,
            prefixes,
        });
    }
    if errors.is_empty() {
        Ok(patterns)
    } else {
        Err(errors)
    }
}

impl Pattern {
    /// Once the steps are spent, what has not been searched counts as secret.
    pub fn find(&self, text: &str, steps_left: &Cell<usize>, spans: &mut Spans) {
        let is_present = |prefix: &Vec<u8>| memchr::memmem::find(text.as_bytes(), prefix).is_some();
        if self
            .prefixes
            .as_ref()
            .is_some_and(|prefixes| !prefixes.iter().any(is_present))
        {
            return;
        }
        let (mut groups, mut at) = (self.regex.create_captures(), 0);
        while at < text.len() {
            let steps = self.positions.saturating_mul(text.len() - at);
            let Some(left) = steps_left.get().checked_sub(steps) else {
                return spans.push(at..text.len());
            };
            steps_left.set(left);
            self.regex
                .captures(Input::new(text).range(at..), &mut groups);
            let Some(whole) = groups.get_match() else {
                return;
            };
            let secret = groups.get_group_by_name("secret");
            spans.push(secret.unwrap_or(whole.span()).range());
            at = text.ceil_char_boundary(whole.end() + usize::from(whole.is_empty()));
        }
    }
}

/// How many states a search can be in at once: the pattern's length with its repetitions written out.
fn positions(hir: &Hir) -> usize {
    let inner = match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repeat) => {
            let times = repeat.max.unwrap_or(repeat.min).max(1);
            positions(&repeat.sub).saturating_mul(times as usize)
        }
        kind => (kind.subs().iter().map(positions)).fold(0, usize::saturating_add),
    };
    inner.saturating_add(1)
}
