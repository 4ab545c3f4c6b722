use std::fs;
use std::process::Output;

use crate::{ERROR, assert_refused, decisive, zip, zstd};
use triage_testkit::command::{json, run_with_input, stdout, triage};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01";

fn explain_files(files: &[(&str, &[u8])]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let mut command = triage();
    command
        .current_dir(&folder)
        .args(["explain", "--format", "json"]);
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
        command.arg(name);
    }
    command.output().unwrap()
}

fn explain_pipe(input: &[u8]) -> Output {
    run_with_input(triage().args(["explain", "--format", "json"]), input)
}

#[test]
fn evidence_names_its_file_and_its_line_there() {
    let packed = zstd(format!("\n5%\r100%\n\n{ERROR}\n").as_bytes());
    let files: [(_, &[u8]); 3] = [
        ("a.log", b"one\ntwo\n"),
        ("empty.log", b""),
        ("b.zst", &packed),
    ];
    let evidence = decisive(&explain_files(&files));
    assert_eq!(
        (&evidence["file"], &evidence["line"]),
        (&"b.zst".into(), &4.into())
    );
    assert_eq!(evidence["text"], ERROR);
}

#[test]
fn the_zip_of_a_run_is_read_once_also_from_a_pipe() {
    let step = format!("\u{FEFF}2024-05-01T10:00:00.1234567Z {ERROR}\n");
    let job = format!("2024-05-01T09:59:00.1234567Z Set up job\n{step}");
    let run = zip(&[
        ("0_lint.txt", b"all is well\n"),
        ("1_build.txt", job.as_bytes()),
        ("build/2_Run make.txt", step.as_bytes()),
        ("screenshot.png", PNG),
    ]);
    let evidence = decisive(&explain_files(&[("run.zip", &run)]));
    assert_eq!(
        (&evidence["file"], &evidence["line"]),
        (&"run.zip/1_build.txt".into(), &2.into())
    );
    let piped = json(&explain_pipe(&run));
    assert_eq!(piped["findings"][0]["occurrences"], 1);
}

#[test]
fn a_compressed_tar_names_its_entries() {
    let long_name = format!("{}/build.log", "deep".repeat(40));
    let mut tar = tar::Builder::new(Vec::new());
    for (name, text) in [("notes.txt", "nothing"), (&long_name, ERROR)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    let evidence = decisive(&explain_files(&[(
        "logs.tzst",
        &zstd(&tar.into_inner().unwrap()),
    )]));
    assert_eq!(evidence["file"], format!("logs.tzst/{long_name}"));
}

#[test]
fn what_is_no_log_is_named() {
    let noise: Vec<u8> = (0..5000u32)
        .map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8)
        .collect();
    let packed = zstd(ERROR.repeat(100).as_bytes());
    for (input, message) in [
        (PNG, "it is an image (PNG)"),
        (b"%PDF-1.7\n", "it is a document (PDF)"),
        (&noise, "it is binary data"),
        (
            &zip(&[("shot.png", PNG)]),
            "it holds no text: input/shot.png is an image",
        ),
        (
            &packed[..packed.len() - 5],
            "the zstd data is damaged or cut short",
        ),
        (
            &zip(&[("a.log", ERROR.as_bytes())])[..60],
            "the zip is damaged or cut short",
        ),
        (b"", "input is empty"),
        (b" \r\n\n", "input is empty"),
    ] {
        assert_refused(&explain_files(&[("input", input)]), message);
    }
    let explain = |path| triage().args(["explain", path]).output().unwrap();
    assert_refused(&explain(env!("CARGO_BIN_EXE_triage")), "program or library");
    assert_refused(&explain("."), "cannot read .: it is a directory");
    assert_refused(
        &explain("absent.log"),
        "cannot read absent.log: there is no such file",
    );
    assert_refused(&explain_pipe(b""), "standard input is empty");
}

#[test]
fn a_log_may_start_like_a_binary() {
    for start in ["MZ tools 1.0", "BMI2 is supported", "ID3 tags: on"] {
        assert_eq!(
            decisive(&explain_pipe(format!("{start}\n{ERROR}").as_bytes()))["line"],
            2
        );
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let log = format!("\x1b]0;title\x07\x1b[2J\u{9B}a&#27;[31m\n{ERROR} \u{202E}\x07\x1bc\n");
    let archive = zip(&[("a\x1b[2J.log", log.as_bytes()), ("b.log", b"fine")]);
    let report = stdout(&run_with_input(triage().arg("explain"), &archive));
    assert!(report.contains("sqrt"));
    assert!(!report.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202E}'));
}
