//! Proves the advice: real tools break a project, `triage` reads their output, and its first cause's fix mends it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use triage_testkit::command;

use anyhow::{Context, ensure};
use serde::Deserialize;

/// One file in `projects/`. The scripts run in `sh -e`, in a fresh folder that holds `files`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Project {
    /// The Debian packages that it needs beyond what a Rust build does.
    #[serde(default)]
    packages: Vec<String>,
    #[serde(default)]
    setup: String,
    /// Builds and runs the project. It fails at first, and prints `ok` last after `fix`.
    build: String,
    signature: String,
    cause: String,
    /// The words of the cause's steps that `fix` carries out.
    advice: String,
    /// Runs in the same shell as the second `build`, so it can set variables for it.
    fix: String,
    files: BTreeMap<String, String>,
}

impl Project {
    fn prove(&self) -> anyhow::Result<()> {
        let dir = tempfile::tempdir()?;
        for (name, text) in &self.files {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().context("a file has no folder")?)?;
            fs::write(path, text)?;
        }
        let (is_set_up, log) = shell(dir.path(), &self.setup)?;
        ensure!(
            is_set_up,
            "set-up failed (it needs {:?}):\n{log}",
            self.packages
        );

        let (is_built, log) = shell(dir.path(), &self.build)?;
        ensure!(!is_built, "it is not broken:\n{log}");
        let diagnosis = command::explain(&log);
        let finding = &diagnosis["findings"][0];
        let cause = &finding["causes"][0];
        ensure!(
            finding["signature"] == *self.signature && cause["id"] == *self.cause,
            "the first cause is {} of {} for:\n{log}",
            cause["id"],
            finding["signature"]
        );
        let mut steps = cause["fix"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|step| step.as_str());
        ensure!(
            steps.any(|step| step.contains(&self.advice)),
            "the steps do not say {:?}: {}",
            self.advice,
            cause["fix"]
        );

        let (is_built, log) = shell(dir.path(), &format!("{}\n{}", self.fix, self.build))?;
        ensure!(
            is_built && log.lines().last() == Some("ok"),
            "the fix did not mend it:\n{log}"
        );
        Ok(())
    }
}

/// Whether the script succeeded, and all that it printed. The caller's build settings are left out.
fn shell(dir: &Path, script: &str) -> anyhow::Result<(bool, String)> {
    const KEPT: [&str; 6] = [
        "PATH",
        "HOME",
        "TMPDIR",
        "CARGO_HOME",
        "RUSTUP_HOME",
        "RUSTUP_TOOLCHAIN",
    ];
    let output = Command::new("sh")
        .args(["-ec", &format!("exec 2>&1\nulimit -c 0\n{script}")])
        .current_dir(dir)
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| KEPT.iter().any(|kept| name == kept)))
        .env("LC_ALL", "C.UTF-8")
        .output()?;
    Ok((output.status.success(), command::stdout(&output)))
}

fn prove_all(is_chosen: fn(&Project) -> bool) {
    let mut failures = String::new();
    let mut proved = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/projects")).unwrap() {
        let path = entry.unwrap().path();
        let project: Project = toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        if is_chosen(&project) {
            match project.prove() {
                Ok(()) => proved += 1,
                Err(error) => failures += &format!("\n{}: {error:#}\n", path.display()),
            }
        }
    }
    assert!(failures.is_empty() && proved > 0, "{failures}");
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "the projects break GNU tools and glibc"
)]
fn projects_that_need_only_what_rust_needs() {
    prove_all(|project| project.packages.is_empty());
}

#[test]
#[ignore = "needs more tools: see docs/development.md"]
fn projects_that_need_more_tools() {
    prove_all(|project| !project.packages.is_empty());
}
