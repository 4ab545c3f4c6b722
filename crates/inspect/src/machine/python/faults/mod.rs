//! What in a Python environment explains an exception.

mod extensions;
mod missing;
mod versions;

use std::path::PathBuf;

use pep508_rs::pep440_rs::{Version, VersionSpecifiers};

use super::distributions::{Distribution, Environment, normalised};
use super::environment;
use super::interpreter::Interpreter;
use crate::machine::{Machine, nearby_path, read, word};
use triage_engine::facts::{Observations, Scope};

/// A traceback's frames stand within so many lines before its exception.
const TRACEBACK_LINES: u64 = 200;

struct Failure<'a, 'm, 's> {
    machine: &'a Machine<'m>,
    scope: &'a Scope<'s>,
    environment: &'a Environment,
    /// The packages in the traceback, innermost first.
    callers: Vec<&'a Distribution>,
    /// The file that raised it.
    last_file: Option<&'a PathBuf>,
    /// The words of the exception.
    words: Vec<String>,
    /// The module that was not found.
    missing: Option<String>,
}

pub fn check(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    if let Some(range) = scope.plain_value("inspect_wanted_python") {
        return other_python(machine, &*environment(machine, scope)?, &range);
    }
    let exception = scope.value("inspect_python_error")?;
    let environment = environment(machine, scope)?;
    let end = exception.origin?.line;
    let frames = scope.values("inspect_python_files");
    let is_ours = |line: u64| line <= end && end - line < TRACEBACK_LINES;
    let frames = frames
        .iter()
        .rev()
        .filter(|frame| frame.origin.is_some_and(|origin| is_ours(origin.line)));
    let frames = Vec::from_iter(frames.map(|frame| PathBuf::from(frame.text.plain())));
    let mut callers = Vec::from_iter(frames.iter().filter_map(|file| environment.owner_of(file)));
    callers.dedup_by_key(|one| &one.name);
    let text = exception.text.plain();
    let words = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.len() > 1);
    let failure = Failure {
        machine,
        scope,
        environment: &environment,
        callers,
        last_file: frames.first(),
        words: words.map(str::to_owned).collect(),
        missing: scope.plain_value("inspect_missing_module"),
    };
    (failure.extension_for_other_python())
        .or_else(|| failure.built_without())
        .or_else(|| failure.shadowed())
        .or_else(|| failure.unmet())
        .or_else(|| failure.namesake())
        .or_else(|| failure.unfit_option())
        .or_else(|| failure.files_gone())
        .or_else(|| failure.absent())
        .or_else(|| failure.other_imports())
        .or_else(|| failure.named_option())
        .or_else(|| failure.refused_version())
        .or_else(|| failure.fails_on_import())
        .or_else(|| failure.outdated_caller())
}

/// An interpreter on this machine that the package accepts.
fn other_python(
    machine: &Machine<'_>,
    environment: &Environment,
    range: &str,
) -> Option<Observations> {
    let range: VersionSpecifiers = range.parse().ok()?;
    // Only major and minor are known, so it must fit from its first patch release or by its last.
    let fits = |python: &Interpreter| {
        format!("{}.99", python.version)
            .parse::<Version>()
            .is_ok_and(|last| range.contains(&last))
    };
    if fits(&environment.python) {
        return None;
    }
    machine.note("the other Pythons".to_owned());
    let mut fitting = Vec::from_iter(Interpreter::all(&machine.command).into_iter().filter(fits));
    // The nearest has the best chance of wheels for the project's other packages.
    let minor = |python: &Interpreter| {
        python
            .version
            .rsplit('.')
            .next()
            .and_then(|minor| minor.parse::<u32>().ok())
            .unwrap_or_default()
    };
    fitting.sort_by_key(|python| minor(python).abs_diff(minor(&environment.python)));
    let python = fitting.first()?;
    Some(vec![
        word("inspect.python_fault", "needs-other-python"),
        read("inspect.requirement", &range.to_string()),
        read("inspect.provider", &python.version),
        nearby_path("inspect.interpreter", &python.program),
    ])
}

impl Failure<'_, '_, '_> {
    fn is_named(&self, one: &Distribution) -> bool {
        let mut words = self.words.iter();
        words.any(|word| {
            normalised(word) == one.name
                || self.environment.has_module(word) && one.has_module(word)
        })
    }

    fn is_involved(&self, one: &Distribution) -> bool {
        self.callers.iter().any(|caller| caller.name == one.name) || self.is_named(one)
    }

    /// A script's folder comes first on `sys.path`.
    fn shadowed(&self) -> Option<Observations> {
        let module = self.scope.plain_value("inspect_named_module")?;
        let script = self
            .machine
            .resolve(&self.scope.plain_value("py_entry_file")?, self.scope)?;
        let file =
            Some(script.with_file_name(format!("{module}.py"))).filter(|file| file.is_file())?;
        let is_own = !self
            .environment
            .folders
            .iter()
            .any(|folder| file.starts_with(folder));
        (is_own
            && (self.environment.has_module(&module)
                || self.environment.python.has_standard_module(&module)))
        .then(|| {
            vec![
                word("inspect.python_fault", "shadowed"),
                nearby_path("inspect.python_file", &file),
                read("inspect.provider", &module),
                nearby_path(
                    "inspect.copy",
                    &file.with_file_name(format!("my_{module}.py")),
                ),
            ]
        })
    }

    /// A package that is named like the module is installed in place of the well-known one: `jwt` for `PyJWT`.
    fn namesake(&self) -> Option<Observations> {
        let (module, wanted) = (
            self.scope.plain_value("inspect_named_module")?,
            self.scope.plain_value("inspect_named_package")?,
        );
        let installed = self
            .environment
            .named(&module)
            .filter(|one| one.has_module(&module))?;
        (!normalised(&wanted).starts_with(&installed.name)).then(|| {
            vec![
                word("inspect.python_fault", "namesake"),
                read("inspect.provider", &installed.name),
                read("inspect.requirement", &wanted),
            ]
        })
    }
}

fn top_of(module: &str) -> &str {
    module.split('.').next().unwrap_or(module)
}
