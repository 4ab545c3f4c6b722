//! Counters in Prometheus's text format. Labels never name a repository or a person.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    Deliveries,
    Jobs,
    Comments,
    Silences,
    CatchUps,
    RuleLoads,
    Syncs,
}

impl Counter {
    /// Its name, its label and its help.
    fn describe(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Deliveries => (
                "deliveries",
                "status",
                "Webhook requests, by the status that answered them.",
            ),
            Self::Jobs => ("jobs", "result", "Tries at a queued delivery."),
            Self::Comments => ("comments", "action", "Changes to our comments."),
            Self::Silences => ("silences", "reason", "Issue events that led to no change."),
            Self::CatchUps => (
                "catch_ups",
                "result",
                "Rounds of looking for missed issues.",
            ),
            Self::RuleLoads => (
                "config_loads",
                "result",
                "Readings of a repository's own files.",
            ),
            Self::Syncs => ("syncs", "result", "Syncs of a repository's history."),
        }
    }
}

static COUNTS: Mutex<BTreeMap<Counter, BTreeMap<String, u64>>> = Mutex::new(BTreeMap::new());

pub fn count(counter: Counter, label: &str) {
    let mut counts = COUNTS.lock().unwrap_or_else(PoisonError::into_inner);
    *counts
        .entry(counter)
        .or_default()
        .entry(label.into())
        .or_default() += 1;
}

pub fn render(waiting: i64, failed: i64) -> String {
    let mut text = format!(
        "# HELP triage_queue Deliveries that are not done.\n# TYPE triage_queue gauge\n\
         triage_queue{{state=\"waiting\"}} {waiting}\ntriage_queue{{state=\"failed\"}} {failed}\n"
    );
    for (counter, counts) in COUNTS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        let (name, label, help) = counter.describe();
        text += &format!("# HELP triage_{name}_total {help}\n# TYPE triage_{name}_total counter\n");
        text.extend(
            counts.iter().map(|(value, count)| {
                format!("triage_{name}_total{{{label}=\"{value}\"}} {count}\n")
            }),
        );
    }
    text
}
