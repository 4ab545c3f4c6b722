//! Decides how a thread ended, and which words to quote.
//!
//! `passages` splits a comment, `tokens` and `cues` let `sentence` classify each sentence,
//! `post` and `remedy` do that for a comment, `evaluation` weighs remedies against the replies that
//! `targets` ties to them, and `quote` shortens the best one. `trust` says whose posts may be quoted,
//! from the `risk` in them: their `addresses`, `installs` and phrases, and from a maintainer's `warning`.
//! `choice` picks the remedy that the thread ended on, or none, by the weights of its `signals`.
//! `answers` lists every remedy that stands, so that a report can choose among them.

mod addresses;
mod answers;
mod choice;
mod cues;
mod evaluation;
mod installs;
mod passages;
mod phrase;
mod post;
mod quote;
mod remedy;
mod risk;
mod sentence;
mod signals;
mod targets;
mod tokens;
mod trust;
mod warning;

use triage_engine::diagnosis::{Role, Signals, Status};
use triage_engine::github_names::locate;

use crate::thread::{Thread, Time};
use choice::Choice;
use cues::Cue;
pub use cues::compile_cues;
use evaluation::{Candidate, Evaluation};
use post::{Post, Source};
use sentence::{Outcome, RemedyKind, Sentence};
use tokens::Link;
use trust::Trust;

/// The least weight at which a duplicate's own remedy is preferred to its original's.
const MIN_WEIGHT_IN_DUPLICATE: f32 = 5.5;

/// The resolution of one thread, without following duplicates.
#[derive(Clone, Debug, PartialEq)]
pub struct Mined {
    pub status: Status,
    /// Whether the thread itself holds a remedy.
    pub solved: bool,
    pub summary: String,
    /// Who wrote the quoted post.
    pub author: Option<Role>,
    /// The quoted comment, or the thread.
    pub url: String,
    /// The closing pull request or commit or, for a duplicate, the URL of the original.
    pub via: Option<String>,
    /// When the remedy was given or the fix was made.
    pub date: Option<Time>,
    /// Whether the remedy is a change to the code that was accepted.
    pub landed: bool,
    /// The release that the thread says carries the fix.
    pub release: Option<String>,
}

#[derive(Clone, Debug)]
pub struct MinedThread {
    /// As it may be shown.
    pub title: String,
    pub ending: Mined,
    pub answers: Vec<Answer>,
}

/// A passage that may answer a later report.
#[derive(Clone, Debug)]
pub struct Answer {
    pub quote: Mined,
    /// Who wrote it, what kind of remedy it is, and whether it held.
    pub signals: Signals,
    /// The comment that it replies to. Empty if that is the opening post.
    pub question: String,
}

/// Looks at this thread alone. For an earlier time, give `as_of` and [`Thread::before`] it.
pub fn mine(thread: &Thread, as_of: Option<Time>) -> MinedThread {
    let posts = post::read_all(thread, as_of);
    let trust = Trust::new(thread, &posts);
    let evaluation = Evaluation::run(thread, &posts);
    MinedThread {
        title: trust.title(),
        ending: ending(thread, &posts, &trust, &evaluation),
        answers: answers::list(thread, &posts, &trust, &evaluation),
    }
}

/// For refitting the choice of an ending: the address and the signals of each remedy.
pub fn remedy_signals(thread: &Thread) -> Vec<(String, Signals)> {
    let posts = post::read_all(thread, None);
    let evaluation = Evaluation::run(thread, &posts);
    let remedies = signals::Context::new(thread, &posts, &evaluation).remedies(&evaluation);
    remedies
        .map(|(one, signals)| (posts[one.post].url.to_owned(), signals))
        .collect()
}

fn ending(thread: &Thread, posts: &[Post], trust: &Trust, evaluation: &Evaluation) -> Mined {
    let choice = Choice::new(thread, posts, evaluation);
    let best = choice.best(|post| trust.allows(post));
    let quoted = best.map(|best| from_candidate(thread, posts, best));
    let closer = thread
        .closing_url
        .as_ref()
        .filter(|url| thread.closed && evaluation.closing_fix_holds && trust.allows_closing(url));

    let claim = claimed_original(thread, posts, trust);
    let is_proven = best.is_some_and(|best| best.weight >= MIN_WEIGHT_IN_DUPLICATE);
    let claimed = claim
        .clone()
        .filter(|_| closer.is_none() && !is_proven)
        .map(|(_, url)| url);
    if let Some(original) = thread.duplicate_of.clone().or(claimed) {
        let own = quoted.filter(|_| is_proven).unwrap_or_else(|| Mined {
            url: claim.map_or(&*thread.url, |(post, _)| post.url).into(),
            ..unquoted(
                thread,
                format!("A duplicate of {}.", name(&original, thread)),
            )
        });
        return Mined {
            status: Status::Duplicate,
            via: Some(original),
            ..own
        };
    }
    if let Some(closer) = closer {
        // A guess that nobody took up is not what closed it.
        let is_relevant = best.is_some_and(|best| {
            best.confirmed_by.is_some()
                || !matches!(
                    best.remedy.kind,
                    RemedyKind::Advice
                        | RemedyKind::Statement
                        | RemedyKind::Pointer
                        | RemedyKind::Verdict
                )
        });
        let own = quoted.filter(|_| is_relevant);
        let own =
            own.unwrap_or_else(|| unquoted(thread, format!("Fixed by {}.", name(closer, thread))));
        let since = posts.partition_point(|post| Some(post.time) < thread.closed_at);
        return Mined {
            status: if own.status == Status::Confirmed {
                own.status
            } else {
                Status::Fixed
            },
            solved: true,
            via: Some(closer.clone()),
            date: thread.closed_at.or(own.date),
            landed: true,
            release: stated_release(&posts[since..]).or(own.release.clone()),
            ..own
        };
    }
    quoted.unwrap_or_else(|| {
        let why = if choice.best(|_| true).is_some() {
            "No fix that a maintainer has checked is known."
        } else {
            why_unresolved(thread, posts, evaluation)
        };
        unquoted(thread, why.into())
    })
}

/// A post up to what its writer marks as added later, which has no date.
pub fn before_edits(body: &str) -> String {
    let is_original = |line: &&str| !cues::Cue::Edit.is_in(&line.trim().to_lowercase());
    Vec::from_iter(body.lines().take_while(is_original)).join("\n")
}

fn unquoted(thread: &Thread, summary: String) -> Mined {
    Mined {
        status: Status::Unresolved,
        solved: false,
        summary,
        author: None,
        url: thread.url.clone(),
        via: None,
        date: None,
        landed: false,
        release: None,
    }
}

fn from_candidate(thread: &Thread, posts: &[Post], best: Candidate) -> Mined {
    let (post, kind) = (&posts[best.post], best.remedy.kind);
    let sentence = &post.sentences[best.remedy.sentence].1;
    let landed = kind == RemedyKind::Fix
        || kind == RemedyKind::Proposal
            && thread.closed
            && thread.state_reason.as_deref() != Some("not_planned");
    let link = sentence
        .link_at(Cue::Fixed)
        .or_else(|| sentence.link_at(Cue::Change));
    let change = link
        .and_then(Link::as_change)
        .or_else(|| post.changes().next());
    let via = change.filter(|_| kind.is_change());
    let words = quote::around(post, best.remedy.sentence);
    let is_bare_link = !words.contains(' ') && words.is_ascii() && post.links().next().is_some();
    let summary = match &via {
        Some(change) if is_bare_link && landed => format!("Fixed by {}.", name(change, thread)),
        _ if is_bare_link && words.len() < 200 => format!("See {words}"),
        _ => words,
    };
    Mined {
        status: match best.confirmed_by {
            Some(_) => Status::Confirmed,
            None if landed => Status::Fixed,
            None => Status::Answered,
        },
        solved: true,
        summary,
        author: Some(post.role()),
        url: post.url.into(),
        via,
        date: Some(post.time),
        landed: landed && thread.closed,
        release: stated_release(&posts[best.post..]),
    }
}

/// The last release that is said to carry the fix. Release bots are believed too.
fn stated_release(posts: &[Post]) -> Option<String> {
    let trusted = posts.iter().filter(|post| post.source != Source::Triage);
    let sentences = trusted.flat_map(Post::sentences);
    sentences
        .rev()
        .filter_map(Sentence::release)
        .find(|version| is_plain_version(version))
        .map(String::from)
}

/// Anybody may name a release, so its name must not be able to carry an address.
fn is_plain_version(version: &str) -> bool {
    let is_part = |part: &str| part == "x" || part.contains(|c: char| c.is_ascii_digit());
    !version.contains(['/', '=', ':']) && version.split('.').all(is_part)
}

/// The last post that calls the thread a duplicate, and the URL of the original.
fn claimed_original<'a>(
    thread: &Thread,
    posts: &'a [Post<'a>],
    trust: &Trust,
) -> Option<(&'a Post<'a>, String)> {
    let is_trusted = |post: &&Post| {
        let may_close = post.by_reporter || post.by_project();
        let stayed_open =
            !thread.closed && (!post.author.is_maintainer() || thread.state_reason.is_some());
        post.source == Source::Person
            && !stayed_open
            && (may_close || std::ptr::eq(*post, &posts[posts.len() - 1]))
    };
    let is_marked = thread.state_reason.as_deref() == Some("duplicate")
        || thread
            .labels
            .iter()
            .any(|label| label.eq_ignore_ascii_case("duplicate"));
    posts
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, post)| is_trusted(post))
        .find_map(|(place, post)| {
            // A guess counts if the thread ended on it.
            let is_final = thread.closed && place + 2 >= posts.len();
            let claim = post.sentences().find(|sentence| {
                sentence.asserts(Cue::Duplicate) || is_final && sentence.has(Cue::Duplicate)
            });
            let original = match claim {
                Some(sentence) => sentence.link_at(Cue::Duplicate)?.as_issue(),
                None if is_marked && is_final || post.has(Cue::DuplicateMark) => {
                    post.links().find_map(Link::as_issue)
                }
                None => None,
            };
            original
                .filter(|url| locate(url) != locate(&thread.url) && trust.allows(place))
                .map(|url| (post, url))
        })
}

fn why_unresolved(thread: &Thread, posts: &[Post], evaluation: &Evaluation) -> &'static str {
    let went_stale = thread.closed
        && posts
            .iter()
            .rev()
            .take(2)
            .any(|post| post.source == Source::Bot && post.has(Cue::Stale));
    let counts = |post: &&Post| {
        post.source == Source::Person
            && (thread.closed || post.by_reporter || post.outcome != Some(Outcome::Works))
    };
    let last_outcome = posts
        .iter()
        .filter(counts)
        .rev()
        .find_map(|post| post.outcome);
    let was_tried = evaluation.candidates.iter().any(|candidate| {
        candidate.is_refuted
            && !matches!(
                candidate.remedy.kind,
                RemedyKind::Statement | RemedyKind::Cause
            )
    });
    match last_outcome {
        Some(Outcome::Reverted) => "A fix was made and then reverted.",
        Some(Outcome::Works) => "It is said to work now, but the thread does not say what helped.",
        _ if was_tried || !evaluation.closing_fix_holds && thread.closing_url.is_some() => {
            "What was tried did not help."
        }
        _ if went_stale => "Closed for inactivity, with no fix.",
        _ if thread.closed => "Closed with no fix given.",
        _ => "No fix is known.",
    }
}

/// `#12`, `owner/name#12` or `commit 0a1b2c3`.
fn name(url: &str, thread: &Thread) -> String {
    let home = locate(&thread.url).unwrap_or_default().0;
    match (locate(url), url.rsplit_once("/commit/")) {
        (Some((repo, number)), _) if repo.eq_ignore_ascii_case(&home) => format!("#{number}"),
        (Some((repo, number)), _) => format!("{repo}#{number}"),
        (None, Some((_, hash))) => format!("commit {}", &hash[..hash.floor_char_boundary(7)]),
        (None, None) => url.into(),
    }
}
