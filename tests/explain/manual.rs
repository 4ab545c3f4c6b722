//! Shell completions and the manual page.

use triage_testkit::command::{stdout, triage};

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = stdout(&triage().args(["completions", shell]).output().unwrap());
        assert!(
            script.contains("explain") && script.contains("data-dir"),
            "{shell}"
        );
    }
}

#[test]
fn the_manual_page_covers_nested_commands() {
    let page = stdout(&triage().arg("man").output().unwrap());
    for part in [
        ".TH triage 1",
        ".SH NAME",
        "TRIAGE EXPLAIN",
        "TRIAGE INDEX SYNC",
    ] {
        assert!(page.contains(part), "{part}");
    }
}
