//! What is known of the compiled program that the command ran.

use std::path::Path;

use super::{Machine, read, text_of, word};
use crate::elf::file_name;
use triage_engine::facts::{Observations, Scope};

/// Its rule in the Makefile here, with which a binary from another system can be built again.
pub fn make_target(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("inspect_does_not_load")?;
    let makefile = text_of("Makefile")?;
    let target = machine.command.parts.iter().find_map(|part| {
        let target = part[0].trim_start_matches("./");
        let is_its_rule = |line: &str| {
            line.split_once(':')
                .is_some_and(|(name, _)| name.trim_end() == target)
        };
        (part[0].contains('/')
            && Path::new(target).is_relative()
            && makefile.lines().any(is_its_rule))
        .then_some(target)
    })?;
    machine.note("the Makefile".to_owned());
    Some(vec![read("inspect.make_target", target)])
}

/// The Qt that it links, since each has QML modules of its own.
pub fn qt_major(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("qml_module")?;
    let programs = machine.binaries.context.programs.iter();
    let mut needed = programs.flat_map(|program| &program.dynamic.needed);
    let major = needed.find_map(|name| {
        let name = file_name(name.as_ref());
        ["5", "6"]
            .into_iter()
            .find(|major| name.starts_with(&format!("libQt{major}")))
    })?;
    Some(vec![word("inspect.qt_major", major)])
}
