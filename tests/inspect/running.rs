//! `triage run`

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::ptr::{null, null_mut};

use serde_json::Value;

use crate::lab::{Lab, assert_confirms};
use triage_testkit::command::{run_with_input, stderr, stdout};

fn shell(lab: &Lab, script: &str) -> Command {
    let mut command = lab.triage("run -- sh -c");
    command.arg(script);
    command
}

/// Starts a command, and waits for its first line.
fn started(mut command: Command) -> (Child, BufReader<std::process::ChildStdout>) {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    (child, output)
}

fn signal(child: &Child, signal: i32) {
    // SAFETY: the process is our own child, and has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

/// The diagnosis that follows the command's own errors.
fn diagnosis(mut command: Command) -> (Value, std::process::ExitStatus) {
    let output = command.output().unwrap();
    let errors = stderr(&output);
    let json = &errors[errors.find("{\n").unwrap_or_else(|| panic!("{errors}"))..];
    (serde_json::from_str(json).unwrap(), output.status)
}

#[test]
fn input_and_output_pass_unchanged_and_success_adds_nothing() {
    let bytes = b"\x1f\x8b\0\xff\r\nSegmentation fault\nno line end";
    let output = run_with_input(&mut shell(&Lab::new(), "cat; printf warning >&2"), bytes);
    assert_eq!(
        (output.status.code(), &*output.stdout, &*stderr(&output)),
        (Some(0), &bytes[..], "warning")
    );
}

#[test]
fn streams_that_lead_to_one_place_stay_in_order() {
    let script = "for n in $(seq 200); do echo out $n; echo err $n >&2; done";
    let lab = Lab::new();
    let relayed = lab.execute(&format!(
        "'{}' run -- sh -c '{script}' 2>&1",
        env!("CARGO_BIN_EXE_triage")
    ));
    assert_eq!(
        stdout(&relayed),
        stdout(&lab.execute(&format!("({script}) 2>&1")))
    );
}

#[test]
fn on_a_terminal_the_command_sees_a_terminal_of_that_size() {
    let (mut ours, mut theirs) = (0, 0);
    let size = libc::winsize {
        ws_row: 31,
        ws_col: 97,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: the pointers are to live values or may be null, and the descriptors are new.
    let (terminal, input) = unsafe {
        assert_eq!(
            libc::openpty(&mut ours, &mut theirs, null_mut(), null(), &size),
            0
        );
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    let lab = Lab::new();
    assert!(
        shell(&lab, "stty size <&1")
            .stdout(input)
            .status()
            .unwrap()
            .success()
    );
    let mut line = String::new();
    BufReader::new(terminal).read_line(&mut line).unwrap();
    assert_eq!(line, "31 97\r\n");
}

#[test]
fn a_failure_keeps_its_status_and_is_diagnosed_after_any_output() {
    let script =
        r"printf '\037\213\010\0\0\n'; seq 50000; echo '/usr/bin/ld: cannot find -lssl'; exit 42";
    let output = shell(&Lab::new(), script).output().unwrap();
    assert_eq!(output.status.code(), Some(42));
    assert!(stdout(&output).ends_with("-lssl\n"));
    assert!(
        stderr(&output).contains("libssl-dev") && stderr(&output).contains(":50002"),
        "{}",
        stderr(&output)
    );
    assert_eq!(
        shell(&Lab::new(), "exit 3").output().unwrap().status.code(),
        Some(3)
    );
}

#[test]
fn the_binaries_are_inspected_with_the_commands_library_path() {
    let lab = Lab::new();
    lab.working_app();
    lab.c("old/libring.so", "int bell;", "");
    let (found, status) =
        diagnosis(lab.triage("run --format json -- env LD_LIBRARY_PATH=old bin/app"));
    assert_confirms(&found, "library-shadowed", &["old/libring.so"]);
    assert_eq!(status.code(), Some(127));
}

#[test]
fn death_by_a_signal_is_a_fact_and_is_passed_on() {
    let lab = Lab::new();
    for (signal, signature) in [
        (libc::SIGSEGV, "segmentation-fault"),
        (libc::SIGKILL, "process-killed"),
        (libc::SIGILL, "illegal-instruction"),
    ] {
        let mut command = lab.triage("run --format json -- sh -c");
        command.arg(format!("ulimit -c 0; kill -{signal} $$"));
        let (found, status) = diagnosis(command);
        assert_eq!(
            (found["findings"][0]["signature"].as_str(), status.signal()),
            (Some(signature), Some(signal))
        );
        assert!(!status.core_dumped());
    }
}

#[test]
fn signals_reach_the_command_and_stopping_it_is_no_failure() {
    let lab = Lab::new();
    let (child, _output) = started(shell(
        &lab,
        "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done",
    ));
    signal(&child, libc::SIGTERM);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*stderr(&output)), (Some(7), ""));
    let (child, _output) = started(shell(&lab, "echo ready; exec sleep 600"));
    signal(&child, libc::SIGTERM);
    assert_eq!(
        child.wait_with_output().unwrap().status.signal(),
        Some(libc::SIGTERM)
    );
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let lab = Lab::new();
    let (child, output) = started(lab.triage("run -- yes"));
    drop(output);
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.signal(), &*stderr(&output)),
        (Some(libc::SIGPIPE), "")
    );
}

#[test]
fn a_daemon_that_holds_the_streams_is_not_waited_for() {
    let lab = Lab::new();
    let (mut child, _output) = started(shell(&lab, "exec 3<&0; cat <&3 & echo left behind"));
    // The daemon ends when its input does.
    let _input = child.stdin.take();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_command_that_cannot_start_ends_as_in_a_shell() {
    let lab = Lab::new();
    let output = lab.triage("run -- no-such-tool-here").output().unwrap();
    assert!(output.status.code() == Some(127) && stderr(&output).contains("command not found"));
    lab.write("text", "");
    assert_eq!(
        lab.triage("run -- ./text").output().unwrap().status.code(),
        Some(126)
    );
    lab.c(
        "bin/app",
        "int main() {}",
        "-Wl,--dynamic-linker=/lib/ld-of-elsewhere.so.1",
    );
    assert_confirms(
        &diagnosis(lab.triage("run --format json -- bin/app")).0,
        "loader-of-other-system",
        &[],
    );
}

#[test]
fn memory_does_not_grow_with_the_output() {
    const MEGABYTE: u64 = 1 << 20;
    let lab = Lab::new();
    let script = format!(
        "echo; line=$(seq -s ' ' 2000); for part in 1 2; do yes \"$line\" | head -c {}; read go; done",
        24 * MEGABYTE
    );
    let (mut child, mut output) = started(shell(&lab, &script));
    let [first, second] = [(); 2].map(|()| {
        std::io::copy(
            &mut output.by_ref().take(24 * MEGABYTE),
            &mut std::io::sink(),
        )
        .unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap();
        peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() * 1024
    });
    assert!(child.wait().unwrap().success());
    assert!(
        second - first < 12 * MEGABYTE,
        "{first} bytes, then {second}"
    );
}
