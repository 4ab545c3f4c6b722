//! Reads the project's `package.json` and `node_modules`.

use std::path::Path;

use serde_json::Value;

use super::{Machine, nearby_path, read, text_of};
use triage_engine::facts::{Observations, Scope};

/// Names that projects give to one job.
const SYNONYMS: &[&[&str]] = &[&["start", "dev", "serve"], &["build", "compile", "bundle"]];

pub fn manifest(folder: &Path) -> Option<Value> {
    serde_json::from_str(&text_of(folder.join("package.json"))?).ok()
}

/// The script that npm misses, under another name here or in one package below.
pub fn script(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let wanted = scope.plain_value("inspect_npm_script")?;
    machine.note("the scripts in `package.json`".to_owned());
    let files = machine.disk().project_files(|name| name == "package.json");
    let found = Vec::from_iter(files.filter_map(|file| {
        let folder = file.parent()?.to_owned();
        let manifest = manifest(&folder)?;
        let scripts = Vec::from_iter(manifest["scripts"].as_object()?.keys().map(String::as_str));
        Some((nearest(&scripts, &wanted)?.to_owned(), folder))
    }));
    let here = std::env::current_dir().ok()?;
    match &found[..] {
        [(name, folder), ..] if *folder == here => Some(vec![read("inspect.script", name)]),
        [(name, folder)] => Some(vec![
            read("inspect.script", name),
            nearby_path("inspect.folder", folder),
        ]),
        _ => None,
    }
}

/// The project's own copy of a program that the shell does not find.
pub fn local_program(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("inspect_command_not_found")?;
    let file = format!("node_modules/.bin/{}", scope.plain_value("program")?);
    Some(vec![nearby_path(
        "inspect.local_program",
        &machine.resolve(&file, scope)?,
    )])
}

fn nearest<'s>(scripts: &[&'s str], wanted: &str) -> Option<&'s str> {
    let synonyms = SYNONYMS.iter().filter(|names| names.contains(&wanted));
    let mut names = [&wanted].into_iter().chain(synonyms.copied().flatten());
    let scripts = || scripts.iter().copied();
    let variant = || scripts().find(|script| script.split(':').next() == Some(wanted));
    let same = names.find_map(|name| scripts().find(|script| script == name));
    same.or_else(variant)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn a_script_is_found_by_a_synonym_or_as_a_variant() {
        let scripts = ["dev", "start:prod", "test:unit"];
        assert_eq!(nearest(&scripts, "start"), Some("dev"));
        assert_eq!(nearest(&scripts, "test"), Some("test:unit"));
        assert_eq!(nearest(&scripts, "build"), None);
    }
}
