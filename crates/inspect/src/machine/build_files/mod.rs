//! Says where in this project a step's compiler flags go.

pub mod cmake;
mod makefile;

use std::sync::LazyLock;

use regex::Regex;

use super::Machine;
use triage_engine::facts::Scope;
use triage_engine::template::Text;

/// Words that add options to the compiler's, and take none away.
static ADDS_FLAGS: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "[Aa]dd|[Pp]ut|[Ll]ink|[Ll]ink with|[Cc]ompile with|Build with";
    Regex::new(&format!(r"(?-u)\b(?:{verbs}) `(-[\w =+,./:-]+)`")).expect("a valid pattern")
});

pub fn adapt(machine: &Machine<'_>, fix: &mut [Text], scope: &Scope<'_>) -> Option<()> {
    let step = fix.first_mut()?;
    let shown = step.to_string();
    let flags = ADDS_FLAGS.captures(&shown)?.get(1)?.as_str();
    let has = |starts: &[&str]| starts.iter().any(|start| flags.starts_with(start));
    // These are options of CMake or `configure`, and a bare `-I` lacks its value.
    if has(&["-DCMAKE_", "-DBUILD_", "--enable", "--disable"]) || flags.len() == 2 {
        return None;
    }
    let is_for_linker = has(&["-l", "-L", "-Wl,", "-fuse-ld", "-no-pie"]);
    let place = if let Some(command) = scope.value("compile_command") {
        format!("run `{} {flags}`", command.text)
    } else if scope.value("plain_make").is_some() {
        let line = makefile::line(machine, is_for_linker)?;
        let rebuild = if shown.contains("make -B") {
            ""
        } else {
            ", and run `make -B`"
        };
        format!("put `{flags}` at the end of line {line} of `Makefile`{rebuild}")
    } else {
        cmake::Target::failed(machine, scope)?.edit(flags, is_for_linker)
    };
    step.append(Text::written(&format!(" Here, {place}.")));
    Some(())
}
