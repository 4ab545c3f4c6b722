//! Why a module or an optional package is not there.

use std::collections::BTreeSet;
use std::path::Path;

use pep508_rs::Requirement;

use super::{Failure, top_of};
use crate::machine::command::program;
use crate::machine::python::distributions::{Distribution, Environment, argument, normalised};
use crate::machine::python::interpreter::Interpreter;
use crate::machine::python::{active_prefixes, pins};
use crate::machine::{entries, nearby_path, path, read, text_of, word};
use triage_engine::facts::Observations;

impl Failure<'_, '_, '_> {
    pub(super) fn provides_missing(&self, requirement: &Requirement) -> bool {
        let known = self.scope.plain_value("py_package");
        let module = self.missing.as_deref().map(top_of);
        let name = requirement.name.as_ref();
        let bare = name.trim_start_matches("python-").trim_start_matches("py");
        module
            .into_iter()
            .chain(known.as_deref())
            .map(normalised)
            .any(|one| one == name || one == bare)
    }

    /// This virtual environment's Python was built without a standard module that another of its version has.
    pub(super) fn built_without(&self) -> Option<Observations> {
        let (module, ours) = (self.missing.as_ref()?, &self.environment.python);
        if ours.venv.is_none() || !module.starts_with('_') || ours.has_standard_extension(module) {
            return None;
        }
        self.machine.note("the other Pythons".to_owned());
        let mut others = Interpreter::all(&self.machine.command).into_iter();
        let other =
            others.find(|one| one.version == ours.version && one.has_standard_extension(module))?;
        Some(vec![
            word("inspect.python_fault", "built-without-module"),
            nearby_path("inspect.interpreter", &other.program),
            nearby_path("inspect.folder", &ours.prefix),
        ])
    }

    /// The well-known packages that the project's file goes on to import and will not find, since Python stops at the first.
    pub(super) fn other_imports(&self) -> Option<Observations> {
        let missing = top_of(self.missing.as_ref().filter(|_| self.callers.is_empty())?);
        let file = self.last_file?;
        let source = text_of(file)?;
        let is_own = |module: &str| {
            let folder = file.with_file_name(module);
            folder.exists() || folder.with_extension("py").exists()
        };
        // An indented import may be optional.
        let statements = source.lines().filter_map(|line| {
            line.strip_prefix("import ")
                .or_else(|| line.strip_prefix("from ")?.split(' ').next())
        });
        let names = statements
            .flat_map(|names| names.split('#').take(1).flat_map(|names| names.split(',')));
        let modules = BTreeSet::from_iter(
            names.filter_map(|name| name.split_whitespace().next().map(top_of)),
        );
        let absent = modules.into_iter().filter(|&module| {
            module != missing
                && !is_own(module)
                && !self.environment.has_module(module)
                && !self.environment.python.has_standard_module(module)
        });
        // Another name may be the project's own module, and a stranger's package on PyPI.
        let known = self.machine.binaries.knowledge.table("python_packages")?;
        let package = |module| {
            let row = (known.look_up("modules", module, true))
                .or_else(|| known.look_up("name", module, false));
            let row = row.filter(|row| row.get("apt").is_none())?;
            Some(word(
                "inspect.other_packages",
                row.get("name")?.values().first()?,
            ))
        };
        let facts = Vec::from_iter(absent.filter_map(package));
        Some(facts).filter(|facts| !facts.is_empty())
    }

    /// Two packages share the module's folder, and uninstalling one took it from the other.
    pub(super) fn files_gone(&self) -> Option<Observations> {
        let module = top_of(self.missing.as_ref()?);
        let mut distributions = self.environment.distributions.iter();
        let is_gone = !self.environment.has_module(module);
        let owner = distributions.find(|one| is_gone && one.has_package(module))?;
        Some(vec![
            word("inspect.python_fault", "files-gone"),
            read("inspect.asker", &owner.label()),
            read(
                "inspect.requirement",
                &format!("{}=={}", owner.name, owner.version),
            ),
        ])
    }

    /// The exception says that something is not installed, and names an optional dependency of the package that raised it.
    pub(super) fn named_option(&self) -> Option<Observations> {
        self.scope.value("inspect_python_lacks")?;
        let environment = self.environment;
        let asker = self.callers.first().filter(|_| self.missing.is_none())?;
        let options = environment.options_of(asker);
        let mut named = self.words.iter().filter_map(|word| {
            let is_named = |one: &&&Requirement| one.name.as_ref() == normalised(word);
            options.iter().find(is_named)
        });
        let wanted = named.find(|one| environment.named(one.name.as_ref()).is_none())?;
        Some(extra_missing(asker, wanted, None))
    }

    /// The extra that is named like the part of the package that was imported, as `dask.dataframe` is.
    fn extra_in_traceback(&self, asker: &Distribution) -> Option<String> {
        let files = self.scope.plain_values("inspect_python_files");
        let mut parts = files
            .iter()
            .filter_map(|file| file.split_once("-packages/")?.1.split(['/', '.']).nth(1));
        let is_extra = |part: &&str| {
            part.parse().is_ok_and(|extra| {
                let extras = [extra];
                let mut markers = asker.requirements().iter().map(|one| &one.marker);
                markers
                    .any(|marker| marker.evaluate_extras(&extras) && !marker.evaluate_extras(&[]))
            })
        };
        parts.find(is_extra).map(str::to_owned)
    }

    /// The module is not in the environment. Something else here may have it, or know its package.
    pub(super) fn absent(&self) -> Option<Observations> {
        let module = top_of(self.missing.as_ref()?);
        if self.environment.has_module(module) {
            return None;
        }
        let fault = |kind| word("inspect.python_fault", kind);
        let active =
            active_prefixes(self.machine).filter_map(|prefix| Interpreter::of_prefix(&prefix));
        let has_module =
            |python: &Interpreter| Environment::read(python.clone(), Vec::new()).has_module(module);
        // A tool that the active environment lacks is the next case.
        let runs_python = self
            .machine
            .command
            .parts
            .iter()
            .any(|part| ["python", "python3"].contains(&&*part[0]));
        if let Some(python) = active.filter(|_| runs_python).find(has_module) {
            return Some(vec![
                fault("active-environment-hidden"),
                path("inspect.folder", &python.prefix),
            ]);
        }
        let venvs = entries(".")
            .into_iter()
            .filter(|folder| folder.join("pyvenv.cfg").is_file());
        let mut venvs = venvs.filter_map(|folder| Interpreter::of_prefix(&folder));
        if let Some(venv) = venvs.find(has_module) {
            let mut facts = vec![
                fault("in-other-environment"),
                nearby_path("inspect.folder", &venv.prefix),
                nearby_path("inspect.interpreter", &venv.program),
            ];
            // A tool such as pytest that the environment lacks is found further along `PATH`.
            let programs = self.machine.command.parts.iter().map(|part| program(part));
            let mut lacking = programs.filter(|name| !venv.program.with_file_name(name).exists());
            let tool = lacking.find_map(|name| self.environment.named(&name));
            facts.extend(tool.map(|tool| read("inspect.requirement", &tool.name)));
            return Some(facts);
        }
        let optional = self.callers.iter().find_map(|asker| {
            Some((
                asker,
                asker
                    .requirements()
                    .iter()
                    .find(|one| self.provides_missing(one) && !one.marker.evaluate_extras(&[]))?,
            ))
        });
        if let Some((asker, requirement)) = optional {
            let whole = self.extra_in_traceback(asker);
            let whole = whole.map(|extra| format!("{}[{extra}]=={}", asker.name, asker.version));
            return Some(extra_missing(asker, requirement, whole));
        }
        let mut listed = pins::listed().into_iter();
        if let Some(requirement) = listed.find(|one| self.provides_missing(one)) {
            return Some(vec![
                fault("requirements-not-installed"),
                read("inspect.requirement", &argument(&requirement)),
            ]);
        }
        // An installed package does not import the project's modules.
        let roots = [".", "src"].into_iter().filter(|_| {
            self.callers
                .iter()
                .all(|caller| ["pytest", "pluggy"].contains(&&*caller.name))
        });
        let is_package = |root: &&str| {
            entries(Path::new(root).join(module))
                .iter()
                .any(|file| file.extension().is_some_and(|end| end == "py"))
        };
        let root = std::path::absolute(roots.into_iter().find(is_package)?).ok()?;
        Some(vec![
            fault("project-not-on-path"),
            path("inspect.folder", &root),
        ])
    }
}

/// `whole` is the asker with its extra, to install in place of the one requirement.
fn extra_missing(
    asker: &Distribution,
    wanted: &Requirement,
    whole: Option<String>,
) -> Observations {
    let wanted = argument(wanted);
    vec![
        word("inspect.python_fault", "extra-missing"),
        read("inspect.asker", &asker.label()),
        read("inspect.requirement", &wanted),
        read("inspect.flags", &whole.unwrap_or(wanted)),
    ]
}
