//! Inspects the binaries that a log names, where they exist on this machine.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::analysis::Analysis;
use super::elf::Elf;
use super::search::{Environment, find_program, is_in_system};
use triage_engine::catalogue::knowledge::Knowledge;
use triage_engine::facts::{Observations, Scope};

/// The most binaries that are inspected for one error.
const MAX_FILES: usize = 12;

/// What the user knows beyond the log.
#[derive(Default)]
pub struct LogContext {
    /// Programs that may have printed it, likeliest first.
    pub programs: Vec<Rc<Elf>>,
    /// What the host of a plug-in had loaded.
    pub with: Vec<Rc<Elf>>,
    /// Where relative paths may start, besides the current folder.
    pub folders: Vec<PathBuf>,
    /// The command that failed, if `triage` ran it.
    pub command: Vec<String>,
}

pub struct LogInspector<'a> {
    pub(crate) knowledge: &'a Knowledge,
    pub context: LogContext,
    environment: Environment,
    opened: RefCell<HashMap<PathBuf, Option<Rc<Elf>>>>,
    /// By the paths of the file and of what was loaded before it.
    examined: RefCell<HashMap<Vec<PathBuf>, Rc<Analysis<'a>>>>,
}

impl LogInspector<'_> {
    pub fn observe(&self, scope: &Scope<'_>) -> Observations {
        let on_line = self.binaries(scope, "inspect_paths_on_line");
        let programs = || {
            on_line
                .iter()
                .chain(&self.context.programs)
                .filter(|elf| elf.dynamic.is_program)
        };
        let near = [
            self.binaries(scope, "inspect_paths_near"),
            self.python_extensions(scope),
        ]
        .concat();
        let mut files: Vec<&Rc<Elf>> = Vec::new();
        for file in on_line.iter().chain(&self.context.programs).chain(&near) {
            if files.len() < MAX_FILES && !files.iter().any(|known| known.path == file.path) {
                files.push(file);
            }
        }
        let with = |file: &Elf| {
            let known = self.context.with.iter().chain(programs().take(1));
            known
                .filter(|elf| elf.architecture == file.architecture)
                .cloned()
                .collect::<Vec<_>>()
        };
        let mut files = files.into_iter();
        let found = if let Some(symbol) = scope.value("symbol") {
            files.find_map(|file| {
                undefined_symbol(
                    &*self.examine_as_loaded(scope, file, with(file))?,
                    &symbol.text.plain(),
                )
            })
        } else if scope.value("inspect_registry").is_some() {
            // The compiler and the shell are named in a log too, and their libraries prove nothing.
            let is_given = |file: &Rc<Elf>| {
                self.context
                    .with
                    .iter()
                    .any(|given| given.path == file.path)
            };
            let mut programs = files.filter(|file| {
                file.dynamic.is_program && (!is_in_system(&file.path) || is_given(file))
            });
            programs.find_map(|file| {
                Some(
                    self.examine_as_loaded(scope, file, with(file))?
                        .dependencies(),
                )
            })
        } else {
            let line = scope
                .value("inspect_line")
                .map(|line| line.text.plain())
                .unwrap_or_default();
            let words: Vec<_> = line
                .split(|c: char| !c.is_alphanumeric() && !"_.+-".contains(c))
                .collect();
            let mut faults =
                files.flat_map(|file| self.examine(scope, file, with(file)).loading_faults());
            faults
                .find(|fault| {
                    fault
                        .subjects
                        .iter()
                        .any(|subject| words.contains(&&**subject))
                })
                .map(|fault| fault.facts)
        };
        found.unwrap_or_default()
    }
}

fn undefined_symbol(analysis: &Analysis<'_>, symbol: &str) -> Option<Observations> {
    let name = symbol.split('@').next()?;
    if analysis.absent_hosts().iter().any(|host| host.owns(name)) {
        return None;
    }
    let (requester, import) = analysis
        .unresolved()
        .into_iter()
        .find(|(_, import)| import.name == name.as_bytes())?;
    Some(analysis.undefined_symbol(requester, &import).facts)
}

impl<'a> LogInspector<'a> {
    pub fn new(knowledge: &'a Knowledge, context: LogContext, environment: Environment) -> Self {
        Self {
            knowledge,
            context,
            environment,
            opened: RefCell::default(),
            examined: RefCell::default(),
        }
    }

    /// The files that it has examined, in order of their paths.
    pub fn examined(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self
            .examined
            .borrow()
            .keys()
            .map(|paths| paths[0].clone())
            .collect();
        paths.sort();
        paths.dedup();
        paths
    }

    fn examine(&self, scope: &Scope<'_>, file: &Rc<Elf>, with: Vec<Rc<Elf>>) -> Rc<Analysis<'a>> {
        let key = [file]
            .into_iter()
            .chain(&with)
            .map(|elf| elf.path.clone())
            .collect();
        let examine = || {
            Rc::new(Analysis::new(
                self.knowledge,
                file.clone(),
                &with,
                &self.environment_of_build(scope),
            ))
        };
        self.examined
            .borrow_mut()
            .entry(key)
            .or_insert_with(examine)
            .clone()
    }

    /// With the `-L` folders of the log and of the command in `LIBRARY_PATH`, which is searched for copies.
    fn environment_of_build(&self, scope: &Scope<'_>) -> Environment {
        let words = self.context.command.iter().flat_map(|one| one.split(' '));
        let mut folders = self.environment.folders("LIBRARY_PATH");
        folders.extend(words.filter_map(|word| Some(word.strip_prefix("-L")?.into())));
        folders.extend(texts(scope, "inspect_link_folders"));
        let mut environment = self.environment.clone();
        if let Ok(list) = std::env::join_paths(folders) {
            environment.set("LIBRARY_PATH", list.to_string_lossy().into());
        }
        environment
    }

    /// The log shows that all libraries were found. One that the search misses was loaded by the
    /// host, as PyTorch's are; that is taken to be the copy nearby if there is only one.
    fn examine_as_loaded(
        &self,
        scope: &Scope<'_>,
        file: &Rc<Elf>,
        mut with: Vec<Rc<Elf>>,
    ) -> Option<Rc<Analysis<'a>>> {
        let first = self.examine(scope, file, with.clone());
        for missing in &first.process.missing {
            let mut copies = first.copies_of(&missing.name);
            with.push(Rc::new(copies.next().filter(|_| copies.next().is_none())?));
        }
        Some(self.examine(scope, file, with)).filter(|analysis| analysis.process.missing.is_empty())
    }

    fn binaries(&self, scope: &Scope<'_>, fact: &str) -> Vec<Rc<Elf>> {
        let entered = texts(scope, "inspect_folders");
        let find = |name: &PathBuf| {
            let folders = [Path::new("")].into_iter().chain(
                entered
                    .iter()
                    .chain(&self.context.folders)
                    .map(PathBuf::as_path),
            );
            folders
                .map(|folder| folder.join(name))
                .chain(find_program(name))
                .find_map(|path| self.open(path))
        };
        texts(scope, fact).iter().filter_map(find).collect()
    }

    /// Python does not say which extension missed a library, but its traceback names the package.
    fn python_extensions(&self, scope: &Scope<'_>) -> Vec<Rc<Elf>> {
        let packages = texts(scope, "inspect_python_folder");
        let files = packages
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut extensions: Vec<_> = files
            .filter(|path| path.extension().is_some_and(|extension| extension == "so"))
            .collect();
        extensions.sort();
        extensions
            .into_iter()
            .take(MAX_FILES)
            .filter_map(|path| self.open(path))
            .collect()
    }

    fn open(&self, path: PathBuf) -> Option<Rc<Elf>> {
        self.opened
            .borrow_mut()
            .entry(path)
            .or_insert_with_key(|path| Elf::open(path).ok().map(Rc::new))
            .clone()
    }
}

fn texts(scope: &Scope<'_>, fact: &str) -> Vec<PathBuf> {
    let values = scope.plain_values(fact);
    values.into_iter().map(PathBuf::from).collect()
}
