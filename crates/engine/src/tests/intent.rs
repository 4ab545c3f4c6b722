//! Only a person's own words make a report a request.

use super::{MISSING_ZLIB, diagnose};
use crate::diagnosis::Intent;
use crate::{Input, InputKind, Report};

fn saved(text: &str, kind: Option<InputKind>) -> Intent {
    diagnose(Report::saved(Input::text("file", text), kind)).intent
}

#[test]
fn a_log_that_starts_with_a_commit_subject_asks_for_nothing() {
    for subject in [
        "feat: add zlib compression",
        "chore(deps): bump zlib",
        "refactor!: drop gzip",
        "fixed: the crash",
    ] {
        for output in [
            "",
            "Cloning into 'pack'...\n",
            "-- The C compiler identification is GNU 12.2.0\n",
        ] {
            let log = format!("{subject}\n\n{output}cc -c pack.c\n{MISSING_ZLIB}");
            assert_eq!(saved(&log, None), Intent::Help, "{log}");
        }
    }
}

#[test]
fn the_same_subject_over_prose_or_markdown_is_a_request() {
    for opening in [
        "Packs are too large without it.\n",
        "### Motivation\n",
        "```\n",
    ] {
        let issue = format!("feat: add zlib compression\n\n{opening}{MISSING_ZLIB}");
        assert_eq!(saved(&issue, None), Intent::Request, "{issue}");
    }
}

#[test]
fn a_stated_kind_is_not_guessed_at() {
    let bare = format!("feat: add zlib compression\n{MISSING_ZLIB}");
    assert_eq!(saved(&bare, Some(InputKind::Issue)), Intent::Request);
    let typed = diagnose(Report::issue("feat: add zlib compression", MISSING_ZLIB));
    assert_eq!(typed.intent, Intent::Request);
    let worded = format!("Add zlib compression\n\nIt would be nice to have.\n{MISSING_ZLIB}");
    assert_eq!(saved(&worded, Some(InputKind::Log)), Intent::Help);
}

#[test]
fn what_a_log_says_is_not_what_the_author_wants() {
    for words in ["We could not finish", "Update: never mind"] {
        let log = format!("{MISSING_ZLIB}cc: done\nmake: done\n{words}\n");
        assert_eq!(saved(&log, None), Intent::Help, "{words}");
        let issue = || Report::issue("zlib", "Output below.");
        assert_eq!(
            diagnose(issue().with_log(Input::text("log", &log))).intent,
            Intent::Help
        );
        assert_ne!(diagnose(issue().with_comment(&log)).intent, Intent::Help);
    }
}

#[test]
fn an_issue_has_its_title_whatever_its_body() {
    for body in ["", "\r\n", "text"] {
        let diagnosis = diagnose(Report::issue("Feature request: zlib", body));
        assert_eq!(diagnosis.excerpt.title, "Feature request: zlib");
        assert_eq!(diagnosis.intent, Intent::Request);
    }
    assert_eq!(
        diagnose(Report::issue("", "first\n\nsecond")).excerpt.title,
        ""
    );
}
