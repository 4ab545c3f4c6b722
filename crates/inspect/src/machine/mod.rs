//! Looks at the machine on which a command failed.
//!
//! Each check is a function that asks the match's facts whether it applies, reads files, and gives `inspect.` facts.
//! `knowledge/proofs/` turns those into causes.

mod archive;
mod build_files;
mod cargo;
mod command;
mod conda;
mod disk;
mod display;
mod files;
mod gpu;
mod includes;
mod java;
mod libraries;
mod libstdcxx;
mod link;
mod node;
mod npm;
mod package_files;
mod packages;
mod pkg_config;
mod program;
mod python;
mod registrar;
mod script;
mod sources;
mod system;
mod variables;

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::fault::shown;
use super::log::{LogContext, LogInspector};
use super::search::is_in_system;
use command::Command;
use disk::Disk;
use triage_engine::catalogue::knowledge::Knowledge;
use triage_engine::facts::{Inspector, Observations, Scope};
use triage_engine::template::Text;

/// Once the searches of folders and libraries have taken this long, they give up.
const SEARCH_TIME: Duration = Duration::from_millis(800);

type Check = fn(&Machine<'_>, &Scope<'_>) -> Option<Observations>;

/// They all give `inspect.fault`, so the first that finds one counts.
const NATIVE_CHECKS: &[Check] = &[
    link::undefined_reference,
    files::header,
    files::library,
    link::numbered_library,
    package_files::other_pkg_config,
    package_files::check,
    files::jni_function,
    script::moved_environment,
];
const OTHER_CHECKS: &[Check] = &[
    registrar::dropped_member,
    libstdcxx::newer_copy,
    packages::missing,
    includes::other_packages,
    program::make_target,
    program::qt_major,
    python::check,
    node::engines,
    java::main_class,
    npm::script,
    npm::local_program,
    cargo::doubled_crate,
    cargo::hidden_rustup,
    display::check,
    variables::stale_home,
    variables::rejected_flag,
    gpu::check,
    gpu::compiler,
];

pub struct Machine<'a> {
    binaries: LogInspector<'a>,
    command: Command,
    search_time: SearchTime,
    looked_at: RefCell<Vec<String>>,
    disk: OnceCell<Disk>,
    system: OnceCell<system::System>,
    gpu: OnceCell<gpu::Gpu>,
    packages: packages::Packages,
    pythons: python::Environments,
    link: OnceCell<Option<Observations>>,
}

/// What is left of [`SEARCH_TIME`].
#[derive(Default)]
struct SearchTime(std::cell::Cell<Duration>);

impl SearchTime {
    /// Runs one step of a search, unless the time is spent.
    fn spend<T>(&self, step: impl FnOnce() -> T) -> Option<T> {
        let start = (self.0.get() < SEARCH_TIME).then(Instant::now)?;
        let result = step();
        self.0.update(|spent| spent + start.elapsed());
        Some(result)
    }
}

impl<'a> Machine<'a> {
    pub fn new(knowledge: &'a Knowledge, context: LogContext) -> Self {
        let command = Command::new(&context.command);
        Self {
            binaries: LogInspector::new(knowledge, context, command.environment.clone()),
            command,
            search_time: SearchTime::default(),
            looked_at: RefCell::default(),
            disk: OnceCell::new(),
            system: OnceCell::new(),
            gpu: OnceCell::new(),
            packages: packages::Packages::default(),
            pythons: python::Environments::default(),
            link: OnceCell::new(),
        }
    }

    /// The binaries whose loading it has followed.
    pub fn examined(&self) -> Vec<PathBuf> {
        self.binaries.examined()
    }

    fn note(&self, what: String) {
        let mut looked_at = self.looked_at.borrow_mut();
        if !looked_at.contains(&what) {
            looked_at.push(what);
        }
    }

    fn disk(&self) -> &Disk {
        self.disk.get_or_init(|| Disk::new(self))
    }

    /// A path from the log or the command, which may be relative to a folder that the build entered.
    fn resolve(&self, path: &str, scope: &Scope<'_>) -> Option<PathBuf> {
        let entered = scope.plain_values("inspect_folders");
        let folders = entered.into_iter().rev().map(PathBuf::from);
        let folders = folders.chain(self.command.folders());
        let mut folders = folders
            .chain([PathBuf::new()])
            .chain(self.binaries.context.folders.clone());
        folders.find_map(|folder| Some(folder.join(path)).filter(|path| path.exists()))
    }
}

impl Inspector for Machine<'_> {
    fn observe(&self, scope: &Scope<'_>) -> Observations {
        if self.command.runs_elsewhere() {
            return Vec::new();
        }
        let native = NATIVE_CHECKS.iter().find_map(|check| check(self, scope));
        let mut facts = native.unwrap_or_else(|| self.binaries.observe(scope));
        facts.extend(conda::owner(self, &facts).into_iter().flatten());
        let others = OTHER_CHECKS.iter().filter_map(|check| check(self, scope));
        facts.extend(others.flatten());
        facts.extend(self.command.text().map(|text| ("inspect.command", text)));
        facts
    }

    fn system_fact(&self, name: &str, scope: &Scope<'_>) -> Option<String> {
        if self.command.runs_elsewhere() {
            return None;
        }
        system::fact(self, name)
            .or_else(|| python::fact(self, name, scope))
            .or_else(|| build_files::fact(self, name, scope))
            .or_else(|| gpu::fact(self, name))
    }

    fn has_installed(&self, command: &[String], scope: &Scope<'_>) -> bool {
        !self.command.runs_elsewhere()
            && (packages::has_installed(self, command)
                || python::has_installed(self, command, scope))
    }

    fn adapt(&self, fix: &mut Vec<Text>, scope: &Scope<'_>) {
        if !self.command.runs_elsewhere() {
            system::adapt(fix);
            build_files::adapt(self, fix, scope);
            python::adapt(self, fix, scope);
        }
    }

    fn looked_at(&self) -> Vec<String> {
        let binaries = self.examined().into_iter();
        let binaries = binaries
            .filter(|path| !is_in_system(path))
            .map(|path| short(&path));
        let mut all = self.looked_at.borrow().clone();
        all.extend(binaries.take(3).map(|path| format!("how {path} loads")));
        if self.search_time.0.get() >= SEARCH_TIME {
            all.push("not every folder and library, for lack of time".to_owned());
        }
        all
    }
}

/// A fact whose value is in our own words.
fn word(fact: &'static str, word: &str) -> (&'static str, Text) {
    (fact, Text::written(word))
}

/// A fact whose value is read from a file.
fn read(fact: &'static str, value: &str) -> (&'static str, Text) {
    (fact, Text::reported(value))
}

/// For a command or a variable, which a build may use in another folder.
fn path(fact: &'static str, path: &Path) -> (&'static str, Text) {
    read(fact, &shown(path))
}

/// For the reader, or a command that is run here.
fn nearby_path(fact: &'static str, path: &Path) -> (&'static str, Text) {
    read(fact, &short(path))
}

/// Relative if it is below the current folder.
fn short(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let below = path.strip_prefix(here).ok();
    shown(below.filter(|rest| *rest != Path::new("")).unwrap_or(path))
}

/// Words for a command line, each quoted when it is shown. An option's name is ours: a read value cannot begin one.
fn arguments<'w>(words: impl IntoIterator<Item = (&'w str, String)>) -> Text {
    let mut text = Text::default();
    for (index, (option, value)) in words.into_iter().enumerate() {
        text.append(Text::written(&format!(
            "{}{option}",
            if index == 0 { "" } else { " " }
        )));
        text.append(Text::reported(&value));
    }
    text
}

/// `NAME=a:b`. A long value is cut when it is shown, so each folder is one of its own.
fn path_variable(name: &str, folders: &[String]) -> Text {
    let mut text = Text::written(name);
    for (index, folder) in folders.iter().enumerate() {
        text.append(Text::written(if index == 0 { "=" } else { ":" }));
        text.append(Text::reported(folder));
    }
    text
}

/// The sorted paths in a folder; none if it cannot be read.
pub(crate) fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// None unless it is a regular file of text. Opening a pipe could block.
fn text_of(path: impl AsRef<Path>) -> Option<String> {
    let path = Some(path.as_ref()).filter(|path| path.is_file())?;
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}

/// The rest of the first line that starts with `key`.
fn field<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let value = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim().trim_matches('"'))
}
