//! Finds the class to start, and the jars that it may need.

use std::collections::BTreeSet;

use super::{Machine, field, read, short, text_of};
use crate::elf::file_name;
use triage_engine::facts::{Observations, Scope};

/// None unless exactly one source file has a `main`.
pub fn main_class(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let jar = machine.resolve(&scope.plain_value("jar_file")?, scope)?;
    machine.note("the project's Java sources and jars".to_owned());
    let sources = machine.disk().project_files(|name| name.ends_with(".java"));
    let classes = Vec::from_iter(sources.filter_map(|file| {
        let text = machine.search_time.spend(|| text_of(&file))??;
        text.find("static void main")?;
        let package = field(&text, "package ").map(|name| name.replace(';', "."));
        Some(package.unwrap_or_default() + file_name(&file).strip_suffix(".java")?)
    }));
    let [class] = &classes[..] else { return None };
    let others = machine.disk().project_files(|name| name.ends_with(".jar"));
    let folders = others.filter_map(|file| Some(file.parent()?.to_owned()));
    let libraries =
        folders.filter(|folder| ["lib", "libs", "dependency"].contains(&&*file_name(folder)));
    let libraries = BTreeSet::from_iter(libraries.map(|folder| short(&folder.join("*"))));
    let class_path = Vec::from_iter([short(&jar)].into_iter().chain(libraries));
    Some(vec![
        read("inspect.main_class", class),
        read("inspect.class_path", &class_path.join(":")),
    ])
}
