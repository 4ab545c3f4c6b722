//! What in a Python environment explains an exception.

mod missing;

use std::path::{Path, PathBuf};

use pep508_rs::Requirement;
use pep508_rs::pep440_rs::{Version, VersionSpecifiers, release_specifiers_to_ranges};

use super::distributions::{Distribution, Environment, argument, normalised, specifiers};
use super::environment;
use super::interpreter::Interpreter;
use crate::elf::file_name;
use crate::machine::{Machine, arguments, nearby_path, path, read, text_of, word};
use triage_engine::facts::{Observations, Scope};

/// A traceback's frames stand within so many lines before its exception.
const TRACEBACK_LINES: u64 = 200;
/// Metadata has no date, but lists the Pythons of its day, and there is one a year.
const OUTDATED_YEARS: u32 = 2;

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

    fn extension_for_other_python(&self) -> Option<Observations> {
        let ours = &self.environment.python.version;
        let named = self
            .words
            .iter()
            .filter_map(|word| self.environment.named(word));
        let mut involved = self.callers.iter().copied().chain(named);
        let wheel =
            involved.find_map(|one| Some((one, one.built_for().filter(|theirs| theirs != ours)?)));
        let (mut facts, theirs) = match wheel {
            Some((one, theirs)) => {
                let folder = one.info.parent()?;
                let is_foreign = !self
                    .environment
                    .python
                    .package_folders()
                    .iter()
                    .any(|own| own == folder);
                let mut facts = vec![
                    read("inspect.asker", &one.label()),
                    read("inspect.requirement", &one.name),
                ];
                facts.extend(is_foreign.then(|| path("inspect.folder", folder)));
                (facts, theirs)
            }
            None => {
                let stem = format!("{}.cpython-3", self.missing.as_ref()?.rsplit('.').next()?);
                let files = Vec::from_iter(
                    self.machine
                        .disk()
                        .project_files(|name| name.starts_with(&stem) && name.ends_with(".so")),
                );
                let version = |file: &PathBuf| {
                    format!(
                        "3.{}",
                        String::from_iter(
                            file_name(file)[stem.len()..]
                                .chars()
                                .take_while(char::is_ascii_digit)
                        )
                    )
                };
                let file = files
                    .first()
                    .filter(|_| files.iter().all(|file| version(file) != *ours))?;
                let mut facts = vec![nearby_path("inspect.python_file", file)];
                facts.extend(self.bundled(file).into_iter().flatten());
                (facts, version(file))
            }
        };
        let mut others = Interpreter::all(&self.machine.command).into_iter();
        facts.extend(
            others
                .find(|one| one.version == theirs)
                .map(|one| nearby_path("inspect.interpreter", &one.program)),
        );
        facts.extend([
            word("inspect.python_fault", "built-for-other-python"),
            read("inspect.provider", &theirs),
        ]);
        Some(facts)
    }

    /// The package of a file that `pip install --target` put among the project's.
    fn bundled(&self, extension: &Path) -> Option<Observations> {
        let module = top_of(self.missing.as_ref()?);
        let folder = extension
            .ancestors()
            .find(|folder| folder.ends_with(module))?
            .parent()?;
        let bundle = Environment::read(self.environment.python.clone(), vec![folder.to_owned()]);
        let mut distributions = bundle.distributions.iter();
        let owner =
            distributions.find(|one| one.info.starts_with(folder) && one.has_module(module))?;
        Some(vec![
            read(
                "inspect.requirement",
                &format!("{}=={}", owner.name, owner.version),
            ),
            nearby_path("inspect.copy_folder", folder),
        ])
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

    /// A package in the traceback asks for another version than is there, as `pip check` would say.
    fn unmet(&self) -> Option<Observations> {
        let environment = self.environment;
        let lacks_package = self
            .missing
            .as_ref()
            .is_some_and(|module| !environment.has_module(top_of(module)));
        let named = self.words.iter().filter_map(|word| environment.named(word));
        self.callers.iter().copied().chain(named).find_map(|asker| {
            let mut unmet = environment.requirements_of(asker);
            // An absent one may have a twin, such as `opencv-python-headless`, so it counts only if a module is missing.
            unmet.retain(|one| {
                !environment.satisfies(one)
                    && (lacks_package || environment.named(one.name.as_ref()).is_some())
            });
            let is_culprit = |one: &&Requirement| match environment.named(one.name.as_ref()) {
                Some(provider) => !lacks_package && self.is_involved(provider),
                None => self.provides_missing(one),
            };
            let fails_on_import =
                !lacks_package && self.scope.value("inspect_python_import").is_some();
            let culprit = unmet
                .iter()
                .copied()
                .find(is_culprit)
                .or(unmet.first().copied().filter(|_| fails_on_import))?;
            let installed = environment.named(culprit.name.as_ref());
            let mut facts = vec![
                read("inspect.asker", &asker.label()),
                read("inspect.requirement", &argument(culprit)),
            ];
            facts.extend(installed.map(|one| read("inspect.provider", &one.label())));
            let rival = self.rival(asker, culprit);
            let wanted = match rival {
                Some(rival) => vec![asker.name.clone(), rival.name.clone()],
                None => unmet.iter().map(|one| argument(one)).collect(),
            };
            facts.push(word(
                "inspect.python_fault",
                if rival.is_some() {
                    "requirements-clash"
                } else {
                    "requirement-unmet"
                },
            ));
            facts.extend(rival.map(|rival| read("inspect.rival", &rival.label())));
            facts.push((
                "inspect.flags",
                arguments(wanted.into_iter().map(|one| ("", one))),
            ));
            Some(facts)
        })
    }

    /// The file that failed uses an optional dependency, which is there in a version that its package refuses.
    fn unfit_option(&self) -> Option<Observations> {
        let (environment, file) = (
            self.environment,
            self.last_file.filter(|_| self.missing.is_none())?,
        );
        let (asker, source) = (environment.owner_of(file)?, text_of(file)?);
        environment
            .options_of(asker)
            .into_iter()
            .find_map(|wanted| {
                let installed = environment
                    .named(wanted.name.as_ref())
                    .filter(|_| !environment.satisfies(wanted))?;
                let module = installed.name.replace('-', "_");
                let uses = [format!("import {module}"), format!("from {module}")];
                uses.iter().any(|words| source.contains(words)).then(|| {
                    vec![
                        word("inspect.python_fault", "requirement-unmet"),
                        read("inspect.asker", &asker.label()),
                        read("inspect.requirement", &argument(wanted)),
                        read("inspect.provider", &installed.label()),
                        read("inspect.flags", &argument(wanted)),
                    ]
                })
            })
    }

    /// Another package that meeting this requirement would break.
    fn rival(&self, asker: &Distribution, wanted: &Requirement) -> Option<&Distribution> {
        let range = |one: &Requirement| specifiers(one).cloned().map(release_specifiers_to_ranges);
        let ours = range(wanted)?;
        let clashes = |one: &&Requirement| {
            one.name == wanted.name
                && self.environment.satisfies(one)
                && range(one).is_some_and(|theirs| theirs.is_disjoint(&ours))
        };
        let mut others = self
            .environment
            .distributions
            .iter()
            .filter(|other| other.name != asker.name);
        others.find(|other| self.environment.requirements_of(other).iter().any(clashes))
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

    /// This proves no cause. It names the package that the project imported.
    fn fails_on_import(&self) -> Option<Observations> {
        self.scope.value("inspect_python_import")?;
        let imported = self.callers.last()?;
        Some(self.too_old("fails-on-import", imported))
    }

    /// This proves no cause either. The exception comes from a package that is years newer than the one that called it.
    fn outdated_caller(&self) -> Option<Observations> {
        let (caller, callee) = self.callers.windows(2).find_map(|pair| {
            let years = pair[0]
                .newest_python()?
                .checked_sub(pair[1].newest_python()?)?;
            (years >= OUTDATED_YEARS).then_some((pair[1], pair[0]))
        })?;
        let mut facts = self.too_old("outdated-caller", caller);
        facts.push(read("inspect.provider", &callee.label()));
        Some(facts)
    }

    fn too_old(&self, fault: &str, package: &Distribution) -> Observations {
        let mut facts = vec![
            word("inspect.python_fault", fault),
            read("inspect.asker", &package.label()),
            read("inspect.requirement", &package.name),
            nearby_path("inspect.interpreter", &self.environment.python.program),
            read("inspect.present", &package.version),
        ];
        // Python 3.N came late in the year 2011 + N, and a package may take a year to list it.
        let year = package
            .newest_python()
            .map(|minor| minor.saturating_add(2013));
        facts.extend(year.map(|year| word("inspect.year", &year.to_string())));
        facts
    }
}

fn top_of(module: &str) -> &str {
    module.split('.').next().unwrap_or(module)
}
