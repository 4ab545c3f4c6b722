//! Diagnoses a file by itself: the loader's messages are the report, and what lies behind them the facts.

use std::rc::Rc;

use anyhow::ensure;

use super::analysis::Analysis;
use super::elf::Elf;
use super::fault::Fault;
use super::jni;
use super::loading::other_architecture;
use super::search::Environment;
use triage_engine::facts::{Inspector, Observations, Scope};
use triage_engine::{Diagnosis, Engine, Input, NoPast, Options, Project, Report};

const MAX_DIAGNOSED: usize = 10;

pub struct Outcome {
    /// It has no findings if the file is healthy.
    pub diagnosis: Diagnosis,
    /// How many other files would be loaded.
    pub libraries: usize,
    /// The hosts whose symbols were taken on trust.
    pub trusted_hosts: Vec<String>,
}

/// Faults whose messages are the lines of a report.
struct Lines<'a>(&'a [&'a Fault]);

impl Inspector for Lines<'_> {
    fn observe(&self, scope: &Scope<'_>) -> Observations {
        let line = scope.value("inspect_line").and_then(|line| line.origin);
        let fault = line.and_then(|origin| self.0.get(origin.line as usize - 1));
        fault.map(|fault| fault.facts.clone()).unwrap_or_default()
    }
}

/// `with` is what the host of a plug-in has loaded.
pub fn diagnose_file(
    engine: &Engine,
    project: &Project,
    file: Rc<Elf>,
    with: &[Rc<Elf>],
) -> anyhow::Result<Outcome> {
    if let Some(host) = with
        .iter()
        .find(|host| host.architecture != file.architecture)
    {
        let fault = other_architecture(
            host,
            &file.file_name(),
            &file.path,
            file.architecture,
            host.architecture,
        );
        return Ok(Outcome {
            diagnosis: diagnose(engine, project, &[fault])?,
            libraries: 0,
            trusted_hosts: Vec::new(),
        });
    }
    let analysis = Analysis::new(
        project.catalogue().knowledge(),
        file,
        with,
        &Environment::default(),
    );
    let mut faults = analysis.loading_faults();
    if faults.is_empty() {
        faults = analysis.binding_faults();
        faults.extend(jni::mangled_functions(analysis.file()).take(1));
    }
    Ok(Outcome {
        diagnosis: diagnose(engine, project, &faults)?,
        libraries: analysis.process.objects.len() - 1,
        trusted_hosts: analysis
            .absent_hosts()
            .iter()
            .map(|host| host.name().to_owned())
            .collect(),
    })
}

/// Faults with one cause make one report. Each is diagnosed apart, so that none hides another.
fn diagnose(engine: &Engine, project: &Project, faults: &[Fault]) -> anyhow::Result<Diagnosis> {
    let cause = |fault: &Fault| {
        let facts = [
            "inspect.fault",
            "inspect.file",
            "inspect.library",
            "inspect.copy",
        ]
        .map(|name| fault.fact(name));
        (facts, fault.subjects.clone())
    };
    let mut groups: Vec<Vec<&Fault>> = Vec::new();
    for fault in faults {
        match groups
            .iter_mut()
            .find(|group| cause(group[0]) == cause(fault))
        {
            Some(group) => group.push(fault),
            None => groups.push(vec![fault]),
        }
    }
    let mut diagnosis = Diagnosis::default();
    for group in groups.iter().take(MAX_DIAGNOSED) {
        let messages: String = group
            .iter()
            .map(|fault| format!("{}\n", fault.message))
            .collect();
        let scanned = engine.scan(Report::log(Input::text("loader", &messages)), project)?;
        let options = Options {
            inspector: Some(&Lines(group)),
            ..Options::default()
        };
        let findings = scanned.diagnose(&mut NoPast, &options)?.findings;
        diagnosis.findings.extend(
            findings
                .into_iter()
                .filter(|finding| !finding.causes.is_empty()),
        );
    }
    diagnosis.decide(&project.config().policy());
    // Never call a faulty file healthy, whatever the catalogue lacks.
    if let Some(fault) = faults.first() {
        ensure!(
            diagnosis.offers_help(),
            "it would not load, and no signature explains why: {}",
            fault.message
        );
    }
    Ok(diagnosis)
}
