//! Says where in this project a step's compiler flags go, or where they stand.

pub mod cmake;
mod makefile;

use std::sync::LazyLock;

use regex::Regex;

use super::{Machine, short, text_of};
use triage_engine::facts::Scope;
use triage_engine::template::Text;

/// Words that add options to the compiler's, and take none away.
static ADDS_FLAGS: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "[Aa]dd|[Pp]ut|[Ll]ink|[Ll]ink with|[Cc]ompile with|Build with";
    Regex::new(&format!(r"(?-u)\b(?:{verbs}) `(-[\w =+,./:-]+)`")).expect("a valid pattern")
});

static REMOVES_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^(?:Remove|Drop) `(-[\w=+,./:-]+)`").expect("a valid pattern")
});

const BUILD_FILES: [&str; 3] = ["CMakeLists.txt", "meson.build", "Makefile"];

pub fn adapt(machine: &Machine<'_>, fix: &mut [Text], scope: &Scope<'_>) -> Option<()> {
    let step = fix.first_mut()?;
    let shown = step.to_string();
    let place = match REMOVES_FLAG.captures(&shown) {
        Some(removed) => format!("it is on {}", place_of(machine, &removed[1])?),
        None => place_for(machine, &shown, scope)?,
    };
    step.append(Text::written(&format!(" Here, {place}.")));
    Some(())
}

pub fn fact(machine: &Machine<'_>, name: &str, scope: &Scope<'_>) -> Option<String> {
    match name {
        "sets_old_string_abi" => place_of(machine, "-D_GLIBCXX_USE_CXX11_ABI=0"),
        _ => cmake::fact(machine, name, scope),
    }
}

/// The first line of a build file that sets this flag. CMake takes a definition without its `-D`.
fn place_of(machine: &Machine<'_>, flag: &str) -> Option<String> {
    let is_flag = |word: &str| word == flag || flag.strip_prefix("-D") == Some(word);
    let sets = |line: &str| {
        let code = line.split('#').next().unwrap_or_default();
        code.split([' ', '\t', '"', '\'', '(', ')']).any(is_flag)
    };
    let files = machine
        .disk()
        .project_files(|name| BUILD_FILES.contains(&name));
    let mut written = files
        .filter(|file| !file.with_file_name("CMakeFiles").exists() || !file.ends_with("Makefile"));
    let (file, line) = written.find_map(|file| {
        let read = || text_of(&file)?.lines().position(sets);
        Some((short(&file), machine.search_time.spend(read)?? + 1))
    })?;
    machine.note(file.clone());
    (!file.contains('`')).then(|| format!("line {line} of `{file}`"))
}

/// How to add the flags that a step asks for.
fn place_for(machine: &Machine<'_>, shown: &str, scope: &Scope<'_>) -> Option<String> {
    let flags = ADDS_FLAGS.captures(shown)?.get(1)?.as_str();
    let has = |starts: &[&str]| starts.iter().any(|start| flags.starts_with(start));
    // These are options of CMake or `configure`, and a bare `-I` lacks its value.
    if has(&["-DCMAKE_", "-DBUILD_", "--enable", "--disable"]) || flags.len() == 2 {
        return None;
    }
    let is_for_linker = has(&["-l", "-L", "-Wl,", "-fuse-ld", "-no-pie"]);
    Some(if let Some(command) = scope.value("compile_command") {
        format!("run `{} {flags}`", command.text)
    } else if scope.value("plain_make").is_some() {
        let line = makefile::line(machine, is_for_linker)?;
        let rebuild = if shown.contains("make -B") {
            ""
        } else {
            ", and run `make -B`"
        };
        format!("put `{flags}` at the end of line {line} of `Makefile`{rebuild}")
    } else if scope.value("meson_target").is_some() {
        let call = if is_for_linker {
            "add_project_link_arguments"
        } else {
            "add_project_arguments"
        };
        let words = flags.replace(' ', "', '");
        format!(
            "add `{call}('{words}', language: ['c', 'cpp', 'fortran'])` after `project()` in `meson.build`"
        )
    } else {
        cmake::Target::failed(machine, scope)?.edit(flags, is_for_linker)
    })
}
