//! Finds the steps of a fix that the reporter says they have taken.

use std::sync::LazyLock;

use crate::facts::Scope;
use crate::pattern::Pattern;

/// A shorter command, such as `make`, is how the failure came about.
const MIN_ACTION_BYTES: usize = 9;

/// Whether every command and setting of the step stands in a sentence that tells of an attempt.
pub fn was_tried(step: &str, scope: &Scope<'_>) -> bool {
    static ATTEMPT: LazyLock<Pattern> = LazyLock::new(|| {
        Pattern::new(
            r#"\b(tried|already|even (with|after|if|when)|still|no (luck|avail|effect)|n("|o)t (help|fix|change))"#,
        )
    });
    // There, the report's mention is what makes the step apply.
    static UNDOES: LazyLock<Pattern> = LazyLock::new(|| {
        Pattern::new(r"\b(remove|drop|unset|without|instead|replace|not|after|before)\b")
    });
    let code = step
        .split('`')
        .skip(1)
        .step_by(2)
        .map(|code| code.trim_start_matches("sudo "));
    let actions: Vec<_> = code
        .filter(|code| {
            code.len() >= MIN_ACTION_BYTES && (code.contains([' ', '=']) || code.starts_with("--"))
        })
        .collect();
    let is_told = |action: &&str| {
        let mut lines = scope.prose().lines();
        lines.any(|line| line.text.contains(action) && !ATTEMPT.captures_in(line.text).is_empty())
    };
    !actions.is_empty() && actions.iter().all(is_told) && UNDOES.captures_in(step).is_empty()
}
