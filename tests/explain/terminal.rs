//! The compiler-style report.

use std::io::Write;
use std::process::Stdio;

use triage_testkit::command::{run_with_input, stderr, stdout, triage};

const LOG: &[u8] = include_bytes!("../../examples/logs/undefined-symbol.log");

fn report(settings: &[(&str, &str)]) -> String {
    stdout(&run_with_input(
        triage().arg("explain").envs(settings.iter().copied()),
        LOG,
    ))
}

#[test]
fn the_usual_report_fits_a_screen_and_underlines_the_error() {
    let report = report(&[]);
    assert!(report.lines().count() <= 32, "{report}");
    let mut from_error = report.lines().skip_while(|line| !line.starts_with("7 |"));
    let (error, marks) = (from_error.next().unwrap(), from_error.next().unwrap());
    assert_eq!(
        marks.find('^'),
        error.find("undefined reference"),
        "{report}"
    );
}

#[test]
fn no_row_is_wider_than_the_terminal() {
    for width in [40, 60, 80, 120] {
        let report = report(&[("COLUMNS", &width.to_string())]);
        assert!(
            report.lines().all(|line| line.chars().count() <= width),
            "{report}"
        );
    }
}

#[test]
fn colour_is_used_only_where_it_is_wanted() {
    assert!(!report(&[]).contains('\x1b'));
    assert!(report(&[("CLICOLOR_FORCE", "1")]).contains('\x1b'));
    assert!(!report(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut command = triage();
    command
        .arg("explain")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(LOG).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), stderr(&output).as_str()),
        (Some(0), "")
    );
}
