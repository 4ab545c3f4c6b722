//! The Python environment that failed.

mod distributions;
mod faults;
mod interpreter;
mod neighbours;
mod pins;
mod pip;

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::{Machine, field, short, text_of};
use distributions::Environment;
pub use faults::check;
use interpreter::Interpreter;
pub use pip::{adapt, has_installed};
use triage_engine::catalogue::fact_names::PACKAGE_VERSION;
use triage_engine::facts::Scope;

/// The one that a report is about, once it has been sought.
#[derive(Default)]
pub struct Environments(RefCell<Option<Option<Rc<Environment>>>>);

/// By the command, or else by the traceback, or else the active one if Python printed the error.
fn environment(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Rc<Environment>> {
    if let Some(known) = &*machine.pythons.0.borrow() {
        return known.clone();
    }
    let files = Vec::from_iter(
        scope
            .plain_values("inspect_python_files")
            .into_iter()
            .map(PathBuf::from),
    );
    let of_traceback = files
        .iter()
        .rev()
        .find_map(|file| Interpreter::of_package_file(file));
    let of_command = Interpreter::of_command(&machine.command);
    // A tool such as tox starts another Python. A virtual environment may use its base's packages.
    let owns_traceback = |python: &Interpreter| {
        let folders = [
            python.package_folders(),
            machine.command.search_path("PYTHONPATH"),
        ]
        .concat();
        let last = files
            .iter()
            .rfind(|file| Interpreter::of_package_file(file).is_some());
        last.is_none_or(|file| folders.iter().any(|folder| file.starts_with(folder)))
    };
    let active = || {
        let prefix = active_prefixes(machine).next();
        Interpreter::of_prefix(&prefix.filter(|_| !files.is_empty())?)
    };
    let python = of_command
        .filter(owns_traceback)
        .or(of_traceback)
        .or_else(active);
    let found = python.map(|python| {
        Rc::new(Environment::read(
            python,
            machine.command.search_path("PYTHONPATH"),
        ))
    });
    if let Some(Environment {
        python,
        distributions,
        ..
    }) = found.as_deref()
    {
        let (version, count) = (&python.version, distributions.len());
        let plural = if count == 1 { "" } else { "s" };
        machine.note(format!(
            "Python {version} in {}, with {count} package{plural}",
            short(&python.prefix)
        ));
    }
    machine.pythons.0.replace(Some(found.clone()));
    found
}

/// Those of the activated virtual and conda environments.
fn active_prefixes(machine: &Machine<'_>) -> impl Iterator<Item = PathBuf> {
    let prefixes = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| machine.command.variable(name));
    prefixes.into_iter().flatten().map(PathBuf::from)
}

pub fn fact(machine: &Machine<'_>, name: &str, scope: &Scope<'_>) -> Option<String> {
    if let Some(package) = name.strip_prefix(PACKAGE_VERSION) {
        return Some(environment(machine, scope)?.named(package)?.version.clone());
    }
    match name {
        "python_version" => Some(environment(machine, scope)?.python.version.clone()),
        // uv stops at a pyenv shim that is not active, and may download a Python that is here.
        "py_other_interpreter" => local_python(machine, &scope.plain_value("py_other_python")?),
        "py_pin_interpreter" => local_python(machine, &scope.plain_value("py_pin_python")?),
        // A wheel from the default index has no `+cu` in its version.
        "torch_cuda" => torch_built_with(machine, scope, "cuda"),
        "torch_rocm" => torch_built_with(machine, scope, "hip"),
        _ => None,
    }
}

fn local_python(machine: &Machine<'_>, version: &str) -> Option<String> {
    let mut all = Interpreter::all(&machine.command).into_iter();
    Some(short(&all.find(|one| one.version == version)?.program))
}

/// From a line such as `cuda: Optional[str] = '12.4'`, as major.minor.
fn torch_built_with(machine: &Machine<'_>, scope: &Scope<'_>, toolkit: &str) -> Option<String> {
    let file = environment(machine, scope)?
        .named("torch")?
        .info
        .with_file_name("torch/version.py");
    let text = text_of(file)?;
    let version = field(&text, toolkit)?.split('\'').nth(1)?;
    Some(Vec::from_iter(version.split('.').take(2)).join("."))
}
