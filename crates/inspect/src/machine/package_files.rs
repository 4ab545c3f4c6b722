//! The `.pc` file or CMake configuration that a build does not find, or finds in too old a copy.

use std::path::{Path, PathBuf};

use super::{Machine, command, field, path, path_variable, pkg_config, read, text_of, word};
use crate::elf::file_name;
use crate::fault::shown;
use crate::search::{find_program, is_in_system};
use triage_engine::facts::{Observations, Scope};
use triage_engine::version;

pub fn check(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let wanted = scope.plain_value("inspect_package_file")?;
    let is_pc = wanted.ends_with(".pc");
    let (kind, names) = match is_pc {
        true => ("pc-file-elsewhere", vec![wanted.clone()]),
        false => (
            "cmake-package-elsewhere",
            vec![
                format!("{wanted}Config.cmake"),
                format!("{}-config.cmake", wanted.to_lowercase()),
            ],
        ),
    };
    machine.note(format!(
        "the project's and the system's folders, for {}",
        names[0]
    ));
    let named = machine.command.search_path("PKG_CONFIG_PATH");
    let searched = [named.clone(), pkg_config::default_folders()].concat();
    // If a copy was found and refused, it may hide a newer one in a folder that is searched later.
    let was_refused = scope.value("inspect_version_refused").is_some();
    let least = scope
        .plain_value("inspect_least_version")
        .and_then(|least| version::parse(&least));
    if was_refused && least.is_none() {
        return None;
    }
    let elsewhere = machine
        .disk()
        .folders()
        .filter(|folder| !searched.contains(folder));
    let folders = searched.iter().filter(|_| was_refused).chain(elsewhere);
    let fits = |file: &PathBuf| {
        let ours = version_of(file).and_then(|ours| version::parse(&ours));
        // Most CMake packages refuse a request for another major version.
        let is_enough = |(ours, least): (&Vec<u64>, &Vec<u64>)| {
            ours >= least && (is_pc || ours.first() == least.first())
        };
        ours.as_ref()
            .zip(least.as_ref())
            .map_or(!was_refused, is_enough)
    };
    let files = folders.flat_map(|folder| names.iter().map(|name| folder.join(name)));
    let file = files.filter(|file| file.is_file()).find(fits)?;
    let folder = file.parent()?;
    let mut facts = vec![
        word("inspect.fault", kind),
        path("inspect.copy", &file),
        path("inspect.folder", folder),
    ];
    facts.extend(version_of(&file).map(|version| read("inspect.present", &version)));
    if is_pc {
        // The build's other packages may be in the folders that are named already.
        let others = named
            .iter()
            .filter(|other| *other != folder)
            .map(|other| shown(other));
        let folders = Vec::from_iter([shown(folder)].into_iter().chain(others));
        facts.push((
            "inspect.variables",
            path_variable("PKG_CONFIG_PATH", &folders),
        ));
    }
    let configures = |words: &&[String]| {
        !is_pc && command::program(words) == "cmake" && !words.iter().any(|word| word == "--build")
    };
    if let Some(words) = machine.command.plain().filter(configures) {
        let option = format!("-D{wanted}_DIR={}", shown(folder));
        let mended = command::text(&[words, &[option]].concat());
        facts.extend(mended.map(|text| ("inspect.mended_command", text)));
    }
    Some(facts)
}

/// conda's and Homebrew's pkg-config do not search the system's folders.
pub fn other_pkg_config(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let name = format!("{}.pc", scope.plain_value("pkg_config")?);
    let is_absent = ["cross_build", "inspect_version_refused"]
        .iter()
        .all(|fact| scope.value(fact).is_none());
    let program = find_program(Path::new("pkg-config"))
        .filter(|program| is_absent && !is_in_system(program))?;
    let mut files = pkg_config::default_folders()
        .into_iter()
        .map(|folder| folder.join(&name));
    let file = files.find(|file| file.is_file() && Path::new("/usr/bin/pkg-config").is_file())?;
    machine.note(format!("the system's folders, for {name}"));
    Some(vec![
        word("inspect.fault", "other-pkg-config"),
        path("inspect.copy", &file),
        path("inspect.present", &program),
    ])
}

/// From a `.pc` file, or from the version file beside a CMake configuration.
fn version_of(file: &Path) -> Option<String> {
    let name = file_name(file);
    let Some(stem) = name.strip_suffix(".cmake") else {
        return Some(pkg_config::value(&text_of(file)?, "Version:"));
    };
    let beside = |end| text_of(file.with_file_name(format!("{stem}{end}.cmake")));
    let text = beside("Version").or_else(|| beside("-version"))?;
    let value = field(&text, "set(PACKAGE_VERSION ")?.trim_end_matches([')', '"']);
    (!value.contains('$')).then(|| value.to_owned())
}
