//! Compares conda's C++ library with the system's: a process has only the one that is loaded first.

use std::path::{Path, PathBuf};

use super::{Machine, libraries, path};
use crate::elf::Elf;
use triage_engine::facts::{Observations, Scope};

const FILE: &str = "libstdc++.so.6";

/// The other copy, if it has the version that the loaded one lacks.
pub fn newer_copy(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let version = scope.plain_value("symbol_version")?;
    let named = Vec::from_iter(
        scope
            .plain_values("inspect_paths_on_line")
            .into_iter()
            .map(PathBuf::from),
    );
    let loaded = Elf::open(named.iter().find(|path| path.ends_with(FILE))?).ok()?;
    let active = machine.command.variable("CONDA_PREFIX").map(PathBuf::from);
    let prefixes = named
        .iter()
        .flat_map(|path| path.ancestors())
        .chain(active.as_deref());
    let conda = prefixes
        .into_iter()
        .find(|prefix| prefix.join("conda-meta").is_dir())?;
    machine.note(format!("conda's and the system's {FILE}"));
    let has_version = |file: &Path| Elf::open(file).is_ok_and(|elf| elf.defines_version(&version));
    let folders = [conda.join("lib")]
        .into_iter()
        .chain(libraries::system_folders());
    let copy = folders
        .map(|folder| folder.join(FILE))
        .find(|file| has_version(file))?;
    (!loaded.defines_version(&version)).then(|| vec![path("inspect.newer_libstdcxx", &copy)])
}
