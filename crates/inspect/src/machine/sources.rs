//! Finds the project's source file that defines what the linker misses.

use std::path::Path;

use regex::Regex;

use super::build_files::cmake;
use super::files::with_flags;
use super::{Machine, arguments, nearby_path, short, text_of, word};
use crate::elf::file_name;
use crate::lookalike::Name;
use triage_engine::facts::Observations;

const EXTENSIONS: [&str; 4] = [".c", ".cc", ".cpp", ".cxx"];

/// None unless exactly one file defines it, and the link line has neither that file nor its object.
pub fn left_out(machine: &Machine<'_>, wanted: &Name, line: &[String]) -> Option<Observations> {
    // A definition may stand inside its namespace, but names its class.
    let parts = Vec::from_iter(wanted.qualified().rsplit("::").take(2).map(regex::escape));
    let owner = parts.get(1).map(|owner| format!("({owner}::)?"));
    let name = format!("{}{}", owner.unwrap_or_default(), parts.first()?);
    // Unindented, and followed by a body.
    let definition = Regex::new(&format!(
        r"(?m-u)^(\w[\w:<>,*& ]*[ *&])?{name}\([\s\w:<>,*&\[\]=.]*\)[\s\w]*[{{:]"
    ))
    .ok()?;
    let files = machine
        .disk()
        .project_files(|name| EXTENSIONS.iter().any(|end| name.ends_with(end)));
    let defines = |file: &Path| {
        let text = text_of(file).unwrap_or_default();
        let mut found = definition.find_iter(&text);
        found.any(|found| !found.as_str().starts_with("static"))
    };
    let files = Vec::from_iter(
        files.filter(|file| machine.search_time.spend(|| defines(file)) == Some(true)),
    );
    let [file] = &files[..] else { return None };
    let stem = |path: &Path| file_name(path).split('.').next().map(str::to_owned);
    let mut inputs = line.iter().filter(|word| word.contains('.'));
    if line.is_empty() || inputs.any(|word| stem(Path::new(word)) == stem(file)) {
        return None;
    }
    if file.extension().is_some_and(|end| end == "c") && cmake::is_listed_for_cxx_only(file) {
        return Some(vec![
            word("inspect.fault", "c-not-enabled"),
            nearby_path("inspect.copy", file),
        ]);
    }
    let mut facts = vec![
        word("inspect.fault", "source-not-built"),
        nearby_path("inspect.copy", file),
    ];
    // A static library must follow the new file too.
    let libraries = line.iter().filter_map(|word| word.strip_prefix("-l"));
    let libraries = libraries.filter(|_| machine.command.plain() == Some(line));
    let libraries = libraries.map(|name| ("-l", name.to_owned()));
    facts.extend(with_flags(
        machine,
        arguments([("", short(file))].into_iter().chain(libraries)),
    ));
    Some(facts)
}

/// The file that declares the symbol's class with `Q_OBJECT`, if Qt's moc has written nothing in the project.
pub fn without_moc(machine: &Machine<'_>, wanted: &Name) -> Option<Observations> {
    let name = wanted.qualified();
    let class = (name.strip_prefix("vtable for ")).or_else(|| name.rsplit("::").nth(1))?;
    let declaration = Regex::new(&format!(
        r"(?-u)class {}\b[\s\w:,]*\{{\s*Q_OBJECT",
        regex::escape(class)
    ))
    .ok()?;
    let is_generated = |name: &str| name.starts_with("moc_") || name.ends_with(".moc");
    let mut headers = machine
        .disk()
        .project_files(|name| name.ends_with(".h") || name.ends_with(".hpp"));
    let declares = |file: &Path| text_of(file).is_some_and(|text| declaration.is_match(&text));
    let header = headers.find(|file| machine.search_time.spend(|| declares(file)) == Some(true))?;
    let facts = vec![
        word("inspect.fault", "moc-not-run"),
        nearby_path("inspect.copy", &header),
    ];
    machine
        .disk()
        .project_files(is_generated)
        .next()
        .is_none()
        .then_some(facts)
}
