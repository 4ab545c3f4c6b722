//! Files that are not whole ELF files.

use crate::lab::{CALLS_RING, FINDS_LIB, Lab, RING};
use triage_testkit::command::{stderr, stdout};

#[test]
fn what_cannot_be_inspected_is_named() {
    let lab = Lab::new();
    lab.working_app();
    let whole = lab.read("bin/app");
    lab.c("object", RING, "-c");
    assert!(lab.execute("mkfifo pipe").status.success());
    for (name, content) in [
        ("cut", &whole[..whole.len() / 2]),
        ("cut-late", &whole[..whole.len() - 1]),
        ("cut-early", &whole[..3]),
        ("mac", b"\xCF\xFA\xED\xFE\x0C\0\0\x01"),
        ("universal", b"\xCA\xFE\xBA\xBE\0\0\0\x02"),
        ("windows", b"MZ\x90\0"),
        ("shell", b"#!/bin/sh\n"),
        ("nothing", b""),
    ] {
        lab.write(name, content);
    }
    for (name, words) in [
        ("cut", "truncated"),
        ("cut-late", "truncated"),
        ("cut-early", "truncated"),
        ("mac", "Mach-O"),
        ("universal", "Mach-O"),
        ("windows", "PE file"),
        ("shell", "a script"),
        ("nothing", "empty"),
        ("object", "object file"),
        ("pipe", "not a regular file"),
        ("lib", "directory"),
        ("absent", "no such file"),
    ] {
        let output = lab.triage(&format!("inspect ./{name}")).output().unwrap();
        assert_eq!(
            (output.status.code(), &*stdout(&output)),
            (Some(2), ""),
            "{name}"
        );
        assert!(stderr(&output).contains(words), "{}", stderr(&output));
    }
}

/// `DAMAGE_CASES=5000` makes a longer run.
#[test]
fn no_damage_makes_it_panic_or_hang() {
    let lab = Lab::new();
    lab.write("versions", "RING_1 { ring; }; RING_2 { bell; };");
    let source = format!("int puts(const char *); int bell(void) {{ return puts(\"\"); }} {RING}");
    lab.c(
        "lib/libring.so",
        &source,
        "-Wl,--version-script=versions,-z,noseparate-code,-z,norelro",
    );
    lab.c(
        "bin/app",
        CALLS_RING,
        &format!("-Llib -lring {FINDS_LIB} -Wl,--hash-style=sysv,-z,noseparate-code,-z,norelro"),
    );
    let cases = std::env::var("DAMAGE_CASES").map_or(60, |cases| cases.parse().unwrap());
    let mut refused = 0;
    for seed in 0..cases {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = ["bin/app", "lib/libring.so"][random.usize(..2)];
        let whole = lab.read(file);
        lab.edit(file, |bytes| damage(bytes, &mut random));
        // A limit on processor time ends a hang, and is not reached on a busy machine.
        let output = lab.execute(&format!(
            "ulimit -t 20; exec '{}' inspect bin/app",
            env!("CARGO_BIN_EXE_triage")
        ));
        assert!(
            matches!(output.status.code(), Some(0..=2)),
            "seed {seed}: {}",
            stderr(&output)
        );
        refused += u64::from(output.status.code() != Some(1));
        lab.write(file, whole);
    }
    assert!(
        refused > cases / 10 && refused < cases,
        "{refused} of {cases} were noticed"
    );
}

fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    if random.u8(..10) == 0 {
        return bytes.truncate(random.usize(..bytes.len()));
    }
    for _ in 0..random.usize(1..12) {
        // The headers and the loader's tables are at the start.
        let end = if random.bool() {
            bytes.len().min(2048)
        } else {
            bytes.len()
        };
        let at = random.usize(..end - 8) & !3;
        let value = [
            0,
            1,
            u64::MAX,
            u64::from(u32::MAX),
            random.u64(..4096),
            random.u64(..),
        ][random.usize(..6)];
        let width = [1, 2, 4, 8][random.usize(..4)];
        bytes[at..at + width].copy_from_slice(&value.to_le_bytes()[..width]);
    }
}
