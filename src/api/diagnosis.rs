//! A diagnosis as programs get it. The fields are those of the JSON.

use triage_engine::diagnosis as model;
use triage_engine::render::markdown;

/// What went wrong, and whether the App would say so.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The likeliest root of the failure first.
    pub findings: Vec<Finding>,
    /// Best first.
    pub related: Vec<Related>,
    /// The Markdown that the App would post under the project's settings. None if it would stay silent.
    pub comment: Option<String>,
}

/// One error. Its texts mark code with backticks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// None for an error that no signature knows.
    pub signature: Option<String>,
    /// What went wrong, in a line.
    pub title: String,
    /// In the first cause.
    pub confidence: Confidence,
    /// The decisive line first. Never empty.
    pub evidence: Vec<Evidence>,
    /// Likeliest first.
    pub causes: Vec<Cause>,
}

/// How sure a finding's first cause is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// The error is unknown, or may be harmless.
    Low,
    /// The error is certain, and the causes are in their usual order.
    Medium,
    /// The report singles the cause out.
    High,
}

/// A cleaned line of the report. Secrets in it are not redacted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evidence {
    /// Which part of the report, if it has several.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: u64,
    pub text: String,
}

/// A possible cause of an error.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cause {
    /// Unique among the signature's causes.
    pub id: String,
    pub summary: String,
    /// What in the report points to it.
    pub because: Vec<String>,
    /// A step that confirms it or rules it out.
    pub check: Option<String>,
    /// Steps, in order.
    pub fix: Vec<String>,
}

/// A past thread about the same problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Related {
    /// `OWNER/NAME`.
    pub repo: String,
    pub number: u64,
    pub title: String,
    /// The quoted comment, or the thread.
    pub url: String,
    /// Whether a remedy is known.
    pub solved: bool,
    /// How it ended, as plain text that a stranger may have written.
    pub summary: String,
}

impl Diagnosis {
    pub(super) fn new(diagnosis: &model::Diagnosis, project: &triage_engine::Project) -> Self {
        Self {
            findings: diagnosis.findings.iter().map(finding).collect(),
            related: diagnosis.related.iter().map(related).collect(),
            comment: diagnosis
                .would_comment()
                .then(|| markdown::comment(diagnosis, project)),
        }
    }
}

fn finding(finding: &model::Finding) -> Finding {
    let evidence = finding.evidence.iter().map(|line| Evidence {
        file: line.file.clone(),
        line: line.line,
        text: line.text.clone(),
    });
    let causes = finding.causes.iter().map(|cause| Cause {
        id: cause.id.clone(),
        summary: cause.summary.to_string(),
        because: cause.because.iter().map(ToString::to_string).collect(),
        check: cause.check.as_ref().map(ToString::to_string),
        fix: cause.fix.iter().map(ToString::to_string).collect(),
    });
    Finding {
        signature: finding.signature.clone(),
        title: finding.title.to_string(),
        confidence: match finding.confidence {
            model::Confidence::Low => Confidence::Low,
            model::Confidence::Medium => Confidence::Medium,
            model::Confidence::High => Confidence::High,
        },
        evidence: evidence.collect(),
        causes: causes.collect(),
    }
}

fn related(related: &model::Related) -> Related {
    Related {
        repo: related.repo.clone(),
        number: related.number,
        title: related.title.clone(),
        url: related.resolution.url.clone(),
        solved: related.resolution.solved,
        summary: related.resolution.summary.clone(),
    }
}
