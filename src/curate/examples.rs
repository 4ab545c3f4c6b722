//! Runs a signature's examples against the whole catalogue.

use triage_engine::catalogue::signature::{Example, Signature, SignatureKind};
use triage_engine::catalogue::{Catalogue, Entry, Fault};
use triage_engine::diagnosis::Cause;
use triage_engine::{Diagnosis, Project};

use super::diagnose::diagnose_text;

/// The most characters of a cause's summary, check and fix together.
const MAX_CAUSE_CHARS: usize = 700;

pub fn test(catalogue: &Catalogue, entry: &Entry) -> Vec<Fault> {
    let Some(signature) = entry.signature() else {
        return Vec::new();
    };
    let (project, mut faults) = (&catalogue.clone().into(), Vec::new());
    for example in &signature.examples {
        faults.extend(
            run(project, signature, example)
                .err()
                .map(|message| entry.file.fault(&example.text, message)),
        );
    }
    for counterexample in &signature.counterexamples {
        if diagnose_text(&counterexample.text, project)
            .matched
            .contains(&signature.id)
        {
            faults.push(entry.file.fault(
                &counterexample.text,
                "fired wrongly: the counterexample matches",
            ));
        }
    }
    faults
}

fn run(project: &Project, signature: &Signature, example: &Example) -> Result<(), String> {
    let Diagnosis {
        findings, matched, ..
    } = diagnose_text(&example.text, project);
    let winner = findings.first().map(|finding| finding.signature.as_deref());
    if !matched.contains(&signature.id) {
        return Err(match matched.first() {
            Some(other) => format!(
                "missed: the example matches `{other}`, and this signature does not match or is displaced"
            ),
            None => "missed: the example does not match".to_owned(),
        });
    }
    let expected = match signature.kind {
        SignatureKind::Harmless | SignatureKind::StepBoundary if signature.causes.is_empty() => {
            None
        }
        SignatureKind::Unknown => Some(None),
        _ => Some(Some(&*signature.id)),
    };
    if winner != expected {
        return Err(format!(
            "stolen: the first finding is `{}`",
            winner.flatten().unwrap_or("an unknown error")
        ));
    }
    let Some(finding) = findings.first() else {
        return Ok(());
    };
    let title = finding.title.to_string();
    if title == signature.id.replace('-', " ") && title != signature.title {
        return Err(
            "the title names something that this example leaves unknown: use `{name|other words}`"
                .to_owned(),
        );
    }
    if signature.kind == SignatureKind::Error
        && !finding.worth_posting
        && !finding.causes.is_empty()
    {
        return Err("the example's line is a warning, which gets no comment: set `printed_as_warning = true` if it is a failure".to_owned());
    }
    let is_draft = signature.causes.iter().any(|cause| {
        Some(cause.id()) == example.cause.as_deref() && !cause.is_written(signature.kind)
    });
    let first = finding.causes.first().map(|cause| &cause.id);
    if !is_draft && first != example.cause.as_ref() {
        let scores: Vec<_> = finding
            .causes
            .iter()
            .map(|cause| format!("{} {:+}", cause.id, cause.score))
            .collect();
        return Err(format!(
            "wrong cause: expected `{}` first, got [{}]",
            example.cause.as_deref().unwrap_or("none"),
            scores.join(", ")
        ));
    }
    let check = |cause| check_rendered(cause, finding.is_question);
    finding.causes.iter().try_for_each(check)
}

fn check_rendered(cause: &Cause, is_answer: bool) -> Result<(), String> {
    let texts = [&cause.summary]
        .into_iter()
        .chain(&cause.check)
        .chain(&cause.fix);
    match texts
        .map(|text| text.to_string().chars().count() + 1)
        .sum::<usize>()
        - 1
    {
        _ if cause.fix.is_empty() && !is_answer => Err(format!(
            "the cause `{}` has no step that applies to this example",
            cause.id
        )),
        length if length > MAX_CAUSE_CHARS => Err(format!(
            "the cause `{}` takes {length} characters, over {MAX_CAUSE_CHARS}",
            cause.id
        )),
        _ => Ok(()),
    }
}
