//! `triage run`

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::lab::{Lab, assert_confirms};
use crate::terminal::open_terminal;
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

fn terminate(child: &Child) {
    kill_process(Pid::from_child(child), Signal::TERM).unwrap();
}

/// Runs a script in which `$RUN` stands before the command, with and without `triage run`.
/// Expects the same status and standard output, and gives those.
#[track_caller]
fn as_without_triage(lab: &Lab, script: &str) -> (Option<i32>, String) {
    let [direct, wrapped] = ["env", "\"$TRIAGE\" run --"].map(|run| {
        let mut bash = lab.triage_by("bash");
        let output = bash
            .args(["-c", &script.replace("$RUN", run)])
            .output()
            .unwrap();
        (output.status.code(), stdout(&output))
    });
    assert_eq!(wrapped, direct, "{script}");
    direct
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
    let (terminal, input) = open_terminal();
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
    let mut in_a_script = lab.triage("run --format json -- sh -c");
    in_a_script.arg("export LD_LIBRARY_PATH='none;old'; bin/app");
    for command in [
        lab.triage("run --format json -- env LD_LIBRARY_PATH=none;old bin/app"),
        in_a_script,
    ] {
        assert_confirms(
            &diagnosis(command).0,
            "library-shadowed",
            &["old/libring.so"],
        );
    }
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
    terminate(&child);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*stderr(&output)), (Some(7), ""));
    let (child, _output) = started(shell(&lab, "echo ready; exec sleep 600"));
    terminate(&child);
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
fn a_stream_that_takes_no_output_fails_the_command_itself() {
    let lab = Lab::new();
    lab.write("input", "");
    for (script, status) in [
        ("$RUN echo hi >/dev/full", 1),
        ("$RUN echo hi 1<input", 1),
        ("$RUN yes >/dev/full 2>&1", 1),
        ("$RUN bash -c 'echo hi >&2 || exit 9' 2>/dev/full", 9),
        ("$RUN bash -c 'echo hi; exit 0' >/dev/full", 0),
        ("$RUN true >/dev/full", 0),
        ("exec > >(true); wait $!; $RUN echo hi", 128 + libc::SIGPIPE),
    ] {
        assert_eq!(
            as_without_triage(&lab, &format!("{script}; exit $?")).0,
            Some(status),
            "{script}"
        );
    }
}

#[test]
fn output_that_is_lost_midway_is_a_failure() {
    let lab = Lab::new();
    for command in ["seq 1000", "yes"] {
        let script = format!("trap '' XFSZ; ulimit -f 1; $RUN {command} >output");
        assert_eq!(as_without_triage(&lab, &script).0, Some(1));
        assert_eq!(lab.read("output").len(), 1024);
    }
    let script = "trap '' XFSZ; ulimit -f 1; \"$TRIAGE\" run -- seq 1000 >output";
    let said = stderr(&lab.triage_by("bash").args(["-c", script]).output().unwrap());
    assert!(
        said.contains("triage: seq: write error: File too large"),
        "{said}"
    );
}

#[test]
fn output_after_the_commands_end_is_not_lost() {
    let lab = Lab::new();
    for script in [
        "$RUN bash -c 'exec > >(sleep 1; cat); echo late'",
        "$RUN bash -c '(sleep 1; echo late >&2) &' 2>&1",
        "$RUN bash -c '(sleep 3; echo late) & exit 3'",
    ] {
        assert_eq!(as_without_triage(&lab, script).1, "late\n");
    }
    let flood = as_without_triage(&lab, "$RUN bash -c 'seq 1500000 &' | cksum");
    assert_eq!(flood.0, Some(0));
}

#[test]
fn an_error_that_comes_late_is_diagnosed() {
    let lab = Lab::new();
    let mut command = lab.triage("run -- bash -c");
    command.arg("exec > >(sleep 0.7; cat); echo '/usr/bin/ld: cannot find -lssl'; exit 1");
    assert!(stderr(&command.output().unwrap()).contains("libssl-dev"));
}

#[test]
fn a_daemon_outlives_the_run_and_keeps_its_output() {
    let lab = Lab::new();
    let (mut child, mut output) = started(shell(&lab, "exec 3<&0; cat <&3 & echo left behind"));
    let mut input = child.stdin.take().unwrap();
    assert!(child.wait().unwrap().success());
    for line in ["one\n", "two\n"] {
        input.write_all(line.as_bytes()).unwrap();
        let mut echoed = String::new();
        output.read_line(&mut echoed).unwrap();
        assert_eq!(echoed, line);
    }
    drop(input);
    assert_eq!(output.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_script_with_no_interpreter_line_is_run_by_the_shell() {
    let lab = Lab::new();
    lab.write("tools/greet", "echo \"$# $1\"; exit 5\n\0payload");
    lab.write("tools/empty", "");
    lab.write(
        "tools/foreign",
        b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\necho ran\n",
    );
    lab.write("first/greet", "echo not executable");
    for name in ["tools/greet", "tools/empty", "tools/foreign"] {
        fs::set_permissions(lab.path(name), Permissions::from_mode(0o755)).unwrap();
    }
    for script in [
        "$RUN tools/greet 'a b' c",
        "PATH=first:tools:$PATH $RUN greet 'a b' c",
    ] {
        assert_eq!(
            as_without_triage(&lab, script),
            (Some(5), "2 a b\n".to_owned())
        );
    }
    assert_eq!(as_without_triage(&lab, "$RUN tools/empty").0, Some(0));
    let foreign = lab.triage("run -- tools/foreign").output().unwrap();
    assert_eq!((foreign.status.code(), &*stdout(&foreign)), (Some(126), ""));
    assert!(stderr(&foreign).contains("Exec format error"));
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
