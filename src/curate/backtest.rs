//! Diagnoses past issues with two sets of signatures, and lists where they differ.

use anyhow::Result;
use serde::Serialize;

use super::diagnose::diagnose;
use super::ending::{Compared, compare};
use super::issues;
use triage_engine::Project;
use triage_engine::diagnosis::{Cause, Diagnosis, Evidence};
use triage_engine::redact::Redactor;
use triage_history::{History, Repository, Thread};

#[derive(Serialize)]
pub struct Backtest {
    pub issues: usize,
    /// Comments that name a cause. Those that only offer past threads do not depend on signatures.
    pub comments_before: usize,
    pub comments_after: usize,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub number: u64,
    pub title: String,
    pub url: String,
    pub change: ChangeKind,
    pub before: Outcome,
    pub after: Outcome,
    /// The line that the signature in question matches.
    pub line: String,
    /// If the issue now gets a comment.
    #[serde(flatten)]
    pub compared: Option<Compared>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    NewlyMatched,
    NoLongerMatched,
    DiagnosedDifferently,
}

#[derive(PartialEq, Serialize)]
pub struct Outcome {
    pub would_comment: bool,
    /// In rank order, with no consequences and no unexplained errors.
    pub findings: Vec<Found>,
}

#[derive(PartialEq, Serialize)]
pub struct Found {
    pub signature: String,
    /// The first; a draft has none.
    pub cause: Option<String>,
    #[serde(skip)]
    title: String,
    #[serde(skip)]
    causes: Vec<Cause>,
    #[serde(skip)]
    line: Evidence,
}

pub fn backtest(
    history: &History,
    repository: &Repository,
    before: &Project,
    after: &Project,
) -> Result<Backtest> {
    let redactor = after.redactor();
    let compared = issues::map(history, repository, |thread| {
        let diagnosis = diagnose(thread.report(), after)?;
        let before = Outcome::of(diagnose(thread.report(), before)?);
        let after = Outcome::of(diagnosis.clone());
        let comments = (before.would_comment, after.would_comment);
        let mut change = Change::between(thread, before, after, redactor);
        if let Some(change) = &mut change {
            change.compared = compare(history, repository, thread, &diagnosis, redactor)?;
        }
        Ok((comments.0, comments.1, change))
    })?;
    Ok(Backtest {
        issues: compared.len(),
        comments_before: compared.iter().filter(|(before, ..)| *before).count(),
        comments_after: compared.iter().filter(|(_, after, _)| *after).count(),
        changes: compared
            .into_iter()
            .filter_map(|(.., change)| change)
            .collect(),
    })
}

impl Outcome {
    fn of(diagnosis: Diagnosis) -> Self {
        let would_comment = diagnosis.would_comment();
        let findings = diagnosis
            .findings
            .into_iter()
            .filter(|finding| !finding.incidental)
            .filter_map(|mut finding| {
                Some(Found {
                    signature: finding.signature?,
                    cause: finding.causes.first().map(|cause| cause.id.clone()),
                    title: finding.title.to_string(),
                    causes: finding.causes,
                    line: finding.evidence.swap_remove(0),
                })
            });
        Self {
            would_comment,
            findings: findings.collect(),
        }
    }
}

impl Change {
    fn between(
        thread: &Thread,
        before: Outcome,
        after: Outcome,
        redactor: &Redactor,
    ) -> Option<Self> {
        let change = match (before.findings.is_empty(), after.findings.is_empty()) {
            _ if before == after => return None,
            (true, false) => ChangeKind::NewlyMatched,
            (false, true) => ChangeKind::NoLongerMatched,
            _ => ChangeKind::DiagnosedDifferently,
        };
        let only_in = |one: &Outcome, other: &Outcome| {
            one.findings
                .iter()
                .find(|found| !other.findings.contains(found))
                .map(|found| found.line.clone())
        };
        let line = only_in(&after, &before)
            .or_else(|| only_in(&before, &after))
            .or_else(|| Some(after.findings.first()?.line.clone()));
        let redaction = redactor.begin();
        Some(Self {
            number: thread.number,
            title: redaction.redact(&thread.title),
            url: thread.url.clone(),
            change,
            compared: None,
            before,
            after,
            line: line
                .map(|line| line.redacted(&redaction))
                .unwrap_or_default(),
        })
    }
}
