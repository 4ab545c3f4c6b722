//! Faults that stop the loader before it binds a symbol: the architecture, libraries and their versions.

use std::path::Path;

use super::analysis::Analysis;
use super::elf::{Architecture, Elf, NeededVersion, Unreadable, file_name};
use super::fault::{Fault, shown};
use super::process::Missing;
use super::search::Via;
use triage_engine::version;

const NOT_FOUND: &str = "cannot open shared object file: No such file or directory";
const MAX_LISTED: usize = 12;
const MAX_SYMBOLS_NAMED: usize = 3;
/// Each costs a search, and the first few are enough.
const MAX_LIBRARIES: usize = 32;

/// A library that cannot be loaded into a process of that architecture.
pub fn other_architecture(
    requester: &Elf,
    name: &str,
    library: &Path,
    present: Architecture,
    wanted: Architecture,
) -> Fault {
    let reason = match (wanted.is_64, present.is_64) {
        (true, false) => "wrong ELF class: ELFCLASS32",
        (false, true) => "wrong ELF class: ELFCLASS64",
        _ => NOT_FOUND,
    };
    library_fault("other-architecture", requester, name, reason)
        .with_path("inspect.library", library)
        .with_word("inspect.present", &present.to_string())
        .with_word("inspect.wanted", &wanted.to_string())
}

fn library_fault(kind: &'static str, requester: &Elf, name: &str, reason: &str) -> Fault {
    let message = format!(
        "{}: error while loading shared libraries: {name}: {reason}",
        shown(&requester.path)
    );
    Fault::new(kind, requester, message).about(vec![file_name(name.as_ref())])
}

impl Analysis<'_> {
    pub fn loading_faults(&self) -> Vec<Fault> {
        if let Some(fault) = self.cannot_start() {
            return vec![fault];
        }
        let libraries = self
            .process
            .missing
            .iter()
            .take(MAX_LIBRARIES)
            .map(|missing| self.missing_library(missing));
        // musl has no symbol versions.
        let versioned = (0..self.process.objects.len()).filter(|_| !self.process.loader.is_musl);
        libraries
            .chain(versioned.flat_map(|index| self.missing_versions(index)))
            .map(|fault| fault.with_privilege(self.process.loader.privilege))
            .collect()
    }

    fn cannot_start(&self) -> Option<Fault> {
        let file = self.file();
        let path = shown(&file.path);
        let interpreter = file
            .dynamic
            .interpreter
            .as_ref()
            .filter(|_| file.dynamic.is_program);
        // With its loader or C library installed, a foreign file runs under an emulator.
        let has_runtime = match interpreter {
            Some(interpreter) => Elf::open_for(interpreter, file.architecture).is_ok(),
            None => self.process.objects.len() > 1 && self.process.missing.is_empty(),
        };
        let fault = match Architecture::of_this_machine()
            .filter(|machine| !machine.runs(file.architecture))
        {
            _ if has_runtime => return None,
            Some(machine) if !file.dynamic.is_program => other_architecture(
                file,
                &file.file_name(),
                &file.path,
                file.architecture,
                machine,
            ),
            Some(machine) => Fault::new(
                "foreign-program",
                file,
                format!("{path}: cannot execute binary file: Exec format error"),
            )
            .with_word("inspect.present", &file.architecture.to_string())
            .with_word("inspect.wanted", &machine.to_string()),
            None => Fault::new(
                "interpreter-missing",
                file,
                format!("{path}: cannot execute: required file not found"),
            )
            .with_path("inspect.wanted", interpreter?),
        };
        Some(fault.about(vec![file.file_name()]))
    }

    fn missing_library(&self, missing: &Missing) -> Fault {
        let requester = &self.process.objects[missing.requester];
        let fault = |kind, reason| library_fault(kind, &requester.elf, &missing.name, reason);
        let wanted = self.process.loader.architecture;
        let copy = self.copies_of(&missing.name).next();
        let mut fault = match (&missing.refused, &copy) {
            (Some((path, Unreadable::OtherArchitecture(present))), _) => {
                other_architecture(&requester.elf, &missing.name, path, *present, wanted)
            }
            (Some((path, why)), _) => {
                let (kind, reason) = match why {
                    Unreadable::Io(_) => (
                        "library-unreadable",
                        "cannot open shared object file: Permission denied",
                    ),
                    Unreadable::OtherFormat(what)
                        if what.contains("Mach-O") || what.contains("PE file") =>
                    {
                        ("library-of-other-system", "invalid ELF header")
                    }
                    _ => ("library-damaged", "invalid ELF header"),
                };
                fault(kind, reason)
                    .with_path("inspect.library", path)
                    .with_word("inspect.difference", &why.to_string())
            }
            (None, Some(copy)) if self.is_on_an_ancestors_runpath(missing, &copy.path) => {
                fault("library-elsewhere", NOT_FOUND)
                    .with_word("inspect.found_through", Via::Runpath.into())
            }
            (None, Some(_)) => fault("library-elsewhere", NOT_FOUND),
            (None, None) => match self.other_version_of(&missing.name) {
                Some(other) if other.library_name() == missing.name => {
                    fault("library-link-missing", NOT_FOUND)
                        .with_copy(&other.path, &requester.origin)
                }
                Some(other) => fault("library-other-version", NOT_FOUND)
                    .with_path("inspect.library", &other.path)
                    .with("inspect.present", &other.library_name()),
                None => fault("library-absent", NOT_FOUND),
            },
        };
        if let Some(copy) = copy {
            fault = fault.with_copy(&copy.path, &requester.origin);
        }
        let fault = self.hosts.iter().fold(fault, |fault, host| {
            fault.with_word("inspect.plugin_of", host.name())
        });
        let skips_defaults = self.process.loader.skips_default_folders(&requester.elf);
        let fault = if skips_defaults {
            fault.with_word("inspect.nodeflib", "yes")
        } else {
            fault
        };
        fault.with_list("inspect.searched", &self.searched(missing))
    }

    /// The same library under another number, or under no name that the loader asks for.
    fn other_version_of(&self, name: &str) -> Option<Elf> {
        let stem = format!("{}.so", name.split_once(".so")?.0);
        let related = self
            .nearby()
            .iter()
            .filter(|neighbour| file_name(&neighbour.path).starts_with(&stem));
        let usable = related.filter_map(|neighbour| {
            Elf::open_for(&neighbour.path, self.process.loader.architecture).ok()
        });
        usable.min_by_key(|elf| elf.library_name() != name)
    }

    /// `RUNPATH`, unlike `RPATH`, does not serve the dependencies of dependencies.
    fn is_on_an_ancestors_runpath(&self, missing: &Missing, copy: &Path) -> bool {
        let chain = self.process.chain(missing.requester);
        let mut places =
            (1..chain.len()).flat_map(|start| self.process.loader.places(&chain[start..]));
        places.any(|(folder, via)| {
            via == Via::Runpath && folder.canonicalize().ok().as_deref() == copy.parent()
        })
    }

    fn searched(&self, missing: &Missing) -> Vec<String> {
        let (loader, chain) = (&self.process.loader, self.process.chain(missing.requester));
        let places = if missing.name.contains('/') {
            loader.candidates(&missing.name, &chain)
        } else {
            loader.places(&chain)
        };
        let mut listed = Vec::new();
        for place in places.iter().map(|(place, _)| shown(place)) {
            if !listed.contains(&place) {
                listed.push(place);
            }
        }
        if listed.len() > MAX_LISTED {
            let left_out = listed.split_off(MAX_LISTED - 1).len();
            listed.push(format!("and {left_out} more"));
        }
        listed
    }

    /// One fault for each library and family of versions, such as `GLIBCXX_`, about the newest that is missing.
    fn missing_versions(&self, requester: usize) -> Vec<Fault> {
        let mut missing: Vec<(usize, &NeededVersion)> = Vec::new();
        for needed in &self.process.objects[requester].elf.dynamic.needed_versions {
            let library = self.process.named(&needed.library).filter(|&index| {
                let library = &self.process.objects[index].elf;
                // The loader only warns of a library that has no versions at all.
                !needed.is_weak
                    && !library.dynamic.defined_versions.is_empty()
                    && !library.defines_version(&needed.name)
            });
            missing.extend(library.map(|library| (library, needed)));
        }
        missing.sort_by_key(|(library, needed)| {
            (
                *library,
                family(&needed.name),
                std::cmp::Reverse(number(&needed.name)),
            )
        });
        let families =
            missing.chunk_by(|a, b| a.0 == b.0 && family(&a.1.name) == family(&b.1.name));
        let fault = |same: &[(usize, &NeededVersion)]| {
            self.missing_version(requester, same[0].0, &same[0].1.name)
                .about(same.iter().map(|(_, needed)| needed.name.clone()).collect())
        };
        families.take(MAX_LIBRARIES).map(fault).collect()
    }

    fn missing_version(&self, requester: usize, index: usize, wanted: &str) -> Fault {
        let (requester, library) = (
            &self.process.objects[requester],
            &self.process.objects[index],
        );
        let message = format!(
            "{}: version `{wanted}' not found (required by {})",
            shown(&library.elf.path),
            shown(&requester.elf.path)
        );
        let shadowed = self
            .process
            .shadowed_by(index)
            .into_iter()
            .find(|(copy, _)| copy.defines_version(wanted));
        let fault = match shadowed {
            Some((copy, _)) => Fault::new("version-shadowed", &requester.elf, message)
                .with_copy(&copy.path, &requester.origin),
            None => Fault::new("version-missing", &requester.elf, message),
        };
        let defined = library
            .elf
            .dynamic
            .defined_versions
            .iter()
            .map(|(_, name)| name);
        let newest = defined
            .filter(|name| family(name) == family(wanted))
            .max_by_key(|name| number(name));
        let imports = requester.elf.imports();
        let users = imports
            .iter()
            .filter(|import| import.version.is_some_and(|version| version.name == wanted));
        let users: Vec<_> = users
            .take(MAX_SYMBOLS_NAMED)
            .map(|import| triage_engine::symbol::Symbol::parse(&import.text()).name)
            .collect();
        fault
            .with_library(library)
            .with("inspect.wanted", wanted)
            .with_list("inspect.present", newest.cloned().as_slice())
            .with_list("inspect.needed_for", &users)
    }
}

/// `GLIBC_` for `GLIBC_2.34`.
fn family(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

fn number(name: &str) -> Option<Vec<u64>> {
    version::parse(&name[family(name).len()..])
}
