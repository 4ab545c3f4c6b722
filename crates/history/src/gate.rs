//! Whether a stored thread is shown, and whether it earns a comment by itself.

use triage_engine::diagnosis::{Related, Role, Signals, Status};

use crate::rank::{Ranked, WEIGHTS};

/// A thread below this chance is not listed, even on the command line.
pub const MIN_CHANCE: f32 = 0.08;
/// An error that more threads hold is often a symptom of many problems, or noise in every log.
const MAX_WITH_SAME_ERROR: usize = 2;
/// With error lines this alike, the shared one is what the thread is about.
const MIN_ERROR_SIMILARITY: f32 = 0.4;

/// Gates on the estimated chance, which a shared error or a near copy overrides.
///
/// `with_same_error` is how many candidates have the report's error.
pub fn apply(candidate: &Ranked, with_same_error: usize, related: Related) -> Related {
    let Ranked {
        chance,
        same_error,
        features,
        ..
    } = *candidate;
    let related = Related {
        signals: signals(candidate, with_same_error, &related),
        ..related
    };
    if (features.subject < 0.0 || candidate.vague) && !same_error {
        return Related {
            score: chance.min(MIN_CHANCE / 2.0),
            ..related
        };
    }
    let solved = related.resolution.solved;
    let is_specific = with_same_error <= MAX_WITH_SAME_ERROR
        && features.errors + features.comment_errors / 2.0 >= MIN_ERROR_SIMILARITY;
    let is_sure = chance >= WEIGHTS.shown
        || candidate.near_copy
        || same_error && (chance >= WEIGHTS.runner_up || solved && is_specific);
    // Neither the reporter's own thread nor one that was closed with no answer is worth a comment.
    let is_useful = features.same_author == 0.0 && (solved || features.open > 0.0);
    Related {
        score: chance,
        shown: is_sure || same_error,
        strong: is_sure && is_useful,
        ..related
    }
}

/// What the engine estimates the chance of a useful comment from.
fn signals(candidate: &Ranked, with_same_error: usize, related: &Related) -> Signals {
    let (features, resolution) = (&candidate.features, &related.resolution);
    let mut signals = Signals::default();
    let same_problem = candidate.chance.clamp(0.01, 0.99);
    signals.set("same_problem", (same_problem / (1.0 - same_problem)).ln());
    signals.set("same_error", candidate.same_error);
    signals.set("near_copy", candidate.near_copy);
    signals.set("vague", candidate.vague);
    signals.set("with_same_error", (1.0 + with_same_error as f32).ln());
    signals.set("words", features.words);
    signals.set("pairs", features.pairs);
    signals.set("titles", features.titles);
    signals.set("title_covered", features.title_covered);
    signals.set("errors", features.errors);
    signals.set("decisive", features.decisive);
    signals.set("subject", features.subject);
    signals.set("age", features.age);
    signals.set("comments", features.comments);
    signals.set("open", features.open);
    signals.set("same_author", features.same_author);
    signals.set("solved", resolution.solved);
    signals.set("fix_confirmed", resolution.status == Status::Confirmed);
    signals.set("fixed_in_code", resolution.status == Status::Fixed);
    signals.set(
        "quotes_maintainer",
        resolution.author == Some(Role::Maintainer),
    );
    signals
}
