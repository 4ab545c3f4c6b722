//! Whether a stored thread is shown, and whether it earns a comment by itself.

use super::rank::{Ranked, WEIGHTS};
use triage_engine::diagnosis::Related;

/// Below this chance a thread is not worth a look even from someone who asked.
pub const PLAUSIBLE: f32 = 0.08;
/// An error that more threads hold is often a symptom of many problems, or noise in every log.
const FEW_HOLDERS: usize = 2;
/// With error lines this alike, the shared one is what the thread is about.
const CENTRAL: f32 = 0.4;

/// The estimated chance, overruled where the error or the very words decide.
///
/// `holders` is how many candidates have the report's error.
pub fn judge(candidate: &Ranked, holders: usize, related: Related) -> Related {
    let Ranked {
        chance,
        same_error,
        features,
        ..
    } = *candidate;
    if (features.subject < 0.0 || candidate.vague) && !same_error {
        return Related {
            score: chance.min(PLAUSIBLE / 2.0),
            ..related
        };
    }
    let solved = related.resolution.solved;
    let is_telling =
        holders <= FEW_HOLDERS && features.errors + features.comment_errors / 2.0 >= CENTRAL;
    let is_sure = chance >= WEIGHTS.shown
        || candidate.near_copy
        || same_error && (chance >= WEIGHTS.runner_up || solved && is_telling);
    // Neither the reporter's own thread nor one that was closed with no answer is worth a comment.
    let is_news = features.same_author == 0.0 && (solved || features.open > 0.0);
    Related {
        score: chance,
        shown: is_sure || same_error,
        strong: is_sure && is_news,
        ..related
    }
}
