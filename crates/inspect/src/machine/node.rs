//! Compares Node.js with the `engines` of the packages in which it failed.

use std::path::{Path, PathBuf};

use nodejs_semver::{Range, Version};

use super::{Machine, field, npm, read, text_of};
use crate::search::find_program;
use triage_engine::facts::{Observations, Scope};

/// How many releases on either side of the running one are tried against a range.
const REACH: u64 = 16;

pub fn engines(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("inspect_node_error")?;
    let running = scope
        .plain_value("inspect_node_version")
        .or_else(|| installed_version(machine))?;
    let running = Version::parse(running).ok()?;
    machine.note(format!("Node.js {running} and the packages' `engines`"));
    let folders = scope.plain_values("inspect_node_packages").into_iter();
    let folders = folders.filter_map(|folder| machine.resolve(&folder, scope));
    folders.chain([PathBuf::new()]).find_map(|folder| {
        let manifest = npm::manifest(&folder)?;
        let wanted = manifest["engines"]["node"].as_str()?;
        let range = Range::parse(wanted)
            .ok()
            .filter(|range| !range.satisfies(&running))?;
        let mut facts = vec![
            read(
                "inspect.node_package",
                manifest["name"].as_str().unwrap_or("the project"),
            ),
            read("inspect.node_range", wanted),
            read("inspect.present", &running.to_string()),
        ];
        let major = nearest_major(&range, &running);
        facts.extend(major.map(|major| read("inspect.node_major", &major.to_string())));
        Some(facts)
    })
}

/// The nearest line whose last release is in the range. Even lines get long-term support.
fn nearest_major(range: &Range, running: &Version) -> Option<u64> {
    let current: u64 = running.to_string().split('.').next()?.parse().ok()?;
    let fits = |major: &u64| {
        Version::parse(format!("{major}.99.99")).is_ok_and(|last| range.satisfies(&last))
    };
    let majors = (current.saturating_sub(REACH)..current + REACH).filter(fits);
    majors.min_by_key(|major| (major % 2, major.abs_diff(current)))
}

/// From its header, since `node` on `PATH` may be the project's own program.
fn installed_version(machine: &Machine<'_>) -> Option<String> {
    let mut programs = machine.command.parts.iter().map(|part| Path::new(&part[0]));
    let node = programs.rfind(|program| program.ends_with("node"));
    let node = node.unwrap_or(Path::new("node"));
    let program = find_program(node)
        .unwrap_or(node.into())
        .canonicalize()
        .ok()?;
    let header = text_of(
        program
            .parent()?
            .with_file_name("include/node/node_version.h"),
    )?;
    let part = |name| field(&header, &format!("#define NODE_{name}_VERSION"));
    Some([part("MAJOR")?, part("MINOR")?, part("PATCH")?].join("."))
}
