//! Files that a build does not find although they are on disk.

use std::path::{Path, PathBuf};

use super::command::{self, is_compiler, is_link, values_of};
use super::disk::{folders_below, is_in_packages};
use super::{
    Machine, arguments, entries, libraries, packages, path, path_variable, pkg_config, read,
    text_of, word,
};
use crate::elf::{Elf, file_name};
use crate::fault::shown;
use crate::jni;
use triage_engine::facts::{Observations, Scope};
use triage_engine::template::Text;

/// Headers below these are included with the folder's name: `linux/cuda.h` is not CUDA's.
#[rustfmt::skip]
const NAMESPACES: &[&str] = &[
    "linux", "sys", "asm", "asm-generic", "bits", "gnu", "c++", "net", "netinet", "boost", "node", "drm", "sound", "rdma", "video",
];
/// Any project may have such a header, so another's copy proves nothing.
#[rustfmt::skip]
const COMMON_NAMES: &[&str] = &[
    "config", "version", "types", "common", "util", "utils", "export", "platform", "defs", "log", "debug", "error", "api", "io",
    "parser", "main", "core", "base",
];

pub fn header(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let header = scope.plain_value("header")?;
    // Another system's compiler must not be given this one's headers, and these folders are per architecture.
    let is_per_target = ["bits/", "gnu/", "asm/", "sys/"]
        .iter()
        .any(|folder| header.starts_with(folder));
    if !Path::new(&header).is_relative() || is_per_target || scope.value("cross_build").is_some() {
        return None;
    }
    machine.note(format!(
        "the project's and the system's folders, for {header}"
    ));
    let has_header = |folder: &&PathBuf| folder.join(&header).is_file();
    let is_common = COMMON_NAMES.contains(&header.split('.').next()?);
    let lacks_package = packages::missing_name(machine, scope).is_some();
    // A wheel offers headers in `include`, and keeps its dependencies' beside its own.
    let is_offered = |folder: &&PathBuf| {
        !is_in_packages(folder)
            || folder.ends_with("include")
                && !is_common
                && (!lacks_package || is_own_header(folder, &header))
    };
    let own = machine
        .disk()
        .project
        .iter()
        .filter(is_offered)
        .find(has_header);
    // An installed header may keep its platform's part in a subfolder, as `jni.h` does.
    let includer = scope
        .plain_value("error_file")
        .map(PathBuf::from)
        .filter(|file| is_include_folder(file));
    let beside = Vec::from_iter(
        includer
            .as_deref()
            .and_then(Path::parent)
            .into_iter()
            .flat_map(entries),
    );
    let beside = beside.iter().filter(|folder| {
        folder.ends_with(std::env::consts::OS) && !folder.ends_with("usr/include/linux")
    });
    let folder = own
        .or(beside.into_iter().find(has_header))
        .cloned()
        .or_else(|| {
            if is_common {
                return None;
            }
            let mut system = system_include_folders(machine);
            // Without its whole package, a copy counts only in a folder of its own name: a part may be installed.
            let library = scope.plain_value("library").map(|name| name.to_lowercase());
            let is_its_own = |folder: &Path| {
                library
                    .as_ref()
                    .is_some_and(|name| file_name(folder).starts_with(name))
            };
            system.retain(|folder| !lacks_package || is_its_own(folder));
            let installed = machine
                .disk()
                .installed
                .iter()
                .filter(|folder| is_include_folder(folder));
            system
                .iter()
                .chain(installed.filter(is_offered))
                .find(has_header)
                .cloned()
        });
    let Some(folder) = folder else {
        return Some(vec![word("inspect.fault", "header-absent")]);
    };
    // The compiler looks there by itself, so it has other folders than the system's.
    if ["/usr/include", "/usr/local/include"]
        .iter()
        .any(|usual| folder == Path::new(usual))
    {
        return None;
    }
    Some(header_in(machine, &folder, &header))
}

/// What finds this header, the others that it includes, and their library.
fn header_in(machine: &Machine<'_>, folder: &Path, header: &str) -> Observations {
    let package = pkg_config::Package::of_include_folder(folder);
    let listed = |option| {
        package
            .iter()
            .flat_map(move |one| values_of(&one.flags, option))
    };
    let own = [folder.to_owned()]
        .into_iter()
        .chain(folder_of_sequel(folder, header));
    let mut folders = Vec::from_iter(own.map(|folder| shown(&folder)));
    for other in listed("-I").filter(|other| *other != "/usr/include") {
        if !folders.iter().any(|known| known == other) {
            folders.push(other.to_owned());
        }
    }
    let library_folder =
        listed("-L").find(|folder| !libraries::is_system_folder(Path::new(folder)));
    let typed = machine.command.plain().unwrap_or_default();
    let lacks = |name| !values_of(typed, "-l").any(|linked| linked == name);
    let needs_more = folders.len() > 1
        || library_folder.is_some()
        || is_link(typed) && listed("-l").take(1).any(lacks);
    let flags = match package.as_ref().filter(|_| needs_more) {
        Some(package) => {
            let mut flags = arguments([("$(pkg-config --cflags --libs ", package.name.clone())]);
            flags.append(Text::written(")"));
            flags
        }
        None => arguments(folders.iter().map(|folder| ("-I", folder.clone()))),
    };
    let mut variables = path_variable("CPATH", &folders);
    variables.append(arguments(
        library_folder.map(|folder| (" LIBRARY_PATH=", folder.to_owned())),
    ));
    let mut facts = found("header-elsewhere", &folder.join(header), flags, machine);
    facts.push(("inspect.variables", variables));
    facts.push((
        "inspect.folder",
        arguments(folders.into_iter().map(|folder| ("", folder))),
    ));
    facts
}

/// Whether the header's first folder is named like the wheel that holds it, as `numpy/` is.
fn is_own_header(folder: &Path, header: &str) -> bool {
    let first = header.split(['/', '.']).next().unwrap_or_default();
    folder.iter().any(|part| part == first)
}

fn system_include_folders(machine: &Machine<'_>) -> Vec<PathBuf> {
    let private = libraries::system_folders().into_iter().flat_map(entries);
    let java = machine.command.variable("JAVA_HOME").map(PathBuf::from);
    let java = java.into_iter().chain(entries("/usr/lib/jvm"));
    let mut folders = folders_below(machine, ["/usr/include".into()], 2);
    folders.retain(|folder| is_include_folder(folder));
    folders.extend(private.chain(java).map(|folder| folder.join("include")));
    folders
}

fn is_include_folder(folder: &Path) -> bool {
    let mut below = folder
        .iter()
        .skip_while(|part| *part != "include")
        .peekable();
    below.peek().is_some() && !below.any(|part| NAMESPACES.iter().any(|name| part == *name))
}

/// The subfolder with a header that this one includes in turn, as `jni.h` does `jni_md.h`.
fn folder_of_sequel(folder: &Path, header: &str) -> Option<PathBuf> {
    let file = folder.join(header);
    let text = text_of(&file)?;
    let included = text
        .lines()
        .filter_map(|line| line.strip_prefix("#include \"")?.split('"').next());
    let mut lost =
        included.filter(|name| !folder.join(name).exists() && !file.with_file_name(name).exists());
    lost.find_map(|name| {
        entries(folder)
            .into_iter()
            .find(|below| below.join(name).is_file())
    })
}

/// For `cannot find -lNAME`.
pub fn library(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let name = scope.plain_value("inspect_link_name")?;
    machine.note(format!(
        "the project's and the system's folders, for lib{name}"
    ));
    let subfolders = libraries::system_folders().into_iter().flat_map(entries);
    let system = Vec::from_iter(subfolders.filter(|folder| folder.is_dir()));
    let system = Vec::from_iter(
        system
            .iter()
            .cloned()
            .chain(system.iter().flat_map(entries)),
    );
    let files = ["so", "a"].map(|extension| format!("lib{name}.{extension}"));
    let folders = machine
        .disk()
        .folders()
        .filter(|folder| !is_in_packages(folder));
    let has_package = packages::missing_name(machine, scope).is_none();
    let mut candidates = (folders.chain(system.iter().filter(|_| has_package)))
        .flat_map(|folder| files.iter().map(|file| folder.join(file)));
    let file = candidates.find(|file| libraries::Library::open(file).is_some())?;
    let folder = file
        .parent()
        .filter(|folder| !libraries::is_system_folder(folder))?;
    let flags = arguments(libraries::folder_flags(&file));
    let mut facts = found("link-library-elsewhere", &file, flags, machine);
    facts.push(path("inspect.folder", folder));
    Some(facts)
}

/// For a native method that the JVM does not find.
pub fn jni_function(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let method = scope.plain_value("inspect_java_method")?;
    machine.note("the project's libraries, for JNI functions".to_owned());
    let files = machine.disk().project_files(|name| name.ends_with(".so"));
    files
        .filter_map(|file| Elf::open(&file).ok())
        .find_map(|library| {
            let mut faults = jni::mangled_functions(&library);
            faults
                .find(|fault| fault.subjects.contains(&method))
                .map(|fault| fault.facts)
        })
}

fn found(kind: &str, file: &Path, flags: Text, machine: &Machine<'_>) -> Observations {
    let mut facts = vec![
        word("inspect.fault", kind),
        read("inspect.present", &file_name(file)),
        path("inspect.copy", file),
    ];
    facts.extend(with_flags(machine, flags));
    facts
}

/// The flags, and the command with them at its end if it is a compiler's.
pub fn with_flags(machine: &Machine<'_>, flags: Text) -> Observations {
    let typed = machine.command.plain().filter(|words| is_compiler(words));
    let mended = typed.and_then(command::text).map(|mut text| {
        text.append(Text::written(" "));
        text.append(flags.clone());
        ("inspect.mended_command", text)
    });
    mended
        .into_iter()
        .chain([("inspect.flags", flags)])
        .collect()
}
