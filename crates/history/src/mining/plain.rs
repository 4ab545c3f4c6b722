//! Judges a helper's comment by its shape and place, where no phrase and no reply settles it.

use super::cues::Cue;
use super::evaluation::{Candidate, Evaluation};
use super::post::Post;
use super::remedy::NAMED;
use super::sentence::{Outcome, RemedyKind, Sentence};

/// An explanation has more than this many sentences that inform for each that asks or promises.
const INFORMING_PER_PENDING: usize = 2;

/// The remedy that the thread ended on: the best one, or else the project's plain answer.
pub fn choose(
    posts: &[Post],
    evaluation: &Evaluation,
    is_closed: bool,
    min_weight: f32,
    may_quote: impl Fn(usize) -> bool,
) -> Option<Candidate> {
    let abandoned = evaluation
        .standing()
        .filter(|one| is_abandoned_guess(posts, one));
    let abandoned: Vec<usize> = abandoned.map(|one| one.post).collect();
    let counts = |post| !abandoned.contains(&post) && may_quote(post);
    let best = evaluation
        .best(counts)
        .filter(|best| best.weight >= min_weight);
    // A bystander's untested remark gives way to the project's answer.
    let is_firm = |best: &Candidate| {
        posts[best.post].by_project() || best.weight >= NAMED || best.confirmed_by.is_some()
    };
    let plain = || {
        let answers = evaluation
            .standing()
            .filter(|one| is_plain_answer(posts, one, is_closed) && counts(one.post));
        let by_project = |one: &Candidate| posts[one.post].by_project();
        let best = answers.max_by(|a, b| {
            let by_role = by_project(a).cmp(&by_project(b));
            by_role.then(a.weight.total_cmp(&b.weight))
        });
        best.copied()
    };
    best.filter(is_firm).or_else(plain).or(best)
}

/// Whether the project explains something to the reporter, in whatever words, and it stands.
fn is_plain_answer(posts: &[Post], one: &Candidate, is_closed: bool) -> bool {
    let post = &posts[one.post];
    let sentence = &post.sentences[one.remedy.sentence].1;
    let is_overtaken = posts[one.post..].iter().any(|later| {
        later.outcome == Some(Outcome::Reverted)
            || later.by_reporter && later.outcome == Some(Outcome::Works)
    });
    let settles = match one.remedy.kind {
        RemedyKind::Verdict => is_closed || sentence.asserts(Cue::Verdict),
        // In an open thread, anything else is as likely to be part of a discussion.
        RemedyKind::Statement => is_closed && !sentence.has(Cue::Guess),
        _ => is_closed,
    };
    // Whoever closes a thread speaks for the project, however GitHub shows them.
    (post.by_project() || post.closes)
        && !post.by_reporter
        && !post.is_to_other_user
        && one.weight >= 0.0
        && settles
        && !is_overtaken
        && is_explanation(post)
}

fn is_explanation(post: &Post) -> bool {
    let count = |test: fn(&Sentence) -> bool| post.sentences().filter(|one| test(one)).count();
    count(Sentence::informs) > INFORMING_PER_PENDING * count(Sentence::is_pending)
}

/// Whether it was said while waiting for more, and the thread was then given up.
fn is_abandoned_guess(posts: &[Post], one: &Candidate) -> bool {
    let post = &posts[one.post];
    let gives_up = |post: &Post| post.has(Cue::Stale) || post.has(Cue::Silence);
    if one.confirmed_by.is_some() || post.by_reporter || one.remedy.kind == RemedyKind::Fix {
        return false;
    }
    post.closes && gives_up(post) && one.remedy.weight < NAMED
        || post.sentences().any(Sentence::is_pending)
            && posts[one.post + 1..]
                .iter()
                .any(|later| !later.by_reporter && gives_up(later))
}
