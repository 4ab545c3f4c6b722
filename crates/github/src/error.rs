use std::time::Duration;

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

    /// Whether a permission, a lock or an archived repository stands in the way.
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Refused { status: 403, .. })
    }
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
