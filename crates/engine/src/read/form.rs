//! What an issue's template and its Markdown add to the reporter's text.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem;
use regex::{Captures, Regex};

/// Blanks hidden comments, unticked boxes and the examples in a field's label. Lines keep their numbers.
pub fn without_template(text: &str) -> Cow<'_, str> {
    static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
        let hidden = r"^ ?<!--(?s:.*?)-->";
        let unticked = r"^ *[-*] \[ \] .*";
        let example =
            r"(?<label>^[^:\n(]*) [(\[](?:[eE]\.g\.|for example)[^\n)\]]*[)\]](?<end>\**(?::|$))";
        let placeholder = r"(?<field>^[^:\n]*:\**) \[e\.g\.[^\n\]]*\]";
        Regex::new(&format!("(?m){hidden}|{unticked}|{example}|{placeholder}"))
            .expect("the pattern is valid")
    });
    let marks = ["<!--", "[ ] ", ".g.", "(for example"];
    if !marks.iter().any(|mark| text.contains(mark)) {
        return text.into();
    }
    TEMPLATE.replace_all(text, |found: &Captures<'_>| {
        let mut kept = "\n".repeat(found[0].matches('\n').count());
        found.expand("$label$end$field", &mut kept);
        kept
    })
}

/// The lines that open or close a block of code, counted from 0.
pub fn fence_lines(text: &str) -> impl Iterator<Item = u64> {
    let has_fence = memmem::find(text.as_bytes(), b"```").is_some();
    let lines = (0..).zip(text.split('\n')).take_while(move |_| has_fence);
    lines.filter_map(|(number, line)| {
        let runs = line.split(|c| c != '`').filter(|run| run.len() >= 3);
        (line.contains("```") && runs.count() % 2 == 1).then_some(number)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_leaves_only_what_the_reporter_wrote() {
        let text = "<!-- Say\nif it is Windows -->\n- [ ] macOS\n- [x] Linux\n\
            **OS (e.g., Ubuntu 16.04)**: Fedora 40\n- GPU: [e.g. RTX 3090]\nSome (e.g. mine) fail";
        let kept = "\n\n\n- [x] Linux\n**OS**: Fedora 40\n- GPU:\nSome (e.g. mine) fail";
        assert_eq!(without_template(text), kept);
    }

    #[test]
    fn a_fence_may_share_its_line() {
        let text = "a\n```sh\nb\nc```\nrun ```d``` now\n";
        assert_eq!(fence_lines(text).collect::<Vec<_>>(), [1, 3]);
    }
}
