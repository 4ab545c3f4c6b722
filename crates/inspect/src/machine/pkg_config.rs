//! The system's `.pc` files, which know all the flags that a library needs.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::command::values_of;
use super::{entries, field, libraries, text_of};
use crate::elf::file_name;
use crate::search::find_program;

/// Where pkg-config looks by itself.
pub fn default_folders() -> Vec<PathBuf> {
    let prefixes = libraries::system_folders()
        .into_iter()
        .chain(["/usr/share".into(), "/usr/local/share".into()]);
    prefixes.map(|prefix| prefix.join("pkgconfig")).collect()
}

/// A package, with its flags and those of the packages that it requires.
pub struct Package {
    pub name: String,
    pub flags: Vec<String>,
}

impl Package {
    /// The one that puts this folder on the include path.
    pub fn of_include_folder(folder: &Path) -> Option<Self> {
        find_program(Path::new("pkg-config"))?;
        let files = Vec::from_iter(default_folders().into_iter().flat_map(entries));
        let name_of = |file: &PathBuf| Some(file.file_stem()?.to_string_lossy().into_owned());
        let is_owner = |file: &&PathBuf| {
            let flags = words(&text_of(file).unwrap_or_default(), "Cflags:");
            values_of(&flags, "-I").any(|other| Path::new(other) == folder)
        };
        // Of `gtk+-3.0` and `gdk-3.0`, the one that is named most like the folder. `python3` alone names no library.
        let own = file_name(folder);
        let name = files
            .iter()
            .filter(is_owner)
            .filter_map(name_of)
            .min_by_key(|name| {
                let shared = name.bytes().zip(own.bytes()).take_while(|(a, b)| a == b);
                (
                    Reverse(shared.count()),
                    !name.ends_with("-embed"),
                    name.len(),
                )
            })?;
        let (mut flags, mut names, mut done) = (Vec::new(), vec![name.clone()], HashSet::new());
        while let Some(name) = names.pop() {
            // The versions and operators among the requirements name no file.
            let file = files
                .iter()
                .find(|file| name_of(file).as_ref() == Some(&name));
            if let Some(text) = file.filter(|_| done.insert(name)).and_then(text_of) {
                flags.extend([words(&text, "Cflags:"), words(&text, "Libs:")].concat());
                names.extend(
                    [words(&text, "Requires:"), words(&text, "Requires.private:")].concat(),
                );
            }
        }
        Some(Self { name, flags })
    }
}

fn words(file: &str, key: &str) -> Vec<String> {
    value(file, key)
        .split([' ', ','])
        .map(str::to_owned)
        .collect()
}

/// With its variables put in. One may use those before it, so the last is put in first.
pub fn value(file: &str, key: &str) -> String {
    let value = field(file, key).unwrap_or_default();
    let variables = file.lines().rev().filter_map(|line| line.split_once('='));
    variables.fold(value.to_owned(), |value, (name, text)| {
        value.replace(&format!("${{{}}}", name.trim()), text.trim())
    })
}
