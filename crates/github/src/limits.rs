//! Tracks one credential's primary and secondary rate limits.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use http::HeaderMap;

const HOUR: Duration = Duration::from_secs(3600);
const MAX_WRITES_PER_HOUR: usize = 500;

/// REST and GraphQL have separate primary limits.
#[derive(Clone, Copy, PartialEq)]
pub enum Budget {
    Rest,
    GraphQl,
}

#[derive(Clone, Copy)]
struct Quota {
    limit: u64,
    remaining: u64,
    reset: Instant,
}

#[derive(Default)]
pub struct Limits {
    quotas: [Option<Quota>; 2],
    paused_until: Option<Instant>,
    /// Refusals in a row that named no time to wait.
    untimed_refusals: u32,
    writes: VecDeque<Instant>,
}

impl Limits {
    /// How long to hold a request back, if `spare_percent` of the budget is to be left for others.
    pub fn wait(&self, budget: Budget, spare_percent: u64, now: Instant) -> Option<Duration> {
        let spent = self.quotas[budget as usize]
            .filter(|quota| quota.remaining <= quota.limit.saturating_mul(spare_percent) / 100)
            .map(|quota| quota.reset);
        spent
            .max(self.paused_until)
            .filter(|until| *until > now)
            .map(|until| until - now)
    }

    /// Takes the next turn to write and says how far off it is, or, as the error, when the hour has room again.
    pub fn reserve_write(
        &mut self,
        interval: Duration,
        now: Instant,
    ) -> Result<Duration, Duration> {
        if interval.is_zero() {
            return Ok(Duration::ZERO);
        }
        self.writes.retain(|at| *at + HOUR > now);
        if self.writes.len() >= MAX_WRITES_PER_HOUR {
            return Err(self.writes[0] + HOUR - now);
        }
        let turn = self
            .writes
            .back()
            .map_or(now, |last| now.max(*last + interval));
        self.writes.push_back(turn);
        Ok(turn - now)
    }

    /// Notes the quota that any answer reports. A quota of zero never resets, so it is nothing to wait for.
    pub fn observe(&mut self, budget: Budget, headers: &HeaderMap, now: Instant) {
        let (Some(remaining), Some(reset)) = (
            number(headers, "x-ratelimit-remaining"),
            number(headers, "x-ratelimit-reset"),
        ) else {
            return;
        };
        let limit = number(headers, "x-ratelimit-limit");
        if limit == Some(0) {
            return;
        }
        let seconds = reset.saturating_sub(chrono::Utc::now().timestamp().unsigned_abs());
        self.quotas[budget as usize] = Some(Quota {
            limit: limit.unwrap_or(0),
            remaining,
            reset: now + Duration::from_secs(seconds.max(1)).min(HOUR),
        });
    }

    pub fn accepted(&mut self) {
        self.untimed_refusals = 0;
    }

    /// Notes a refusal for a limit, and says how long to wait.
    pub fn refused(&mut self, budget: Budget, headers: &HeaderMap, now: Instant) -> Duration {
        let wait = if let Some(seconds) = number(headers, "retry-after") {
            Duration::from_secs(seconds.max(1)).min(HOUR)
        } else if let Some(wait) = self.wait(budget, 0, now) {
            return wait;
        } else {
            self.untimed_refusals += 1;
            Duration::from_secs(30 << self.untimed_refusals.min(7)).min(HOUR)
        };
        self.paused_until = Some(now + wait);
        wait
    }
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn writes_are_spaced_and_capped_by_the_hour() {
        let (mut limits, now) = (Limits::default(), Instant::now());
        for turn in 0..500 {
            assert_eq!(limits.reserve_write(SECOND, now), Ok(SECOND * turn));
        }
        assert_eq!(
            limits.reserve_write(SECOND, now + SECOND * 600),
            Err(SECOND * 3000)
        );
        assert_eq!(limits.reserve_write(SECOND, now + HOUR), Ok(Duration::ZERO));
    }

    #[test]
    fn a_limit_with_no_time_waits_a_minute_and_then_longer() {
        let (mut limits, mut now) = (Limits::default(), Instant::now());
        for seconds in [60, 120, 240] {
            assert_eq!(
                limits.refused(Budget::Rest, &HeaderMap::new(), now),
                SECOND * seconds
            );
            now += SECOND * seconds;
        }
    }

    #[test]
    fn bulk_reading_stops_before_the_budget_is_spent() {
        let (mut limits, now) = (Limits::default(), Instant::now());
        let mut headers = HeaderMap::new();
        headers.insert("x-ratelimit-limit", 5000.into());
        headers.insert("x-ratelimit-remaining", 900.into());
        headers.insert(
            "x-ratelimit-reset",
            (chrono::Utc::now().timestamp() + 600).into(),
        );
        limits.observe(Budget::Rest, &headers, now);
        assert!(limits.wait(Budget::Rest, 20, now).is_some());
        assert_eq!(limits.wait(Budget::Rest, 0, now), None);
        assert_eq!(limits.wait(Budget::GraphQl, 20, now), None);
    }
}
