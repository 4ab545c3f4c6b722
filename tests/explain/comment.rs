//! The Markdown comment: short, and inert whatever the report holds.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::first_cause;
use triage_testkit::command::{explain, run_with_input, stdout, triage};

fn comment(report: &str) -> String {
    stdout(&run_with_input(
        triage().args(["explain", "--format", "markdown"]),
        report.as_bytes(),
    ))
}

/// What GitHub would look for mentions, links and tags in.
fn outside_code(markdown: &str) -> String {
    let mut in_block = false;
    let mut live = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) if !in_block => {
                live += &text
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                live += &dest_url
            }
            _ => {}
        }
    }
    live
}

#[test]
fn it_shows_the_same_first_cause_as_json_and_folds_the_others() {
    let report = "main.cpp:(.text+0x52): undefined reference to `store::open(int, bool)'\n";
    let comment = comment(report);
    let (shown, folded) = comment.split_once("<details>").unwrap();
    assert!(
        shown.contains("Likely cause")
            && shown.contains(first_cause(&explain(report))["summary"].as_str().unwrap())
    );
    assert!(folded.contains("Other possible causes") && folded.contains("automatic"));
}

#[test]
fn quoted_text_cannot_mention_link_or_break_out() {
    for stray in [
        "@someone #12",
        "``` @someone",
        "</details><img src=x> @someone",
        "[x](https://elsewhere.example)",
    ] {
        for report in [
            format!("a.o: undefined reference to `{stray}'\n"),
            format!("{stray} a.c:1:10: fatal error: zlib.h: No such file or directory {stray}\n"),
        ] {
            let comment = comment(&report);
            let live = outside_code(&comment);
            assert!(
                ["@", "#12", "<img", "elsewhere"]
                    .iter()
                    .all(|mark| !live.contains(mark)),
                "{comment}"
            );
            assert!(live.contains("automatic"), "{comment}");
        }
    }
}

#[test]
fn secrets_on_the_quoted_line_are_redacted() {
    let token = format!("ghp_{}", "x7".repeat(18));
    let comment = comment(&format!(
        "fatal: Authentication failed for 'https://ci:{token}@git.example/a/b.git/'\n"
    ));
    assert!(
        comment.contains("[redacted]") && !comment.contains(&token),
        "{comment}"
    );
}
