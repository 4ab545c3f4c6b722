//! Finds the libraries that define what the linker misses.

use std::path::{Path, PathBuf};

use super::command::{self, is_link, values_of};
use super::files::with_flags;
use super::libraries::{
    Library, Symbols, is_system_folder, libraries_in, link_name, system_folders,
};
use super::{Machine, arguments, entries, path, read, sources, text_of, word};
use crate::elf::file_name;
use crate::fault::shown;
use crate::lookalike::{Difference, Name};
use triage_engine::facts::{Observations, Scope};

const MAX_SYMBOLS: usize = 24;
/// The compiler's driver links these by itself or through an option, such as `-fopenmp`.
#[rustfmt::skip]
const NEVER_NAMED: &[&str] = &[
    "c", "gcc", "gcc_s", "gcc_eh", "supc++", "asan", "hwasan", "lsan", "tsan", "ubsan", "gomp", "omp", "omp5", "iomp5", "gcov",
];

/// A library, and what it has of each wanted symbol.
struct Candidate {
    library: Library,
    /// Its place on the link line, if it is there.
    place: Option<usize>,
    /// The indexes of the symbols that it defines.
    defines: Vec<usize>,
    /// For the first symbol.
    lookalike: Option<(Difference, Name)>,
}

/// All of a link's undefined references get one answer, since all must be mended.
pub fn undefined_reference(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    // Some libraries have a `main` for their own demonstrations.
    let symbol = scope.plain_value("symbol").filter(|name| name != "main")?;
    let mut symbols = scope.plain_values("inspect_undefined_references");
    let is_first = symbols.first() == Some(&symbol) && scope.value("cross_build").is_none();
    if !is_first {
        return None;
    }
    let mut seen = std::collections::HashSet::new();
    symbols.retain(|symbol| seen.insert(symbol.clone()));
    symbols.truncate(MAX_SYMBOLS);
    machine
        .link
        .get_or_init(|| explain(machine, scope, &symbols))
        .clone()
}

fn explain(machine: &Machine<'_>, scope: &Scope<'_>, symbols: &[String]) -> Option<Observations> {
    let wanted = Vec::from_iter(symbols.iter().map(|symbol| Name::new(symbol)));
    let sieves = Vec::from_iter(wanted.iter().map(Name::sieve));
    let line = link_line(machine, scope).unwrap_or_default();
    let searched = searched_folders(machine, scope, &line);
    let named = line
        .iter()
        .filter(|word| word.ends_with(".a") || word.ends_with(".o") || word.contains(".so"));
    let named = named.filter_map(|word| machine.resolve(word, scope));
    let hints = scope.plain_value("library.link").unwrap_or_default();
    let mut in_folders = Vec::from_iter(searched.iter().flat_map(|folder| libraries_in(folder)));
    // The likeliest come first, since time may run out.
    in_folders.sort_by_cached_key(|file| !is_among(&hints, &link_name(file).unwrap_or_default()));
    let own = machine
        .disk()
        .project_files(|name| link_name(Path::new(name)).is_some());

    let (mut candidates, mut names) = (Vec::new(), Vec::new());
    for file in named.chain(in_folders).chain(own) {
        let name = link_name(&file).unwrap_or_default();
        if NEVER_NAMED.contains(&&*name) || names.contains(&name) {
            continue;
        }
        let examine = || {
            let library = Library::open(&file)?;
            names.push(name.clone());
            let mut sifted = Vec::from_iter(sieves.iter().map(|sieve| library.sifted(sieve)));
            let has = |at: &usize| {
                sifted[*at]
                    .iter()
                    .any(|(other, is_exported)| *is_exported && wanted[*at].is_same(other))
            };
            Some(Candidate {
                defines: (0..wanted.len()).filter(has).collect(),
                lookalike: wanted[0].closest(sifted.swap_remove(0).into_iter()),
                place: line.iter().rposition(|word| {
                    *word == format!("-l{name}")
                        || link_name(Path::new(word)).as_ref() == Some(&name)
                }),
                library,
            })
        };
        candidates.extend(machine.search_time.spend(examine).flatten());
    }
    machine.note(format!("the symbols of {} libraries", candidates.len()));

    let providers = cover(&candidates, &hints, &wanted);
    let mut facts = match providers.first().filter(|first| first.defines.contains(&0)) {
        Some(_) => provided(machine, &providers, &line, &searched)?,
        None => lookalike(&candidates, &wanted[0], line.is_empty())
            .or_else(|| sources::without_moc(machine, &wanted[0]))
            .or_else(|| sources::left_out(machine, &wanted[0], &line))
            .unwrap_or_else(|| vec![word("inspect.fault", "no-library-defines")]),
    };
    facts.push(read("inspect.wanted", &wanted[0].readable()));
    Some(facts)
}

fn is_among(flags: &str, name: &str) -> bool {
    flags
        .split(' ')
        .any(|flag| flag.strip_prefix("-l") == Some(name))
}

/// A few libraries that define all the symbols that any does.
fn cover<'c>(candidates: &'c [Candidate], hints: &str, wanted: &[Name]) -> Vec<&'c Candidate> {
    let mut chosen: Vec<&Candidate> = Vec::new();
    for (symbol, name) in wanted.iter().enumerate() {
        if chosen.iter().any(|one| one.defines.contains(&symbol)) {
            continue;
        }
        let spelling = name.qualified().to_lowercase();
        let providers = candidates
            .iter()
            .rev()
            .filter(|one| one.defines.contains(&symbol));
        // Many libraries hold a copy of another's code. Its owner is on the line, in the table, or named like the symbol.
        chosen.extend(providers.max_by_key(|one| {
            let name = one.library.name();
            let is_listed = is_among(hints, &name);
            let is_shared = !matches!(one.library.symbols, Symbols::Static(_));
            let is_namesake = spelling.starts_with(&name.to_lowercase());
            (
                one.place.is_some(),
                is_listed,
                is_namesake,
                one.defines.len(),
                is_shared,
                std::cmp::Reverse(name.len()),
            )
        }));
    }
    chosen
}

fn provided(
    machine: &Machine<'_>,
    providers: &[&Candidate],
    line: &[String],
    searched: &[PathBuf],
) -> Option<Observations> {
    let first = providers[0];
    let is_input = |word: &String| {
        [".o", ".a", ".c", ".cc", ".cpp", ".cxx"]
            .iter()
            .any(|end| word.ends_with(end))
            || word.starts_with("-l")
    };
    let kind = match first.place {
        None => "not-linked",
        Some(place) if line[place + 1..].iter().any(is_input) => "linked-too-early",
        // It is last on the line, so this is not the link that failed.
        Some(_) => return None,
    };
    let mut flags = Vec::new();
    for provider in providers {
        let file = &provider.library.path;
        match file.parent().and_then(|folder| folder.canonicalize().ok()) {
            Some(folder) if searched.contains(&folder) => {
                flags.push(("-l", provider.library.name()))
            }
            _ => flags.push(("", shown(file))),
        }
        // An archive does not bring the libraries that its shared twin loads.
        if let Symbols::Shared(elf) = &provider.library.symbols
            && line.iter().any(|word| word == "-static")
        {
            let needed = elf.dynamic.needed.iter();
            let names = needed.filter_map(|file| file.strip_prefix("lib")?.split(".so").next());
            let names = names.filter(|name| !NEVER_NAMED.contains(name));
            flags.extend(names.map(|name| ("-l", name.to_owned())));
        }
    }
    let mut facts = vec![
        word("inspect.fault", kind),
        path("inspect.library", &first.library.path),
    ];
    facts.extend(with_flags(machine, arguments(flags)));
    Some(facts)
}

/// The first symbol in another form. Among the system's many libraries a like name proves little.
fn lookalike(
    candidates: &[Candidate],
    wanted: &Name,
    line_is_unknown: bool,
) -> Option<Observations> {
    let alike = candidates.iter().filter_map(|one| {
        let (difference, present) = one.lookalike.as_ref()?;
        let is_own = !one.library.path.parent().is_some_and(is_system_folder);
        let is_sure = one.place.is_some()
            || *difference < Difference::Linkage && *difference != Difference::NotExported
            || line_is_unknown && is_own;
        is_sure.then_some((*difference, present, &one.library))
    });
    let (difference, present, library) = alike.min_by_key(|(difference, ..)| *difference)?;
    let (kind, side) = match difference {
        Difference::StringAbi => (
            "other-string-abi",
            if wanted.has_new_string_abi() {
                "cxx11"
            } else {
                "old"
            },
        ),
        Difference::StandardLibrary => ("other-standard-library", ""),
        Difference::Linkage => (
            "link-other-linkage",
            if wanted.is_c() { "c" } else { "c++" },
        ),
        Difference::InlineNamespace | Difference::Parameters => ("link-other-version", ""),
        Difference::NotExported => ("link-not-exported", ""),
    };
    let mut facts = vec![
        word("inspect.fault", kind),
        word("inspect.difference", side),
        path("inspect.library", &library.path),
        read("inspect.present", &present.readable()),
    ];
    // The compiler looks in `/usr/local` first, where an install by hand may have left headers.
    let [stray, own] =
        ["/usr/local/include", "/usr/include"].map(|folder| Path::new(folder).join(library.name()));
    let is_hidden = stray.is_dir() && own.is_dir() && library.path.starts_with("/usr/lib");
    facts.extend(is_hidden.then(|| path("inspect.folder", &stray)));
    Some(facts)
}

/// The compiler's arguments: as typed, as the build printed them, or as CMake stored them.
fn link_line(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Vec<String>> {
    let stored = scope
        .plain_value("inspect_cmake_target_folder")
        .and_then(|folder| {
            let file = format!("{folder}/link.txt");
            let mut in_project = machine
                .disk()
                .project
                .iter()
                .map(|folder| folder.join(&file));
            text_of(
                machine
                    .resolve(&file, scope)
                    .or_else(|| in_project.find(|file| file.is_file()))?,
            )
        });
    let printed = scope
        .plain_values("inspect_compiler_lines")
        .into_iter()
        .chain(stored);
    let printed =
        printed.flat_map(|line| command::Command::new(&["sh".into(), "-c".into(), line]).parts);
    let mut lines = machine.command.parts.iter().rev().cloned().chain(printed);
    lines.find(|words| is_link(words))
}

/// Those of `-L` and `LIBRARY_PATH`, then the linker's own.
fn searched_folders(machine: &Machine<'_>, scope: &Scope<'_>, line: &[String]) -> Vec<PathBuf> {
    let mut searched = Vec::from_iter(
        values_of(line, "-L")
            .filter_map(|folder| machine.resolve(folder, scope)?.canonicalize().ok()),
    );
    searched.extend(machine.command.search_path("LIBRARY_PATH"));
    searched.extend(system_folders());
    searched
}

/// For `cannot find -llua` where the system has `liblua5.4.so`. Of several, the last.
pub fn numbered_library(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let name = scope.plain_value("inspect_link_name")?;
    let line = link_line(machine, scope).unwrap_or_default();
    let files = searched_folders(machine, scope, &line)
        .into_iter()
        .flat_map(entries);
    let numbered = files.filter_map(|file| {
        let own = file_name(&file)
            .strip_prefix("lib")?
            .strip_suffix(".so")?
            .to_owned();
        let number = own.strip_prefix(&name)?.trim_start_matches('-');
        let is_number = number.len() > 1 && number.chars().all(|c| c.is_ascii_digit() || c == '.');
        is_number.then_some((own, file))
    });
    let (own, file) = numbered.max()?;
    Some(vec![
        word("inspect.fault", "link-library-numbered"),
        read("inspect.wanted", &name),
        read("inspect.present", &own),
        path("inspect.copy", &file),
    ])
}
