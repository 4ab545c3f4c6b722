//! Runs a signature's examples against the whole catalogue.

use triage_engine::catalogue::signature::{Example, Signature, SignatureKind};
use triage_engine::catalogue::{Catalogue, Entry, Fault};
use triage_engine::diagnosis::Cause;
use triage_engine::pattern::{Pattern, SearchablePage};
use triage_engine::read::page_of;
use triage_engine::{Diagnosis, Project};

use super::diagnose::diagnose_text;
use super::frames::framed;

/// The most characters of a cause's summary, check and fix together.
const MAX_CAUSE_CHARS: usize = 700;

#[derive(Default)]
pub struct Outcome {
    pub faults: Vec<Fault>,
    /// Faults in a built-in file. In a project's own, they do not fail the test.
    pub warnings: Vec<Fault>,
}

pub fn test(catalogue: &Catalogue, entry: &Entry) -> Outcome {
    let Some(signature) = entry.signature() else {
        return Outcome::default();
    };
    let (project, mut faults, mut warnings) = (&catalogue.clone().into(), Vec::new(), Vec::new());
    let mut decisive = Vec::new();
    for Example { text, cause } in &signature.examples {
        match run(project, signature, text, cause.as_ref()) {
            Ok(pattern) => decisive.extend(pattern),
            Err(message) => {
                faults.push(entry.file.fault(text, message));
                continue;
            }
        }
        if signature.kind == SignatureKind::Error
            && let Some((tool, framed)) = framed(entry.file.folder(), &signature.id, text)
            && let Err(message) = run(project, signature, &framed, cause.as_ref())
        {
            warnings.push(
                entry
                    .file
                    .fault(text, format!("inside the output of {tool}: {message}")),
            );
        }
    }
    if faults.is_empty() {
        let message = "no example shows the pattern: add one in which it finds the error";
        let unshown = unshown_patterns(catalogue, signature, &decisive);
        warnings.extend(unshown.map(|pattern| entry.file.fault(pattern.source(), message)));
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
    Outcome { faults, warnings }
}

/// Where there are causes, a pattern must give an example's decisive line, which shows that it reaches a whole step.
fn unshown_patterns<'a>(
    catalogue: &Catalogue,
    signature: &'a Signature,
    decisive: &'a [usize],
) -> impl Iterator<Item = &'a Pattern> {
    let parent = signature
        .patterns_from
        .as_ref()
        .and_then(|id| catalogue.find(id)?.signature());
    let inherited = parent.map_or(0, |parent| parent.patterns.len());
    let matches_an_example = |pattern: &Pattern| {
        let mut pages = signature
            .examples
            .iter()
            .map(|example| SearchablePage::new(page_of(&example.text)));
        pages.any(|page| page.find(pattern, 0..page.len()).next().is_some())
    };
    let own = signature.patterns.iter().enumerate().skip(inherited);
    own.filter(move |(place, pattern)| {
        !(decisive.contains(place) || signature.causes.is_empty() && matches_an_example(pattern))
    })
    .map(|(_, pattern)| pattern)
}

/// Gives the pattern that finds the decisive line, if there is one.
fn run(
    project: &Project,
    signature: &Signature,
    text: &str,
    expected_cause: Option<&String>,
) -> Result<Option<usize>, String> {
    let Diagnosis {
        mut findings,
        matched,
        ..
    } = diagnose_text(text, project);
    // A combination stands after the error, if the report has one.
    if signature.kind == SignatureKind::Combination {
        findings.retain(|finding| finding.signature.as_ref() == Some(&signature.id));
    }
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
        SignatureKind::Aside => {
            let counts = findings.first().is_some_and(|first| first.worth_posting);
            return if counts {
                Err("the example's error is not set aside".to_owned())
            } else {
                Ok(None)
            };
        }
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
        return Ok(None);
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
        expected_cause.is_some_and(|id| id == cause.id()) && !cause.is_written(signature.kind)
    });
    let first = finding.causes.first().map(|cause| &cause.id);
    if !is_draft && first != expected_cause {
        let scores: Vec<_> = finding
            .causes
            .iter()
            .map(|cause| format!("{} {:+}", cause.id, cause.score))
            .collect();
        return Err(format!(
            "wrong cause: expected `{}` first, got [{}]",
            expected_cause.map_or("none", String::as_str),
            scores.join(", ")
        ));
    }
    let check = |cause| check_rendered(cause, finding.is_question);
    finding.causes.iter().try_for_each(check)?;
    Ok(Some(finding.pattern))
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
