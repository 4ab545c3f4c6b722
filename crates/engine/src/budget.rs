//! Bounds on one diagnosis, for a caller that works for strangers.

use std::time::{Duration, Instant};

/// When either runs out, the diagnosis ends with what it has. Searching the past is not included.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Half is for reading and searching, and a quarter each for accepting matches and for ranking causes. So a
    /// stage that runs out leaves the later ones their time.
    pub time: Duration,
    /// Bytes, for the lines and hits that are kept.
    pub memory: usize,
}

/// The default never passes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deadline(Option<Instant>);

impl Budget {
    pub const UNLIMITED: Self = Self {
        time: Duration::MAX,
        memory: usize::MAX,
    };

    /// For the scan, if it starts now.
    pub(crate) fn scan_deadline(&self) -> Deadline {
        self.share(2)
    }

    /// For one of the two later stages, if it starts now.
    pub(crate) fn stage_deadline(&self) -> Deadline {
        self.share(4)
    }

    fn share(&self, divisor: u32) -> Deadline {
        Deadline((self.time < Duration::MAX).then(|| Instant::now() + self.time / divisor))
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::UNLIMITED
    }
}

impl Deadline {
    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
