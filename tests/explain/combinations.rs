//! A project's own support matrix and known issues, each in one file.

use serde_json::Value;

use crate::first_cause;
use triage_testkit::command::{json, run_with_input, stdout, triage};

const MATRIX: &str = r#"format = 1
id = "plugin-for-other-release"
title = "The plug-in is for another release of Widget"
kind = "combination"
needs = [{ fact = "plugin" }, { not = { fact = "plugin.widget", is = "{widget}" } }]

[facts.widget]
about = "The release of Widget."
rules = [{ report = 'widget (?<version>\d+)\.', value = "{version}" }]

[facts.plugin]
about = "The release of the plug-in."
rules = [{ report = 'plug-in (?<version>[\d.]+)', table = "plugins", column = "versions", key = "{version}" }]

[tables]
plugins = [{ name = "1", versions = "1.*", widget = ["4", "3"] }, { name = "2", versions = "2.*", widget = "5" }]

[[causes]]
id = "clash"
summary = "Plug-in {plugin} does not load in Widget {widget}."
fix = ["Use Widget {plugin.widget}."]

[[examples]]
cause = "clash"
text = "It crashes at start\n\nWidget 5.1\nPlug-in 1.4"

[[counterexamples]]
text = "It crashes at start\n\nWidget 3.0\nPlug-in 1.4"
"#;

const KNOWN_ISSUE: &str = r#"format = 1
id = "spool-jam"
title = "The spool jams"
project = ["widget"]
patterns = ['spool is jammed']

[[causes]]
id = "race"
summary = "Two jobs took the spool at once."
fixed_in = "2.3"
"#;

fn diagnose(signature: &str, report: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("own.toml"), signature).unwrap();
    let mut command = triage();
    command.args(["explain", "--format", "json", "--signatures"]);
    json(&run_with_input(
        command.arg(folder.path()),
        report.as_bytes(),
    ))
}

#[test]
fn a_clash_is_named_with_the_pair_that_works() {
    let diagnosis = diagnose(MATRIX, "It crashes at start\n\nWidget 5.1\nPlug-in 1.4");
    assert_eq!(diagnosis["would_comment"], true);
    assert_eq!(
        first_cause(&diagnosis)["summary"],
        "Plug-in 1 does not load in Widget 5."
    );
    assert_eq!(first_cause(&diagnosis)["fix"][0], "Use Widget 4.");
    assert_eq!(
        diagnosis["findings"][0]["evidence"][0]["text"],
        "Plug-in 1.4"
    );
}

#[test]
fn it_is_silent_on_a_pair_that_works_on_an_unknown_release_and_with_no_failure() {
    for report in [
        "It crashes at start\n\nWidget 3.0\nPlug-in 1.4",
        "It crashes at start\n\nWidget 5.1\nPlug-in 9.0",
        "It crashes at start\n\nPlug-in 1.4",
        "Thanks for the new icons\n\nWidget 5.1\nPlug-in 1.4",
    ] {
        assert_eq!(
            diagnose(MATRIX, report)["findings"],
            serde_json::json!([]),
            "{report}"
        );
    }
}

#[test]
fn the_matrix_passes_check_and_test() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("plugin-for-other-release.toml"), MATRIX).unwrap();
    for verb in ["check", "test"] {
        let output = triage()
            .args(["signatures", verb])
            .arg(folder.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", stdout(&output));
    }
}

#[test]
fn a_known_issue_speaks_only_to_releases_before_its_fix() {
    let on = |release| {
        diagnose(
            KNOWN_ISSUE,
            &format!("It stops\n\nWidget {release}\nerror: the spool is jammed"),
        )
    };
    assert_eq!(
        first_cause(&on("2.2.9"))["fix"][0],
        "Upgrade to 2.3 or later."
    );
    assert_eq!(on("2.3.0")["would_comment"], false);
}

#[test]
fn facts_that_double_without_end_are_cut_off() {
    let fact = |n: usize| {
        format!(
            "[facts.f{n}]\nabout = 'x'\nrules = [{{ value = '{{f{0}|ab}}{{f{0}|ab}}' }}]\n",
            n + 1
        )
    };
    let chain: String = (0..600).map(fact).collect();
    let signature = KNOWN_ISSUE.replace("at once.", "at once. {f0|}") + &chain;
    let signature = signature + "[facts.f600]\nabout = 'x'\nrules = [{ value = 'ab' }]\n";
    let diagnosis = diagnose(&signature, "error: the spool is jammed");
    assert!(first_cause(&diagnosis)["summary"].as_str().unwrap().len() < 1100);
}
