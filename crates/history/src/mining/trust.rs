//! Decides which posts may be quoted or linked as a remedy, by who wrote them and what they ask.
//!
//! A maintainer's post always may. Anyone else's may if a maintainer endorsed it, or else if no
//! maintainer warned against it and neither it nor a post that it leans on holds a [`Risk`].

use std::cell::OnceCell;

use super::addresses;
use super::cues::Cue;
use super::passages::Passage;
use super::post::{Post, Source};
use super::risk::{self, Risk};
use super::sentence::Outcome;
use super::tokens::Repo;
use crate::thread::Thread;

/// GitHub's limit on a title, in characters.
const MAX_TITLE: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Review {
    Endorsed,
    Rejected,
}

pub struct Trust<'a> {
    thread: &'a Thread,
    posts: &'a [Post<'a>],
    repo: Repo<'a>,
    /// For each post, once it is needed.
    risks: Vec<OnceCell<Risk>>,
    reviews: Vec<OnceCell<Option<Review>>>,
}

impl<'a> Trust<'a> {
    pub fn new(thread: &'a Thread, posts: &'a [Post<'a>]) -> Self {
        Self {
            thread,
            posts,
            repo: Repo::of(&thread.url),
            risks: vec![OnceCell::new(); posts.len()],
            reviews: vec![OnceCell::new(); posts.len()],
        }
    }

    pub fn allows(&self, place: usize) -> bool {
        if self.posts[place].author.is_maintainer() {
            return true;
        }
        match self.review(place) {
            Some(review) => review == Review::Endorsed,
            None => self.risk(place) == Risk::None && !self.leans_on_withheld(place),
        }
    }

    /// A reporter can close their issue with a commit to a repository of their own.
    pub fn allows_closing(&self, url: &str) -> bool {
        let is_vouched =
            |post: &Post| post.author.is_maintainer() && post.changes().any(|change| change == url);
        self.thread.author.is_maintainer()
            || addresses::is_allowed(url, &self.repo)
            || self.posts.iter().any(is_vouched)
    }

    /// The thread's title, cut before the word with which it begins to ask for something.
    pub fn title(&self) -> String {
        let title = &self.thread.title;
        let is_safe = |text: &str| risk::assess(text, &self.repo) == Risk::None;
        if self.thread.author.is_maintainer() || is_safe(title) {
            return title.clone();
        }
        let spaces = title.char_indices().take(MAX_TITLE);
        let starts = spaces
            .filter(|(_, c)| *c == ' ')
            .map(|(at, _)| &title[..=at]);
        let safe = starts.take_while(|start| is_safe(start)).last();
        format!("{}…", safe.unwrap_or_default())
    }

    /// Of the whole post as GitHub shows it, less the lines that it quotes from a maintainer.
    fn risk(&self, place: usize) -> Risk {
        *self.risks[place].get_or_init(|| {
            let is_maintainers = |line: &str| {
                let Some(quoted) = line.strip_prefix('>').map(str::trim) else {
                    return false;
                };
                self.posts[..place].iter().any(|post| {
                    post.author.is_maintainer()
                        && !post.warns
                        && post.body.lines().any(|own| own.trim() == quoted)
                })
            };
            let lines = self.posts[place].body.lines();
            let own: Vec<&str> = lines.filter(|line| !is_maintainers(line)).collect();
            risk::assess(&own.join("\n"), &self.repo)
        })
    }

    /// "The script above worked" recommends that script as much as the post that holds it.
    fn leans_on_withheld(&self, place: usize) -> bool {
        let post = &self.posts[place];
        let refers = post.has(Cue::Reference);
        let is_withheld = |other: usize, min_risk: Risk| {
            !self.posts[other].author.is_maintainer()
                && self.review(other).map_or_else(
                    || self.risk(other) >= min_risk,
                    |review| review == Review::Rejected,
                )
        };
        let mut others = (0..self.posts.len()).filter(|&other| other != place);
        let by_comment = others.any(|other| {
            let is_next = other.abs_diff(place) == 1;
            let is_continued = is_next && self.posts[other].author.is(post.author);
            let is_named = other < place && self.points_at(place, other);
            let is_success = post.outcome == Some(Outcome::Works);
            if post.links_to(&self.posts[other]) || refers && (is_next || is_named) {
                is_withheld(other, Risk::Link)
            } else {
                (refers || is_continued || is_named && is_success)
                    && is_withheld(other, Risk::Action)
            }
        });
        by_comment
            || post.has(Cue::OpeningReference)
                && !self.thread.author.is_maintainer()
                && risk::assess(&self.thread.body, &self.repo) != Risk::None
    }

    /// The last word of the maintainers on a post.
    fn review(&self, place: usize) -> Option<Review> {
        *self.reviews[place].get_or_init(|| self.find_review(place))
    }

    fn find_review(&self, place: usize) -> Option<Review> {
        (place + 1..self.posts.len()).rev().find_map(|later| {
            let reply = &self.posts[later];
            if !reply.author.is_maintainer() || reply.source != Source::Person {
                None
            } else if reply.warns {
                self.is_warned_of(place, later).then_some(Review::Rejected)
            } else {
                self.is_endorsed(place, later).then_some(Review::Endorsed)
            }
        })
    }

    /// A warning that names no post is about the risky ones, or else about the one before it.
    fn is_warned_of(&self, place: usize, warning: usize) -> bool {
        let mut others = (0..warning).filter(|&other| !self.posts[other].author.is_maintainer());
        if others.clone().any(|other| self.points_at(warning, other)) {
            return self.points_at(warning, place);
        }
        if others.clone().any(|other| self.risk(other) != Risk::None) {
            return self.risk(place) != Risk::None;
        }
        others.rfind(|&other| self.posts[other].remedy().is_some()) == Some(place)
    }

    /// It takes plain approval, of this post and no other, as it reads now.
    fn is_endorsed(&self, place: usize, reply: usize) -> bool {
        let post = &self.posts[reply];
        let has_code = |passage: &Passage| passage.text().contains('`');
        let approves = post.sentences().any(|one| one.asserts(Cue::Endorses))
            && !post.has(Cue::Reservation)
            && !matches!(post.outcome, Some(Outcome::Fails | Outcome::Reverted))
            // With code or a link of its own, "this works" may be about that.
            && !post.passages.iter().any(has_code)
            && post.changes().next().is_none();
        if !approves || self.posts[place].changed_at > post.time {
            return false;
        }
        let named = (0..reply).filter(|&other| self.points_at(reply, other));
        let named: Vec<usize> = named.collect();
        if !named.is_empty() || !post.mentions.is_empty() || post.body.contains('>') {
            return named == [place];
        }
        // Else a post slipped in just before the reply would take the approval meant for another.
        let since = self.posts[..reply]
            .iter()
            .rposition(|one| one.author.is_maintainer());
        let mut unanswered = since.map_or(0, |since| since + 1)..reply;
        unanswered.contains(&place)
            && unanswered.all(|other| other == place || self.posts[other].remedy().is_none())
    }

    /// Whether a reply links or quotes a post, or mentions its author.
    fn points_at(&self, reply: usize, place: usize) -> bool {
        let (reply, post) = (&self.posts[reply], &self.posts[place]);
        reply.links_to(post) || reply.quotes.contains(&place) || reply.mentions_author_of(post)
    }
}
