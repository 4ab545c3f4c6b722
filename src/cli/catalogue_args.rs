//! The options that choose which signatures a command uses.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};

use triage_engine::catalogue::{Catalogue, Fault, Limits, SourceFile};

use crate::builtin;

#[derive(clap::Args)]
pub struct CatalogueArgs {
    /// Add the signatures in this directory; one with a built-in id replaces that signature
    #[arg(long, value_name = "DIR")]
    signatures: Vec<PathBuf>,
    /// Use the facts, tables and shared causes in this directory instead of the built-in ones
    #[arg(long, value_name = "DIR")]
    knowledge: Option<PathBuf>,
}

impl CatalogueArgs {
    pub fn has_own_knowledge(&self) -> bool {
        self.knowledge.is_some()
    }

    pub fn is_built_in(&self) -> bool {
        self.signatures.is_empty() && self.knowledge.is_none()
    }

    /// Fails if a file cannot be used.
    pub fn load(&self) -> anyhow::Result<Catalogue> {
        self.add_signatures(self.base()?)
    }

    /// The built-in signatures, with the chosen knowledge.
    pub fn base(&self) -> anyhow::Result<Catalogue> {
        let (catalogue, faults) = self.unchecked_base()?;
        match &self.knowledge {
            Some(dir) if !faults.is_empty() => Err(refusal("knowledge", dir, &faults)),
            _ => Ok(catalogue),
        }
    }

    /// Leaves out the knowledge files that do not parse, and lists their faults.
    pub fn unchecked_base(&self) -> anyhow::Result<(Catalogue, Vec<Fault>)> {
        let builtin = builtin::engine().catalogue().clone();
        Ok(match &self.knowledge {
            Some(dir) => builtin.with_knowledge(read_directory(dir)?),
            None => (builtin, Vec::new()),
        })
    }

    pub fn add_signatures(&self, base: Catalogue) -> anyhow::Result<Catalogue> {
        self.signatures.iter().try_fold(base, |catalogue, dir| {
            add_files(&catalogue, read_directory(dir)?, dir)
        })
    }
}

pub fn read_directory(dir: &Path) -> anyhow::Result<Vec<SourceFile>> {
    let files = SourceFile::read_all(dir)?;
    ensure!(!files.is_empty(), "{} holds no .toml file", dir.display());
    Ok(files)
}

/// Fails with every fault that keeps a file of `dir` from being used.
pub fn add_files(
    catalogue: &Catalogue,
    files: Vec<SourceFile>,
    dir: &Path,
) -> anyhow::Result<Catalogue> {
    catalogue
        .with_files(files, Limits::LOCAL)
        .map_err(|faults| refusal("signatures", dir, &faults))
}

pub fn refusal(what: &str, dir: &Path, faults: &[impl ToString]) -> anyhow::Error {
    let faults: Vec<_> = faults.iter().map(ToString::to_string).collect();
    anyhow!(
        "cannot use the {what} in {}:\n{}",
        dir.display(),
        faults.join("\n")
    )
}
