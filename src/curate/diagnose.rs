//! Diagnoses by signatures alone, as curation needs them.

use triage_engine::{Diagnosis, Error, NoPast, Options, Project, Report};

use crate::builtin;

pub fn diagnose(report: Report<'_>, project: &Project) -> Result<Diagnosis, Error> {
    builtin::engine().diagnose(report, project, &mut NoPast)
}

/// Also gives each line with what the catalogue makes of it.
pub fn diagnose_with_lines(report: Report<'_>, project: &Project) -> Result<Diagnosis, Error> {
    let options = Options {
        lines: true,
        ..Options::default()
    };
    builtin::engine()
        .scan(report, project)?
        .diagnose(&mut NoPast, &options)
}

/// For a signature's example.
pub fn diagnose_text(text: &str, project: &Project) -> Diagnosis {
    diagnose(Report::text(text), project).expect("text is always readable, and no history is asked")
}
