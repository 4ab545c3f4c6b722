//! Exit statuses, JSON fields and error messages that scripts rely on.

use serde_json::Value;

use crate::first_cause;
use triage_testkit::command::{explain, json, run_with_input, stderr, triage};

const EXAMPLE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/examples/logs/undefined-symbol.log"
);

#[test]
fn the_bundled_example_has_every_documented_field() {
    let output = triage()
        .args(["explain", EXAMPLE, "--format", "json"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(0));
    let diagnosis = json(&output);
    assert_eq!(diagnosis["version"], 1);
    assert!(diagnosis["would_comment"].is_boolean() && diagnosis["facts"].is_object());
    assert!(diagnosis["findings"][0]["chance"].as_f64() > Some(0.5));
    assert!(diagnosis["related"].is_array());
    let finding = &diagnosis["findings"][0];
    assert_eq!(finding["signature"], "undefined-reference");
    assert_eq!(finding["evidence"][0]["line"], 7);
    let cause = first_cause(&diagnosis);
    assert_eq!(cause["id"], "string-abi-mismatch");
    let texts = [
        &finding["title"],
        &finding["confidence"],
        &finding["evidence"][0]["text"],
    ];
    let advice = [
        &cause["summary"],
        &cause["because"][0],
        &cause["check"],
        &cause["fix"][0],
    ];
    assert!(
        texts.into_iter().chain(advice).all(Value::is_string),
        "{finding:#}"
    );
}

#[test]
fn an_unknown_error_is_located_but_gets_no_guess() {
    let log = b"running 3 tests\nthread 'parse' panicked at src/parse.rs:10:5:\nthe widget is upside down\n";
    let output = run_with_input(triage().args(["explain", "-", "--format", "json"]), log);
    assert_eq!(output.status.code(), Some(1));
    let diagnosis = json(&output);
    assert_eq!(diagnosis["would_comment"], false);
    assert_eq!(diagnosis["findings"][0]["signature"], Value::Null);
    assert_eq!(diagnosis["findings"][0]["confidence"], "low");
    assert_eq!(diagnosis["findings"][0]["evidence"][0]["line"], 2);
}

#[test]
fn a_line_that_is_as_like_a_counterexample_gets_no_guess() {
    let diagnosis = explain("error[E0432]: unresolved import `tower::Bell`\n");
    assert_eq!(diagnosis["findings"][0]["signature"], Value::Null);
}

#[test]
fn what_cannot_be_read_is_named() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("blank.log"), "").unwrap();
    std::fs::create_dir(dir.path().join("logs")).unwrap();
    for (name, reason) in [
        ("gone.log", "no such file"),
        ("logs", "directory"),
        ("blank.log", "empty"),
    ] {
        let output = triage()
            .current_dir(&dir)
            .args(["explain", name])
            .output()
            .unwrap();
        let message = stderr(&output).to_lowercase();
        assert_eq!(output.status.code(), Some(2), "{name}");
        assert!(
            message.contains(name) && message.contains(reason),
            "{message}"
        );
    }
}

#[test]
fn a_request_that_quotes_an_error_gets_no_comment() {
    let error = "demo.c:1:10: fatal error: zlib.h: No such file or directory";
    for (title, comments) in [
        ("Build fails on a fresh clone", true),
        ("Feature request: check for zlib when configuring", false),
        ("Add a clearer message when zlib is absent", false),
        ("[Solved] zlib not found", false),
        ("Document how to fix the missing zlib error", false),
        ("For anyone who hits this on a slim image", false),
        ("Support library fails to build", true),
        ("Export error on Fedora", true),
        ("Export stops halfway", true),
        ("How can I hide this warning?", false),
    ] {
        assert_eq!(
            explain(&format!("{title}\n\n{error}\n"))["would_comment"],
            comments,
            "{title}"
        );
    }
}

#[test]
fn steps_follow_the_reporters_package_manager() {
    for (system, command) in [
        ("Ubuntu 24.04", "sudo apt install libssl-dev"),
        ("Fedora 41", "sudo dnf install openssl-devel"),
        ("Alpine 3.20", "apk add openssl-dev"),
        ("macOS 15", "brew install openssl"),
    ] {
        let diagnosis = explain(&format!(
            "On {system}:\ntls.c:3:10: fatal error: openssl/ssl.h: No such file or directory\n"
        ));
        let steps = first_cause(&diagnosis)["fix"].to_string();
        assert!(
            steps.contains(command) && steps.matches(" install ").count() <= 1,
            "{steps}"
        );
    }
}

#[test]
fn an_author_who_has_solved_it_gets_no_comment() {
    let report = "Cannot link\n\n/usr/bin/ld: cannot find -lGL\n";
    for (ending, comments) in [
        ("Update: never mind, a package was missing.", false),
        ("Installing Mesa did it. I hope this helps someone.", false),
        ("Update: it also fails on Fedora.", true),
    ] {
        assert_eq!(
            explain(&format!("{report}{ending}\n"))["would_comment"],
            comments,
            "{ending}"
        );
    }
}
