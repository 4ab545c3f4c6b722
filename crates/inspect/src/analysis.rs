//! Simulates loading one file, and holds what the checks need to know about the result.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::elf::{Elf, Import, file_name};
use super::hosts::Host;
use super::nearby::{self, Neighbour};
use super::process::Process;
use super::search::Environment;
use triage_engine::catalogue::knowledge::Knowledge;

/// More libraries than this are not opened in the search for a symbol.
const MAX_OPENED: usize = 3000;

pub struct Analysis<'a> {
    pub process: Process,
    /// The file's index among the process's objects.
    pub subject: usize,
    /// The programs that it is a plug-in of.
    pub hosts: Vec<Host<'a>>,
    /// It needs libraries of its host that were not found, so what they define is unknown.
    pub lacks_host_parts: bool,
    /// Each object's index, if it has imports that nothing defines.
    with_unresolved: Vec<usize>,
    nearby: OnceCell<Vec<Neighbour>>,
    opened: OnceCell<Vec<(Elf, bool)>>,
}

impl<'a> Analysis<'a> {
    /// `with` is what the host has loaded already. All have the file's architecture.
    pub fn new(
        knowledge: &'a Knowledge,
        file: Rc<Elf>,
        with: &[Rc<Elf>],
        environment: &Environment,
    ) -> Self {
        let is_program = file.dynamic.is_program;
        let libraries = with.iter().filter(|elf| !elf.dynamic.is_program);
        let program = [&file]
            .into_iter()
            .chain(with)
            .find(|elf| elf.dynamic.is_program);
        let mut files = program
            .into_iter()
            .chain(libraries.clone())
            .chain([&file])
            .cloned();
        let mut process = Process::start(files.next().unwrap_or_else(|| file.clone()), environment);
        let subject = files.fold(0, |_, elf| process.open(elf));
        // What was loaded later can be what an earlier file missed.
        let missing = std::mem::take(&mut process.missing);
        process.missing = missing
            .into_iter()
            .filter(|missing| process.named(&missing.name).is_none())
            .collect();

        let (mut with_unresolved, mut unresolved) = (Vec::new(), Vec::new());
        for index in 0..process.objects.len() {
            let imports = process.unresolved(index);
            with_unresolved.extend((!imports.is_empty()).then_some(index));
            unresolved.extend(imports.iter().map(Import::text));
        }
        let is_complete = unresolved.is_empty() && process.missing.is_empty();
        let hosts = if is_program || is_complete {
            Vec::new()
        } else {
            Host::of(knowledge, &file, &unresolved, &process.missing)
        };
        for name in hosts.iter().flat_map(Host::libraries) {
            process.open_if_found(name);
        }
        let missed = process.missing.len();
        process
            .missing
            .retain(|missing| !hosts.iter().any(|host| host.has_part(&missing.name)));
        let lacks_host_parts = process.missing.len() < missed;
        Self {
            process,
            subject,
            hosts,
            lacks_host_parts,
            with_unresolved,
            nearby: OnceCell::new(),
            opened: OnceCell::new(),
        }
    }

    pub fn file(&self) -> &Elf {
        &self.process.objects[self.subject].elf
    }

    /// Each import that nothing defines, with the object that wants it. The file's own come first.
    pub fn unresolved(&self) -> Vec<(usize, Import<'_>)> {
        let mut with_unresolved = self.with_unresolved.clone();
        with_unresolved.sort_by_key(|&index| index != self.subject);
        let of_object = |index| {
            self.process
                .unresolved(index)
                .into_iter()
                .map(move |import| (index, import))
        };
        with_unresolved.into_iter().flat_map(of_object).collect()
    }

    /// The hosts whose binaries are not known, so that their symbols are taken on trust.
    pub fn absent_hosts(&self) -> Vec<&Host<'a>> {
        self.hosts
            .iter()
            .filter(|host| !host.is_in(&self.process))
            .collect()
    }

    pub fn nearby(&self) -> &[Neighbour] {
        self.nearby.get_or_init(|| nearby::libraries(&self.process))
    }

    /// The usable files nearby that have this name.
    pub fn copies_of(&self, name: &str) -> impl Iterator<Item = Elf> {
        let name = file_name(name.as_ref());
        let same_name = self
            .nearby()
            .iter()
            .filter(move |neighbour| neighbour.path.ends_with(&name));
        same_name.filter_map(|neighbour| {
            Elf::open_for(&neighbour.path, self.process.loader.architecture).ok()
        })
    }

    /// The libraries nearby that are not loaded, each with whether it is close.
    pub fn unloaded(&self) -> &[(Elf, bool)] {
        self.opened.get_or_init(|| {
            let mut seen: HashSet<_> = self
                .process
                .objects
                .iter()
                .map(|object| object.real_path.clone())
                .collect();
            let distinct = self.nearby().iter().filter(|neighbour| {
                neighbour
                    .path
                    .canonicalize()
                    .is_ok_and(|path| seen.insert(path))
            });
            let open = |neighbour: &Neighbour| {
                Some((
                    Elf::open_for(&neighbour.path, self.process.loader.architecture).ok()?,
                    neighbour.is_close,
                ))
            };
            distinct.take(MAX_OPENED).filter_map(open).collect()
        })
    }

    /// How many libraries nearby depend on this one.
    pub fn dependents_of(&self, library: &Elf) -> usize {
        let name = library.library_name();
        self.unloaded()
            .iter()
            .filter(|(elf, _)| elf.dynamic.needed.contains(&name))
            .count()
    }

    /// The loaded library of which this file is another copy or version.
    pub fn loaded_copy_of(&self, elf: &Elf) -> Option<usize> {
        let stems = |elf: &Elf| {
            [elf.library_name(), elf.file_name()]
                .map(|name| name.split(".so").next().unwrap_or_default().to_owned())
        };
        let ours = stems(elf);
        self.process.objects.iter().position(|object| {
            !object.elf.dynamic.is_program
                && stems(&object.elf).iter().any(|stem| ours.contains(stem))
        })
    }
}
