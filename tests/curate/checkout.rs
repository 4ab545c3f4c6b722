//! A checkout's own files apply on the command line as they do in the App.

use triage_testkit::command::{json, stderr};

use crate::project::{Project, REPO, assert_says, fenced, signature};

const SPOOL: &str = "error: the spool acme-17 has overflowed";
const OWN: &str = ".github/triage/signatures/spool.toml";

/// A checkout with one signature, a report that it explains, and the same as a stored issue.
fn checkout(config: &str) -> Project {
    let project = Project::with_issues(&[("It stops", fenced(SPOOL))]);
    project.write(".git/HEAD", "");
    project.write(".github/triage.toml", config);
    project.write(OWN, &signature("spool", "has overflowed", ""));
    project.write("a.log", SPOOL);
    project
}

#[test]
fn its_signatures_apply_unasked_and_its_config_only_when_named() {
    let project = checkout("disable = ['spool']");
    let unasked = project.json("explain a.log");
    assert_eq!(unasked["findings"][0]["signature"], "spool");
    assert_eq!(unasked["findings"][0]["shown"], true);
    let named = project.json("explain a.log --project . --why-not spool");
    assert_eq!(named["would_comment"], false);
    assert_says(&named["verdict"], "would stay silent");
    assert_says(&named["why_not"]["reasons"], "config disables it");
    let elsewhere = project.json("explain a.log --repo other/name");
    assert_eq!(elsewhere["would_comment"], false);
}

#[test]
fn replay_backtest_and_report_preview_a_setting() {
    for (config, comments) in [
        ("mode = 'off'", 1),
        ("disable = ['spool']", 0),
        ("skip.authors = ['Reporter1']", 0),
    ] {
        let project = checkout(config);
        let options = format!("--repo {REPO} --project .");
        let replayed = project.json(&format!("replay {options}"));
        assert_eq!(replayed["would_comment"], comments == 1, "{config}");
        assert_says(
            project.ok(&format!("report {options}")),
            &format!("{comments} answered"),
        );
        let backtest = project.json(&format!("signatures backtest {OWN} {options}"));
        assert_eq!(backtest["comments_before"], 0, "{config}");
        assert_eq!(backtest["comments_after"], comments, "{config}");
    }
}

#[test]
fn its_redactions_and_footer_are_in_the_markdown_and_the_report() {
    let project = checkout("redact = ['acme-[0-9]+']\nfooter = 'Ask us.'");
    for command in [
        "explain a.log --format markdown",
        &format!("report --repo {REPO} -o -"),
    ] {
        let text = project.ok(&format!("{command} --project ."));
        assert_says(&text, "Ask us.");
        assert_says(&text, "[redacted]");
        assert!(!text.contains("acme-17"), "{text}");
    }
}

#[test]
fn a_fault_is_an_error_if_it_was_named_and_else_a_warning() {
    let project = checkout("");
    project.write(
        ".github/triage/signatures/bad.toml",
        &signature("bad", "unclosed (group", ""),
    );
    project.write(".github/triage/resolutions/bad.toml", "format = 1");
    let output = project.run("explain a.log --format json");
    assert_eq!(json(&output)["findings"][0]["signature"], "spool");
    for said in [
        stderr(&output),
        project.refusal("explain a.log --project ."),
    ] {
        assert_says(&said, "signatures/bad.toml:4");
        assert_says(&said, "resolutions/bad.toml");
    }
    assert_says(
        project.refusal("explain a.log --project absent"),
        "absent is not a directory",
    );
}

#[test]
fn a_knowledge_file_that_does_not_parse_is_named() {
    for file in ["facts/a.toml", "causes/a.toml", "tables/a.toml"] {
        for text in ["format = 1\nrows = [", "format = 1\nrow = 1"] {
            let project = Project::new();
            project.write("a.log", SPOOL);
            project.write(&format!("knowledge/{file}"), text);
            assert_says(
                project.refusal("explain a.log --knowledge knowledge"),
                &format!("{file}:2"),
            );
        }
    }
}

#[test]
fn the_kind_of_a_file_can_be_stated() {
    let project = checkout("");
    project.write("a.txt", &format!("Add a larger spool\n\n{SPOOL}"));
    for (option, comments) in [("", false), ("--as issue", false), ("--as log", true)] {
        assert_eq!(
            project.json(&format!("explain a.txt {option}"))["would_comment"],
            comments
        );
    }
}
