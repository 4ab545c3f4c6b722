//! Removes tokens, keys and passwords from text that is about to be published.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

const MASK: &str = "[redacted]";

/// The group `secret` is replaced, or else the whole match.
static BUILTIN: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        concat!(
            r"(?-u:\b)(?:gh[pousr]_[A-Za-z0-9_.-]{20,}|github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_-]{16,}|hf_[A-Za-z0-9]{30,}",
            r"|npm_[A-Za-z0-9]{30,}|pypi-[A-Za-z0-9_-]{40,}|sk-[A-Za-z0-9_-]{20,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
            r"|xox[a-z]-[A-Za-z0-9-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{30,}",
            r"|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)",
        ),
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:.*?-----END [A-Z ]*PRIVATE KEY-----|[^`]*)",
        r"://(?:[^/@: `]*:)?(?<secret>[^/ `]+)@",
        r"(?i-u:\b(?:bearer|authorization: (?:basic|token))) (?<secret>[A-Za-z0-9_.~+/=-]{8,})",
        r#"(?i-u:password|passwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|credentials?|signature|[?&]sig)(?:_[A-Za-z]+)?["']?(?: ?= ?|: ?)(?<secret>"[^"`]+"|'[^'`]+'|[^ &:"'`][^ &"'`]{3,})"#,
        r"(?i-u:--(?:password|token|api-key|secret)) (?<secret>[^ `-][^ `]*)",
    ]
    .map(|pattern| Regex::new(pattern).expect("the built-in patterns are valid"))
    .into()
});

#[derive(Clone, Debug, Default)]
pub struct Redactor {
    extra: Vec<Regex>,
}

impl Redactor {
    /// Also redacts whatever these regular expressions match.
    pub fn with_patterns(patterns: &[String]) -> Result<Self, regex::Error> {
        let compile = |pattern: &String| RegexBuilder::new(pattern).size_limit(1 << 20).build();
        Ok(Self {
            extra: patterns.iter().map(compile).collect::<Result<_, _>>()?,
        })
    }

    pub fn redact(&self, text: &str) -> String {
        BUILTIN
            .iter()
            .chain(&self.extra)
            .fold(text.to_owned(), |text, regex| mask(regex, &text))
    }
}

fn mask(regex: &Regex, text: &str) -> String {
    let replace = |groups: &regex::Captures<'_>| {
        let whole = groups.get_match();
        let secret = groups.name("secret").unwrap_or(whole);
        let mask = if secret.is_empty() { "" } else { MASK };
        format!(
            "{}{mask}{}",
            &text[whole.start()..secret.start()],
            &text[secret.end()..whole.end()]
        )
    };
    regex.replace_all(text, replace).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_their_surroundings_stay() {
        let token = format!("ghp_{}", "a1".repeat(18));
        for (text, redacted) in [
            (
                &*format!("cloning with {token} failed"),
                "cloning with [redacted] failed",
            ),
            (
                "https://ci:hunter2@git.example/x",
                "https://ci:[redacted]@git.example/x",
            ),
            (
                "AWS_SECRET_ACCESS_KEY=abcd/1234 make",
                "AWS_SECRET_ACCESS_KEY=[redacted] make",
            ),
            (
                "{\"password\": \"two words\"}",
                "{\"password\": [redacted]}",
            ),
            (
                "Authorization: Bearer abcdef123456",
                "Authorization: Bearer [redacted]",
            ),
            (
                "login --password hunter2 -v",
                "login --password [redacted] -v",
            ),
        ] {
            assert_eq!(Redactor::default().redact(text), redacted);
        }
    }

    #[test]
    fn ordinary_errors_are_untouched() {
        for text in [
            "error: expected ';' before '}' token",
            "undefined reference to `Token::next()'",
        ] {
            assert_eq!(Redactor::default().redact(text), text);
        }
    }

    #[test]
    fn a_repository_can_add_patterns() {
        let redactor = Redactor::with_patterns(&[r"acme-\d+".to_owned()]).unwrap();
        assert_eq!(
            redactor.redact("host acme-17 is down"),
            "host [redacted] is down"
        );
    }
}
