//! Signature and import files, as Windows saves them and past their limits.

use std::fs;
use std::process::Output;

use crate::{assert_refused, zstd};
use triage_testkit::command::{json, run_with_input, stderr, stdout, triage};

const SIGNATURE: &str = r#"format = 1
id = "widget-jammed"
title = "The widget is jammed"
patterns = ['widget jammed in slot \d+']

[[causes]]
id = "dust"
summary = "There is dust in the slot."
fix = ["Clean it."]
"#;

const ISSUE: &str = r#"{"number": 1, "title": "Jam", "body": "It jams.", "state": "open", "created_at": "2024-05-01T10:00:00Z", "user": {"login": "a"}, "comments": []}"#;

fn as_windows_saves(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{FEFF}\n{text}\n\n").replace('\n', "\r\n");
    [
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.into_bytes(),
    ]
}

fn explain_with(signature: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("widget-jammed.toml"), signature).unwrap();
    let mut command = triage();
    command
        .args(["explain", "--format", "json", "--signatures"])
        .arg(folder.path());
    run_with_input(&mut command, b"widget jammed in slot 3\n")
}

fn import(issues: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("issues"), issues).unwrap();
    let arguments = [
        "index",
        "import",
        "--repo",
        "a/b",
        "issues",
        "--data-dir",
        "data",
    ];
    triage()
        .current_dir(&folder)
        .args(arguments)
        .output()
        .unwrap()
}

#[test]
fn a_signature_may_have_a_bom_crlf_and_empty_lines() {
    for file in as_windows_saves(SIGNATURE) {
        assert_eq!(
            json(&explain_with(&file))["findings"][0]["causes"][0]["id"],
            "dust"
        );
    }
}

#[test]
fn a_signature_in_a_legacy_encoding_is_refused_at_its_line() {
    let (before, after) = SIGNATURE.split_once("Clean").unwrap();
    let latin1 = [before.as_bytes(), b"D\xe9poussi\xe9rer", after.as_bytes()].concat();
    assert_refused(
        &explain_with(&latin1),
        "widget-jammed.toml: line 9 is not valid UTF-8; save the file as UTF-8",
    );
}

#[test]
fn an_import_may_have_a_bom_crlf_and_empty_lines() {
    for file in as_windows_saves(ISSUE) {
        let output = import(&file);
        assert!(stdout(&output).contains("1 issue"), "{}", stderr(&output));
    }
}

#[test]
fn files_past_a_limit_are_refused_by_name() {
    let padded = |bytes| SIGNATURE.to_owned() + &"#".repeat(bytes);
    assert_refused(
        &explain_with(padded(1 << 20).as_bytes()),
        "larger than the limit of 1048576 bytes",
    );
    assert_refused(
        &explain_with(padded(16 << 20).as_bytes()),
        "larger than the limit of 16 MB",
    );
    let huge_pattern = SIGNATURE.replace(r"\d+", r"(\w{1000}){1000}");
    assert_refused(
        &explain_with(huge_pattern.as_bytes()),
        "more than the limit of 1 MB",
    );
    let endless_line = zstd(&[b'a'; 1 << 20]).repeat(10_000);
    assert_refused(&import(&endless_line), "longer than the limit of 64 MB");
}
