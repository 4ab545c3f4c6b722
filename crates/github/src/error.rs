//! How a request can fail, and the one place that reads a refusal's wording.

use std::time::Duration;

use crate::retry::Retry;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Nothing was done.
    #[error("GitHub's rate limit is reached for another {} s", .0.as_secs())]
    RateLimited(Duration),
    /// Also the answer for something private that we may not see.
    #[error("GitHub has no {0}, or hides it from these credentials")]
    NotFound(String),
    /// Deleted, or transferred to another repository.
    #[error("{0} was deleted or transferred")]
    Gone(String),
    /// Any other 4xx. Nothing was done.
    #[error("GitHub refused {request} with {status}: {message}")]
    Refused {
        request: String,
        status: u16,
        kind: Refusal,
        message: String,
    },
    /// A 5xx, or an answer that we cannot read. A write may have been done.
    #[error("GitHub failed on {request}: {message}")]
    Failed { request: String, message: String },
    /// A write may have been done, or may still be under way.
    #[error("no answer from GitHub to {request}: {message}")]
    NoAnswer { request: String, message: String },
}

impl Error {
    /// Whether a write that ended like this may have taken effect all the same.
    pub fn is_uncertain(&self) -> bool {
        matches!(self, Self::Failed { .. } | Self::NoAnswer { .. })
    }

    pub fn refusal(&self) -> Option<Refusal> {
        match self {
            Self::Refused { kind, .. } => Some(*kind),
            _ => None,
        }
    }

    /// Whether a permission is missing.
    pub fn is_forbidden(&self) -> bool {
        self.refusal() == Some(Refusal::Forbidden)
    }

    /// How to go on with work that is safe to repeat.
    pub fn retry(&self) -> Retry {
        match self {
            Self::RateLimited(wait) => Retry::After(*wait),
            Self::Failed { .. } | Self::NoAnswer { .. } => Retry::Backoff,
            _ => Retry::Never,
        }
    }
}

/// Why GitHub refused. It has one status for many causes, which only the message tells apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    BadCredentials,
    /// The App's signature is dated in the future or the past.
    ClockSkew,
    /// The issue's conversation is locked.
    Locked,
    Archived,
    /// An account has blocked us, or GitHub has blocked the repository.
    Blocked,
    IssuesDisabled,
    /// Any other 403: a permission is missing.
    Forbidden,
    /// A 422, which is also how a listing refuses a page that is too deep.
    Invalid,
    Other,
}

impl Refusal {
    pub(crate) fn classify(status: u16, message: &str) -> Self {
        let has = |word: &str| {
            let mut words = message.split(|c: char| !c.is_alphanumeric());
            words.any(|other| other.eq_ignore_ascii_case(word))
        };
        match status {
            401 if has("exp") || has("iat") => Self::ClockSkew,
            401 => Self::BadCredentials,
            // A whole repository is locked too, but only while it is being migrated.
            403 if has("locked") && (has("issue") || has("conversation")) => Self::Locked,
            403 if has("archived") => Self::Archived,
            403 | 451 if has("blocked") => Self::Blocked,
            403 | 410 if has("issues") && has("disabled") => Self::IssuesDisabled,
            403 => Self::Forbidden,
            422 => Self::Invalid,
            _ => Self::Other,
        }
    }
}

/// octocrab's own messages hold a backtrace and hide the cause.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}

/// For requests whose subject need not exist.
pub trait Optional<T> {
    /// Turns 404 into `None`.
    fn optional(self) -> Result<Option<T>, Error>;
}

impl<T> Optional<T> for Result<T, Error> {
    fn optional(self) -> Result<Option<T>, Error> {
        match self {
            Err(Error::NotFound(_)) => Ok(None),
            other => other.map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Refusal::{self, *};

    #[test]
    fn a_refusal_is_told_by_whole_words() {
        for (status, message, kind) in [
            (
                403,
                "Unable to create comment because issue is locked.",
                Locked,
            ),
            (403, "Blocked", Blocked),
            (
                403,
                "You are blocked from commenting on this issue",
                Blocked,
            ),
            (451, "Repository access blocked", Blocked),
            (403, "The issue must be unlocked by an admin", Forbidden),
            (403, "Repository has been locked for migration", Forbidden),
            (403, "Repository was archived so is read-only.", Archived),
            (403, "Only an owner can have it unarchived", Forbidden),
            (403, "Resource not accessible by integration", Forbidden),
            (410, "Issues are disabled for this repo", IssuesDisabled),
            (
                401,
                "'Expiration time' claim ('exp') is too far in the future",
                ClockSkew,
            ),
            (401, "The token has expired", BadCredentials),
            (422, "The issue is locked", Invalid),
        ] {
            assert_eq!(Refusal::classify(status, message), kind, "{message}");
        }
    }
}
