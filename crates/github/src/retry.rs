//! The one loop that repeats failed work.

use std::time::{Duration, Instant};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// Bounds the waits that an error asks for, such as those for a rate limit.
const MAX_WAITS: u32 = 12;

/// What to do about an error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    Never,
    /// Try again after half a second, then after twice as long each time.
    Backoff,
    After(Duration),
}

#[derive(Clone, Copy)]
pub struct RetryPolicy {
    pub max_backoffs: u32,
    /// No wait may end later than this after the first try.
    pub max_time: Duration,
}

impl RetryPolicy {
    pub const fn backoffs(max_backoffs: u32) -> Self {
        Self {
            max_backoffs,
            max_time: Duration::MAX,
        }
    }

    /// Repeats `work`, which must be safe to repeat, and returns its last result.
    pub async fn run<T, E, F: Future<Output = Result<T, E>>>(
        self,
        mut work: impl FnMut() -> F,
        classify: impl Fn(&E) -> Retry,
        on_wait: impl Fn(&E, Duration),
    ) -> Result<T, E> {
        let (started, mut backoffs, mut waits) = (Instant::now(), 0, 0);
        loop {
            let error = match work().await {
                Err(error) => error,
                done => return done,
            };
            let wait = match classify(&error) {
                Retry::Backoff if backoffs < self.max_backoffs => {
                    backoffs += 1;
                    FIRST_BACKOFF * (1 << (backoffs - 1))
                }
                Retry::After(wait) if waits < MAX_WAITS => {
                    waits += 1;
                    wait
                }
                _ => return Err(error),
            };
            if started.elapsed() + wait > self.max_time {
                return Err(error);
            }
            on_wait(&error, wait);
            tokio::time::sleep(wait).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    async fn waits(policy: RetryPolicy, retry: Retry) -> Vec<u128> {
        let waits = RefCell::new(Vec::new());
        let on_wait = |_: &(), wait: Duration| waits.borrow_mut().push(wait.as_millis());
        let result: Result<(), ()> = policy.run(async || Err(()), |()| retry, on_wait).await;
        assert!(result.is_err());
        waits.into_inner()
    }

    #[tokio::test]
    async fn every_kind_of_wait_is_bounded() {
        let policy = RetryPolicy::backoffs(1);
        assert_eq!(waits(policy, Retry::Never).await, [0; 0]);
        assert_eq!(waits(policy, Retry::Backoff).await, [500]);
        assert_eq!(waits(policy, Retry::After(Duration::ZERO)).await, [0; 12]);
        let max_time = Duration::from_secs(60);
        let hurried = RetryPolicy { max_time, ..policy };
        assert_eq!(waits(hurried, Retry::After(max_time * 2)).await, [0; 0]);
    }
}
