//! Checks against this machine's own files. `docs/inspect.md` gives the commands.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use triage_testkit::command::{stderr, stdout, triage};

fn elf_files(folder: &Path, found: &mut BTreeSet<PathBuf>) {
    for entry in std::fs::read_dir(folder).unwrap().flatten() {
        let mut head = [0; 18];
        if entry.file_type().unwrap().is_dir() {
            elf_files(&entry.path(), found);
        } else if std::fs::File::open(entry.path())
            .and_then(|mut file| file.read_exact(&mut head))
            .is_ok()
            && head.starts_with(b"\x7fELF")
            && matches!(head[16], 2 | 3)
        {
            found.insert(entry.path().canonicalize().unwrap());
        }
    }
}

/// What `inspect` prints, unless it finds the file healthy.
fn accusation(file: &Path, options: &[&str]) -> Option<String> {
    let output = triage()
        .arg("inspect")
        .arg(file)
        .args(options)
        .env_remove("LD_LIBRARY_PATH")
        .output()
        .unwrap();
    (output.status.code() != Some(1)).then(|| stdout(&output) + &stderr(&output))
}

#[test]
#[ignore = "reads every program of the system"]
fn the_systems_programs_are_judged_as_the_real_loader_does() {
    let mut programs = BTreeSet::new();
    ["/usr/bin", "/usr/sbin"]
        .iter()
        .for_each(|folder| elf_files(Path::new(folder), &mut programs));
    let (mut broken, mut disagreements) = (0, Vec::new());
    for program in &programs {
        // With `-r` the loader binds every symbol.
        let real = Command::new("ldd")
            .arg("-r")
            .arg(program)
            .env("LC_ALL", "C")
            .env_remove("LD_LIBRARY_PATH")
            .output()
            .unwrap();
        let real = stdout(&real) + &stderr(&real);
        let is_broken = real.contains("not found") || real.contains("undefined symbol");
        broken += usize::from(is_broken);
        let accusation = accusation(program, &[]);
        if accusation.is_some() != is_broken {
            disagreements.push(format!(
                "{}\n{real}{}",
                program.display(),
                accusation.unwrap_or_default()
            ));
        }
    }
    println!(
        "{} programs, {broken} that the loader refuses, {} disagreements",
        programs.len(),
        disagreements.len()
    );
    assert!(
        !programs.is_empty() && disagreements.is_empty(),
        "{}",
        disagreements.join("\n")
    );
}

#[test]
#[ignore = "downloads NumPy with pip"]
fn the_extension_modules_of_a_numpy_wheel_are_healthy() {
    let folder = tempfile::tempdir().unwrap();
    let python = |arguments: &[&str]| {
        let output = Command::new("python3")
            .args(arguments)
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        stdout(&output)
    };
    python(&[
        "-m",
        "pip",
        "install",
        "--only-binary=:all:",
        "--target=.",
        "numpy",
    ]);
    let printed = python(&[
        "-c",
        "import numpy, sys; print(numpy.__version__, sys.executable, end='')",
    ]);
    let (version, interpreter) = printed.split_once(' ').unwrap();
    let mut modules = BTreeSet::new();
    elf_files(&folder.path().join("numpy"), &mut modules);
    for module in &modules {
        assert_eq!(accusation(module, &[]), None);
        assert_eq!(accusation(module, &["--with", interpreter]), None);
    }
    println!(
        "NumPy {version}: {} extension modules, none accused",
        modules.len()
    );
    assert!(modules.len() > 10);
}
