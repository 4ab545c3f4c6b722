//! Makes advice with pip reach the environment that failed.

use std::path::Path;

use pep508_rs::Requirement;

use super::distributions::Environment;
use super::interpreter::Interpreter;
use super::{environment, neighbours, pins};
use crate::machine::{Machine, arguments, short};
use crate::search::find_program;
use triage_engine::facts::Scope;
use triage_engine::template::Text;

const SPELLINGS: [&str; 3] = ["python -m pip ", "python3 -m pip ", "pip "];
const OWN_VENV: &str = "Then start the program with `.venv/bin/python`, since the system's Python takes no packages from pip.";

pub fn has_installed(machine: &Machine<'_>, command: &[String], scope: &Scope<'_>) -> bool {
    let line = command.join(" ");
    let wanted = after_install(&line);
    let Some((wanted, environment)) =
        wanted.and_then(|wanted| Some((wanted, environment(machine, scope)?)))
    else {
        return false;
    };
    // An option, such as `-U`, is no requirement. pip also installs what an installed package lacks.
    wanted.split(' ').all(|word| {
        word.parse::<Requirement>().is_ok_and(|one| {
            let is_whole = |installed| {
                environment
                    .requirements_of(installed)
                    .iter()
                    .all(|needed| environment.satisfies(needed))
            };
            one.extras.is_empty()
                && environment.satisfies(&one)
                && environment.named(one.name.as_ref()).is_some_and(is_whole)
        })
    })
}

pub fn is_upgrade(word: &str) -> bool {
    ["-U", "--upgrade"].contains(&word)
}

fn after_install(command: &str) -> Option<&str> {
    let mut spellings = SPELLINGS.iter();
    spellings.find_map(|pip| command.strip_prefix(pip)?.strip_prefix("install "))
}

pub fn adapt(machine: &Machine<'_>, fix: &mut Vec<Text>, scope: &Scope<'_>) {
    // After a step that makes or picks another environment, pip is that one's.
    let leaves = |step: &Text| {
        [
            "-m venv",
            "uv venv",
            "/activate",
            "conda create",
            "conda activate",
        ]
        .iter()
        .any(|words| step.plain().contains(words))
    };
    let ours = fix.iter().take_while(|step| !leaves(step)).count();
    let uses_pip = |step: &Text| {
        SPELLINGS
            .iter()
            .any(|pip| step.plain().contains(&format!("`{pip}")))
    };
    let Some(first) = fix[..ours].iter().position(uses_pip) else {
        return;
    };
    let Some(environment) = environment(machine, scope) else {
        return;
    };
    let python = &environment.python;
    let is_ours = |spelling: &&str| {
        let program = spelling
            .split(' ')
            .next()
            .and_then(|name| find_program(Path::new(name)));
        let other = program.and_then(|program| Interpreter::of_program(&program, &machine.command));
        other.is_some_and(|other| other.is_same(python)) && environment.named("pip").is_some()
    };
    let Some(pip) = pip_of(&environment) else {
        return;
    };
    let is_refused = python.is_externally_managed();
    let bypass =
        socks_bypass(machine, &environment).filter(|_| !is_refused && !pip.contains("uv pip"));
    let is_respelled = is_refused || bypass.is_some();
    let pip = bypass.unwrap_or_default() + &pip;
    // What is installed will change first, and a name must not bring a removed package back.
    let removes = fix.iter().any(|step| step.plain().contains(" uninstall "));
    let shown = fix[first].to_string();
    // A step that speaks of the file has its own edit.
    let wanted = shown
        .split('`')
        .find_map(after_install)
        .filter(|_| !shown.contains("requirements.txt"))
        .and_then(shlex::split);
    let pins = wanted.and_then(|wanted| pins::to_change(&environment, &wanted));
    for step in &mut fix[first..ours] {
        step.extend_commands(|command| {
            let wanted = shlex::split(after_install(command).filter(|_| !removes)?)?;
            let added = neighbours::to_name(&environment, &wanted);
            (!added.is_empty()).then(|| arguments(added.into_iter().map(|one| ("", one))))
        });
        for spelling in SPELLINGS
            .iter()
            .filter(|spelling| is_respelled || !is_ours(spelling))
        {
            if pip.contains("uv pip") {
                step.replace_command(
                    &format!("{spelling}uninstall -y "),
                    &format!("{spelling}uninstall "),
                );
            }
            step.replace_command(spelling, &pip);
        }
    }
    if let Some(pins) = pins {
        fix[first].append(pins);
    }
    if is_refused {
        fix.insert(first + 1, Text::written(OWN_VENV));
    }
}

/// The words that unset a SOCKS proxy, which pip cannot use without PySocks.
fn socks_bypass(machine: &Machine<'_>, environment: &Environment) -> Option<String> {
    let is_socks = |name: &&str| {
        machine
            .command
            .variable(name)
            .is_some_and(|proxy| proxy.starts_with("socks"))
    };
    let names = ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy"]
        .into_iter()
        .filter(is_socks);
    let options = String::from_iter(names.map(|name| format!("-u {name} ")));
    (!options.is_empty() && environment.named("pysocks").is_none())
        .then(|| format!("env {options}"))
}

/// The words that run pip for this environment.
fn pip_of(environment: &Environment) -> Option<String> {
    let quoted = |path: &Path| {
        Some(shlex::try_quote(&short(path)).ok()?.into_owned()).filter(|text| !text.contains('`'))
    };
    let python = quoted(&environment.python.program)?;
    Some(if environment.python.is_externally_managed() {
        format!("{python} -m venv --system-site-packages .venv && .venv/bin/python -m pip ")
    } else if environment.named("pip").is_some() {
        format!("{python} -m pip ")
    } else if find_program(Path::new("uv")).is_some() {
        format!("UV_PYTHON={python} uv pip ")
    } else {
        format!("{python} -m ensurepip && {python} -m pip ")
    })
}
