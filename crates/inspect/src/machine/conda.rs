//! The conda package that owns a binary which does not load.

use std::path::PathBuf;

use super::{Machine, entries, path, read, text_of};
use crate::elf::file_name;
use triage_engine::facts::Observations;

/// `found` is what the loader's checks gave.
pub fn owner(machine: &Machine<'_>, found: &Observations) -> Option<Observations> {
    let (_, file) = found.iter().find(|(fact, _)| *fact == "inspect.file")?;
    let file = PathBuf::from(file.plain()).canonicalize().ok()?;
    let prefix = file
        .ancestors()
        .find(|folder| folder.join("conda-meta").is_dir())?;
    machine.note("conda's records".to_owned());
    let entry = format!("\"{}\"", file.strip_prefix(prefix).ok()?.display());
    let lists_it = |record: &PathBuf| {
        let holds = || text_of(record).is_some_and(|text| text.contains(&entry));
        machine.search_time.spend(holds) == Some(true)
    };
    let record = entries(prefix.join("conda-meta"))
        .into_iter()
        .find(lists_it)?;
    // Each is NAME-VERSION-BUILD.json.
    Some(vec![
        read(
            "inspect.conda_package",
            file_name(&record).rsplitn(3, '-').nth(2)?,
        ),
        path("inspect.conda_prefix", prefix),
    ])
}
