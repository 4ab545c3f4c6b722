//! The Markdown comment: short, and inert whatever the report holds.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::first_cause;
use triage_testkit::command::{explain, run_with_input, stdout, triage};

pub fn comment(report: &str) -> String {
    stdout(&run_with_input(
        triage().args(["explain", "--format", "markdown"]),
        report.as_bytes(),
    ))
}

/// What GitHub would look for mentions, links and tags in.
pub fn outside_code(markdown: &str) -> String {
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
        shown.contains("Possible cause")
            && shown.contains("**Or:**")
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

#[test]
fn no_piece_of_a_secret_is_left_by_a_capture_a_wrap_or_a_clip() {
    let secret = "Zq8xK2mPv7Lr4Tn9Wb3Yc6Hd";
    let (start, end) = secret.split_at(10);
    let (filler, long_name) = ("word ".repeat(40), "a".repeat(140));
    for report in [
        format!(
            "ERROR: HTTP error 401 while getting https://ci:pa/{secret}@pypi.example/simple/x\nERROR: No matching distribution found for x\n"
        ),
        format!(
            "fatal: unable to access 'https://x-access-token:ghp_{start}\n{end}@git.example/a/b.git/': Could not resolve host: git.example\n"
        ),
        format!("deploy.sh: DB_PASS={secret}: command not found\n"),
        format!("ld.lld: error: undefined symbol: {long_name}://ci:{secret}{secret}@git.example\n"),
        format!(
            "{} password: \"{filler} {secret} x\" a.c:1:10: fatal error: zlib.h: No such file or directory {}\n",
            filler.repeat(5),
            filler.repeat(5)
        ),
    ] {
        let comment = comment(&report);
        assert!(comment.contains("[redacted]"), "{comment}");
        assert!(
            !comment.contains(&start[..6]) && !comment.contains(end),
            "{comment}"
        );
    }
}

#[test]
fn redaction_leaves_a_value_one_quoted_word() {
    let comment = comment("ld.lld: error: undefined symbol: token=';id;#\n");
    assert!(
        comment.contains(r"`nm -C LIBRARY | grep 'token='\''[redacted]'`"),
        "{comment}"
    );
}
