//! Whether a diagnosis deserves a comment, and which findings the comment names.

use super::{Confidence, Diagnosis, Finding, Intent};

const MAX_OTHER_FINDINGS: usize = 2;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub least_confidence: Confidence,
    /// Whether a strong match in the history earns a comment with no finding.
    pub history_alone: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            least_confidence: Confidence::Medium,
            history_alone: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Comment,
    Silent(Silence),
}

impl Default for Verdict {
    fn default() -> Self {
        Self::Silent(Silence::NoError)
    }
}

/// Why there is no comment. Its name in snake case labels a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Silence {
    #[error("the issue asks for a change and does not report a failure")]
    Request,
    #[error("the author says that it is solved")]
    Settled,
    #[error("no error was found")]
    NoError,
    #[error("no signature explains the error")]
    Unexplained,
    #[error("nothing in the report supports any of the causes")]
    Unsure,
    #[error("the confidence is below the least that is configured")]
    BelowConfidence,
    #[error("the config skips its label or its author")]
    Skipped,
}

impl Diagnosis {
    /// Sets the verdict, and each finding's `shown`.
    pub fn decide(&mut self, policy: &Policy) {
        let first = self.findings.first();
        let objection = objection_to(first, policy);
        let silence = match self.intent {
            // "Please add X" is often the very question that a project's FAQ answers.
            Intent::Request if first.is_some_and(|first| first.is_question) => objection,
            Intent::Request => Some(Silence::Request),
            Intent::Settled => Some(Silence::Settled),
            Intent::Help if policy.history_alone && self.related.iter().any(|one| one.strong) => {
                None
            }
            Intent::Help => objection,
        };
        self.verdict = silence.map_or(Verdict::Comment, Verdict::Silent);
        let mut shown = 0;
        for finding in &mut self.findings {
            finding.shown = objection.is_none()
                && (shown == 0 || finding.worth_posting && shown <= MAX_OTHER_FINDINGS);
            shown += usize::from(finding.shown);
        }
    }

    pub fn would_comment(&self) -> bool {
        self.verdict == Verdict::Comment
    }

    /// The finding that a comment leads with. None if it would only offer past threads.
    pub fn lead(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.shown)
    }

    /// Whether there is a cause or a past resolution to offer.
    pub fn offers_help(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| !finding.causes.is_empty())
            || self.related.iter().any(|related| related.shown)
    }
}

/// Why a comment may not name the first finding's causes.
fn objection_to(first: Option<&Finding>, policy: &Policy) -> Option<Silence> {
    match first {
        None => Some(Silence::NoError),
        Some(finding) if finding.causes.is_empty() => Some(Silence::Unexplained),
        Some(finding) if !finding.worth_posting && policy.least_confidence > Confidence::Low => {
            Some(Silence::Unsure)
        }
        Some(finding) if finding.confidence < policy.least_confidence => {
            Some(Silence::BelowConfidence)
        }
        Some(_) => None,
    }
}
