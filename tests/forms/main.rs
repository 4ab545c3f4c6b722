//! Files, archives and limits, through the real binary.

mod files;
mod limits;
mod progress;
mod settings;

use std::io::{Cursor, Write};
use std::process::Output;
use triage_testkit::command;

const ERROR: &str = "main.c:(.text+0x1a): undefined reference to `sqrt'";

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[track_caller]
fn assert_refused(output: &Output, message: &str) {
    let said = command::stderr(output);
    assert!(
        output.status.code() == Some(2) && said.contains(message),
        "{}: {said}",
        output.status
    );
}

/// The first line of evidence of the first finding.
#[track_caller]
fn decisive(output: &Output) -> serde_json::Value {
    command::json(output)["findings"][0]["evidence"][0].clone()
}
