#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::process::{Output, Stdio};
use std::ptr::{null, null_mut};
use std::time::Duration;

use crate::{ERROR, decisive};
use triage_testkit::command::triage;

/// Sends 2 MB through a pipe, with a pause in the middle.
fn explain_slow_input(stderr: Stdio) -> Output {
    let mut command = triage();
    command
        .args(["explain", "--format", "json"])
        .env("TERM", "xterm");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(stderr)
        .spawn()
        .unwrap();
    let half = "compiling one more file\n".repeat(40_000);
    let input = child.stdin.as_mut().unwrap();
    input.write_all(half.as_bytes()).unwrap();
    std::thread::sleep(Duration::from_millis(300));
    input.write_all((half + ERROR).as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn a_terminal_shows_progress_and_then_loses_it() {
    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: openpty gives two new descriptors, which nothing else owns.
    let (mut screen, terminal) = unsafe {
        assert_eq!(
            libc::openpty(&mut screen, &mut terminal, null_mut(), null(), null()),
            0
        );
        (File::from_raw_fd(screen), File::from_raw_fd(terminal))
    };
    let watcher = std::thread::spawn(move || {
        let mut shown = Vec::new();
        // Linux ends a terminal's output with an error.
        screen.read_to_end(&mut shown).unwrap_err();
        String::from_utf8(shown).unwrap()
    });
    assert_eq!(
        decisive(&explain_slow_input(terminal.into()))["line"],
        80_001
    );
    let shown = watcher.join().unwrap();
    assert!(
        shown.contains("Reading") && shown.ends_with("\x1b[2K"),
        "{shown:?}"
    );
}

#[test]
fn a_pipe_gets_no_progress() {
    assert_eq!(explain_slow_input(Stdio::piped()).stderr, b"");
}
