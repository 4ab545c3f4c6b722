//! Each run has a cap on memory and on processor time, far below what quadratic work would need.
#![cfg(target_os = "linux")]

use std::process::{Command, Output};

use crate::{ERROR, assert_refused, decisive, zip, zstd};
use triage_testkit::command::{json, run_with_input};

const MEMORY_KB: u32 = 150 * 1024;
const CPU_SECONDS: u32 = if cfg!(debug_assertions) { 120 } else { 15 };
/// An unoptimised build takes a minute for the million.
const ERRORS: usize = if cfg!(debug_assertions) {
    100_000
} else {
    1_000_000
};

fn explain_capped(input: &[u8]) -> Output {
    let script = format!("ulimit -d {MEMORY_KB}; ulimit -t {CPU_SECONDS}; exec \"$@\"");
    let mut command = Command::new("sh");
    command.args([
        "-c",
        &script,
        "sh",
        env!("CARGO_BIN_EXE_triage"),
        "explain",
        "--format",
        "json",
    ]);
    command.args([
        "--data-dir",
        concat!(env!("CARGO_TARGET_TMPDIR"), "/no-data"),
    ]);
    run_with_input(&mut command, input)
}

#[test]
fn a_million_identical_errors_are_one_finding() {
    let diagnosis = json(&explain_capped(
        format!("{ERROR}\n").repeat(ERRORS).as_bytes(),
    ));
    assert_eq!(diagnosis["findings"].as_array().unwrap().len(), 1);
    assert_eq!(diagnosis["findings"][0]["occurrences"], ERRORS);
}

#[test]
fn a_million_distinct_errors_give_a_short_report() {
    let log: String = (0..ERRORS)
        .map(|n| format!("undefined reference to `f{n}'\n"))
        .collect();
    let output = explain_capped(log.as_bytes());
    assert_eq!(decisive(&output)["line"], 1);
    assert!(output.stdout.len() < 20_000);
}

#[test]
fn an_error_is_found_in_a_line_of_50_mb() {
    let half = "-I/usr/include/widget-1.0 ".repeat(1_000_000);
    let evidence = decisive(&explain_capped(
        format!("make\n{half}{ERROR} {half}").as_bytes(),
    ));
    assert_eq!(evidence["line"], 2);
    assert!(evidence["text"].as_str().unwrap().contains("sqrt"));
}

#[test]
fn deep_markup_is_read() {
    for opening in [
        "> ",
        ">",
        "<details>",
        "[INFO] ",
        "a-1  | ",
        "&amp;",
        "{\"log\":",
        "« ",
        "[0m",
        "\\n ",
    ] {
        let text = format!("{0}\n{0} {ERROR}\n", opening.repeat(100_000));
        assert_eq!(
            decisive(&explain_capped(text.as_bytes()))["line"],
            2,
            "{opening}"
        );
    }
}

#[test]
fn pathological_mangled_names_are_still_reported() {
    let doubling: String = ('0'..='9')
        .chain('A'..='Z')
        .map(|n| format!("S_IS{n}_S{n}_E"))
        .collect();
    for name in [
        format!("_Z1f1AIiE{doubling}"),
        format!("_Z1f{}i", "P".repeat(7000)),
        format!("_Z1fI{}i{}Ev", "1AI".repeat(1500), "E".repeat(1500)),
        format!("_ZN1Acv{}E", "T_I".repeat(60)),
        format!("_Z1fIX{}Li1EEEv", "sr1AIX".repeat(40)),
        format!("?f@@YAX{}H@Z", "PEA".repeat(2500)),
        format!("?f@@YAX{}H@Z", "V?$A@".repeat(1500)),
        format!("?f@@YAX{}H@Z", "PEA".repeat(190)),
        format!("?f@@YAX{}H@Z", "V?$A@".repeat(110)),
        format!("_RINvC1a1f{}E", "T".repeat(7000)),
    ] {
        let error = match name.starts_with('?') {
            true => "a.obj : error LNK2001: unresolved external symbol",
            false => "./app: undefined symbol:",
        };
        let output = explain_capped(format!("{error} {name}\n").as_bytes());
        assert_eq!(decisive(&output)["line"], 1, "{name:.40}");
    }
}

#[test]
fn archive_bombs_are_refused_by_name() {
    let nested = (0..5).fold(ERROR.as_bytes().to_vec(), |inner, _| {
        zip(&[("a.zip", &inner)])
    });
    assert_refused(
        &explain_capped(&nested),
        "deeper than the limit of 4 levels",
    );

    let names: Vec<String> = (0..10_001).map(|n| n.to_string()).collect();
    let entries: Vec<(&str, &[u8])> = names.iter().map(|name| (&**name, &b""[..])).collect();
    assert_refused(
        &explain_capped(&zip(&entries)),
        "more entries than the limit of 10000",
    );

    let frames = |byte: u8, megabytes| zstd(&vec![byte; 1 << 20]).repeat(megabytes);
    assert_refused(&explain_capped(&frames(0, 10)), "filled with zero bytes");
    assert_refused(
        &explain_capped(&frames(b'\n', 10_000)),
        "the limit of 30 million lines",
    );
    assert_refused(&explain_capped(&frames(b'a', 10_000)), "the limit of 2 GB");

    // A frame that asks for a window of 1 GB.
    let wide_window = b"\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00a";
    assert_refused(
        &explain_capped(wide_window),
        "more memory to unpack than the limit of 128 MB",
    );
}
