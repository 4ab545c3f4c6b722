//! The options with which commands look at this machine.

use std::path::PathBuf;
use std::rc::Rc;

use super::output;
use triage_engine::catalogue::Catalogue;
use triage_engine::diagnosis::Diagnosis;
use triage_inspect::{self as inspect, Elf, LogContext, Machine};

#[derive(clap::Args)]
pub struct HostFiles {
    /// A program or library that is loaded already, such as a plug-in's host; may be repeated
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
}

impl HostFiles {
    pub fn open(&self) -> anyhow::Result<Vec<Rc<Elf>>> {
        self.with.iter().map(|path| inspect::open(path)).collect()
    }
}

#[derive(clap::Args)]
pub struct InspectOption {
    /// Look at this machine, where the failure happened, to confirm or rule out causes
    #[arg(long)]
    inspect: bool,
    /// The program that failed or a library that it had loaded, if the log does not name it; may be repeated
    #[arg(long, value_name = "FILE", requires = "inspect")]
    with: Vec<PathBuf>,
}

impl InspectOption {
    /// None without `--inspect`. Relative paths in a log may start at its own folder.
    pub fn inspector<'a>(
        &self,
        catalogue: &'a Catalogue,
        logs: &[PathBuf],
    ) -> anyhow::Result<Option<Machine<'a>>> {
        if !self.inspect {
            return Ok(None);
        }
        let with = HostFiles {
            with: self.with.clone(),
        }
        .open()?;
        let context = LogContext {
            programs: with.clone(),
            with,
            folders: logs
                .iter()
                .filter_map(|log| Some(log.parent()?.to_owned()))
                .collect(),
            command: Vec::new(),
        };
        Ok(Some(Machine::new(catalogue.knowledge(), context)))
    }
}

/// Says why, if inspection was asked for and decided nothing.
pub fn warn_if_undecided(inspector: &Machine<'_>, diagnosis: &Diagnosis) {
    let mut causes = diagnosis
        .findings
        .iter()
        .flat_map(|finding| &finding.causes);
    if diagnosis.findings.is_empty() || causes.any(|cause| cause.inspection.is_some()) {
        return;
    }
    let examined: Vec<_> = inspector
        .examined()
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    if !examined.is_empty() {
        output::warn(&format!(
            "inspection of {} neither confirms nor rules out a cause; the files or LD_LIBRARY_PATH may have changed since the log",
            examined.join(", ")
        ));
    } else if diagnosis.findings[0]
        .subjects
        .iter()
        .any(|(name, _)| name == "symbol" || name == "library_file")
    {
        output::warn("no ELF file that the log names is here; name the program with `--with FILE`");
    }
}
