//! What `Cargo.lock` and the Cargo on `PATH` tell of a failed Rust build.

use std::path::PathBuf;

use semver::{Version, VersionReq};
use toml::{Table, Value};

use super::{Machine, entries, path, read, text_of};
use triage_engine::facts::{Observations, Scope};

/// One that the error names, and of which the project and one of its dependencies each use another version.
pub fn doubled_crate(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("inspect_rust_mismatch")?;
    let lock: Table = text_of("Cargo.lock")?.parse().ok()?;
    machine.note("Cargo.lock".to_owned());
    let packages = lock.get("package")?.as_array()?;
    let named = scope.plain_values("inspect_rust_crates");
    // Only the workspace's own have no source. Its first is the one that `cargo add` changes.
    let own = packages.iter().find(|one| one.get("source").is_none())?;
    let direct = Vec::from_iter(dependencies(own));
    let mut doubled = direct
        .iter()
        .filter_map(|(name, version)| Some((*name, (*version)?)));
    doubled.find_map(|(name, ours)| {
        named.contains(&name.replace('-', "_")).then_some(())?;
        packages.iter().find_map(|other| {
            let asker = other.get("name")?.as_str()?;
            let is_direct = direct.iter().any(|(name, _)| *name == asker);
            let theirs = dependencies(other).find(|one| one.0 == name)?.1?;
            (is_direct && theirs != ours).then(|| {
                let mut facts = vec![
                    read("inspect.crate", name),
                    read("inspect.asker", asker),
                    read("inspect.present", ours),
                    read("inspect.wanted", theirs),
                ];
                if let Ok(ours) = Version::parse(ours)
                    && !Version::parse(theirs).is_ok_and(|theirs| theirs >= ours)
                    && let Some(release) = release_for(machine, asker, name, &ours)
                {
                    facts.push(read("inspect.requirement", &release));
                }
                facts
            })
        })
    })
}

/// The newest release of `asker` that takes this version of a crate, from Cargo's copy of the index.
fn release_for(
    machine: &Machine<'_>,
    asker: &str,
    name: &str,
    version: &Version,
) -> Option<String> {
    let shard = match asker.len() {
        ..=2 => asker.len().to_string(),
        3 => format!("3/{}", asker.get(..1)?),
        _ => format!("{}/{}", asker.get(..2)?, asker.get(2..4)?),
    };
    let file = format!(".cache/{shard}/{asker}").to_lowercase();
    let mut indexes = entries(cargo_home(machine)?.join("registry/index")).into_iter();
    let index = indexes.find_map(|index| text_of(index.join(&file)))?;
    machine.note("Cargo's index".to_owned());
    let takes = |needed: &serde_json::Value| {
        let range = needed["req"]
            .as_str()
            .and_then(|range| VersionReq::parse(range).ok());
        needed["name"] == name
            && needed["kind"] != "dev"
            && range.is_some_and(|range| range.matches(version))
    };
    let releases = index.split('\0').filter_map(|entry| {
        let release: serde_json::Value = serde_json::from_str(entry).ok()?;
        let fits = release["yanked"] != true && release["deps"].as_array()?.iter().any(takes);
        Version::parse(release["vers"].as_str()?)
            .ok()
            .filter(|one| fits && one.pre.is_empty())
    });
    Some(format!("{asker}@{}", releases.max()?))
}

fn cargo_home(machine: &Machine<'_>) -> Option<PathBuf> {
    let named = machine.command.variable("CARGO_HOME").map(PathBuf::from);
    named.or_else(|| Some(std::env::home_dir()?.join(".cargo")))
}

/// The lock file gives a version only where it has several.
fn dependencies(package: &Value) -> impl Iterator<Item = (&str, Option<&str>)> {
    let listed = package.get("dependencies").and_then(Value::as_array);
    listed.into_iter().flatten().filter_map(|one| {
        let mut words = one.as_str()?.split(' ');
        Some((words.next()?, words.next()))
    })
}

/// rustup's folder, if another Cargo comes before it on `PATH`.
pub fn hidden_rustup(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("inspect_rust_too_old")?;
    let folder = cargo_home(machine)?.join("bin");
    let mut on_path = machine.command.search_path("PATH").into_iter();
    let first = on_path.find(|folder| folder.join("cargo").is_file())?;
    let is_hidden =
        folder.join("cargo").is_file() && !first.join("rustup").exists() && first != folder;
    is_hidden.then(|| vec![path("inspect.rustup_folder", &folder)])
}
