//! Takes candidates from an index, puts them in order and estimates which are the same problem.
//!
//! Order and confidence are separate models. The first compares candidates with each other. The
//! second, the gate, asks how far one leads a baseline candidate, which means the same in every repository.

mod features;
mod query;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use serde::Deserialize;
use triage_engine::Asker;

use crate::index::analyzer::hash;
use crate::index::profile::{NEVER, Seconds, seconds};
use crate::index::{HitKind, Snapshot};
pub use features::Features;
use features::{Candidate, compare};
pub use query::{Query, Vector};

/// `benches/refit_history.py` writes this file.
static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    toml::from_str(include_str!("weights.toml")).expect("the built-in weights are valid")
});

#[derive(Deserialize)]
struct Weights {
    order: Features,
    gate: Gate,
}

/// A logistic regression.
#[derive(Deserialize)]
struct Gate {
    /// The baseline is the score of the candidate at this rank, and no less than `min_baseline`,
    /// since anything stands out in a small repository.
    baseline_rank: usize,
    min_baseline: f32,
    bias: f32,
    /// For a candidate's score less the baseline.
    lead: f32,
    closed_for: f32,
}

pub struct Ranked {
    pub number: u64,
    /// The estimated chance that it is the same problem.
    pub chance: f32,
    pub same_error: bool,
    pub near_copy: bool,
    pub vague: bool,
    pub features: Features,
}

/// Best first.
pub fn rank(snapshot: &Snapshot, query: &Query, asker: Asker) -> Result<Vec<Ranked>> {
    let mut candidates = gather(snapshot, query, asker)?;
    compare(&mut candidates);

    let weights = WEIGHTS.order.values();
    let score = |one: &Candidate| -> f32 {
        let terms = weights.iter().zip(one.features.values());
        terms.map(|(weight, value)| weight * value).sum()
    };
    let mut scored: Vec<_> = candidates.iter().map(|one| (score(one), one)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let gate = &WEIGHTS.gate;
    let baseline = scored.get(gate.baseline_rank - 1).map(|(score, _)| *score);
    let baseline = baseline.unwrap_or_default().max(gate.min_baseline);
    let ranked = scored.into_iter().map(|(score, candidate)| {
        let odds = gate.bias
            + gate.lead * (score - baseline)
            + gate.closed_for * candidate.features.closed_for;
        Ranked {
            number: candidate.profile.number,
            chance: 1.0 / (1.0 + (-odds).exp()),
            same_error: candidate.same_error,
            near_copy: candidate.is_near_copy(),
            vague: candidate.is_vague(),
            features: candidate.features,
        }
    });
    Ok(ranked.collect())
}

/// The threads that the index finds, and the originals of those that are duplicates.
fn gather(snapshot: &Snapshot, query: &Query, asker: Asker) -> Result<Vec<Candidate>> {
    let before: Seconds = asker.time.map_or(NEVER, seconds);
    let now = seconds(asker.time.unwrap_or_else(chrono::Utc::now));
    let limit = |kind| match kind {
        HitKind::Unanswered | HitKind::Discussed => 40,
        HitKind::Closed | HitKind::Comment => 30,
    };
    let mut scores: BTreeMap<u64, (f32, f32)> = BTreeMap::new();
    for hit in snapshot.search(&query.search_terms(&snapshot.rarity), before, limit)? {
        let (opening, comment) = scores.entry(hit.number).or_default();
        let score = if hit.kind == HitKind::Comment {
            comment
        } else {
            opening
        };
        *score = score.max(hit.score);
    }

    let mut candidates = Vec::new();
    let mut waiting: Vec<u64> = scores.keys().copied().collect();
    while let Some(number) = waiting.pop() {
        let profile = snapshot
            .profile(number)?
            .filter(|profile| profile.posts[0].time < before);
        let Some(profile) = profile.filter(|_| Some(number) != asker.number) else {
            continue;
        };
        let mut candidate = Candidate::new(query, profile.before(before), &snapshot.rarity, now);
        let features = &mut candidate.features;
        (features.opening_of_best, features.comment_of_best) = scores[&number];
        features.same_author =
            f32::from(!asker.login.is_empty() && candidate.profile.author == hash(asker.login));
        let originals = candidate
            .profile
            .posts
            .iter()
            .flat_map(|post| &post.originals);
        for original in originals
            .take(3)
            .filter(|_| scores[&number] != (0.0, 0.0))
            .copied()
            .collect::<Vec<_>>()
        {
            scores.entry(original.into()).or_insert_with(|| {
                waiting.push(original.into());
                (0.0, 0.0)
            });
        }
        candidates.push(candidate);
    }
    Ok(candidates)
}
