//! Finds the member of a static library that would have filled a registry, had the link taken it.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol};

use super::archive::Archive;
use super::{Machine, path, read};
use crate::elf::Elf;
use crate::registry::is_of_registry;
use crate::search::is_in_system;
use triage_engine::facts::{Observations, Scope};
use triage_engine::symbol::Symbol;

pub fn dropped_member(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("inspect_registry")?;
    let mut programs = machine.binaries.context.programs.iter();
    let program = programs.rfind(|elf| elf.dynamic.is_program && !is_in_system(&elf.path))?;
    let mut files = machine.disk().project_files(|name| name.ends_with(".a"));
    files.find_map(|file| {
        let archive = Archive::open(&file)?;
        machine.note("the project's static libraries, for registrars".to_owned());
        let (member, function) = archive.members().find_map(|(name, data)| {
            Some((
                name,
                machine
                    .search_time
                    .spend(|| registry_used_by(data, program))??,
            ))
        })?;
        Some(vec![
            path("inspect.library", &file),
            read("inspect.member", &member),
            read("inspect.present", &function),
        ])
    })
}

/// The program's registry that an object with constructors uses, if the object is not in the program.
fn registry_used_by(object: &[u8], program: &Elf) -> Option<String> {
    let object = ElfFile64::<Endianness>::parse(object).ok()?;
    let mut sections = object.sections();
    sections.find(|section| {
        section
            .name()
            .is_ok_and(|name| name.starts_with(".init_array") || name.starts_with(".ctors"))
    })?;
    // A registry in a header is a weak symbol of every object that uses it.
    let (shared, own): (Vec<_>, Vec<_>) = object
        .symbols()
        .partition(|symbol| symbol.is_undefined() || symbol.is_weak());
    let functions = own
        .iter()
        .filter(|symbol| symbol.kind() == object::SymbolKind::Text);
    let mut functions = functions.filter_map(|symbol| symbol.name_bytes().ok());
    // The program has every function of an object that it took.
    functions.find(|name| !program.defines(name))?;
    let mut names = shared.iter().filter_map(|symbol| symbol.name_bytes().ok());
    let name = names.find(|name| is_of_registry(name) && program.defines(name))?;
    Some(Symbol::parse(&String::from_utf8_lossy(name)).name)
}
