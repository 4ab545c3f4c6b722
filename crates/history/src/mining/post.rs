//! What one comment adds to its thread: news of an attempt, a remedy, or neither.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

use super::cues::Cue;
use super::passages::{self, Passage};
use super::sentence::{News, Sentence};
use super::wording::{Home, Link};
use crate::thread::{Author, Thread, Time};

/// A shorter line may be repeated by chance.
const SHORTEST_QUOTE: usize = 20;
/// A comment this near to the closing came with it.
const CLOSING_TIME: TimeDelta = TimeDelta::minutes(5);
const STILL_NEW: TimeDelta = TimeDelta::days(7);
/// The middle of a very long thread is not read: a query mines many threads.
const COMMENTS_AT_EACH_END: usize = 100;
const OWN_MARKER: &str = "<!-- triage";

#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    Person,
    /// A bot, an automatic reply or a notice of staleness.
    Machine,
    /// A comment of ours.
    Triage,
}

pub struct Post<'a> {
    pub url: &'a str,
    pub author: &'a Author,
    pub time: Time,
    pub voice: Voice,
    pub by_reporter: bool,
    /// Whether it is addressed to someone other than the reporter.
    pub is_aside: bool,
    /// Whether it came with the closing of the issue.
    pub closes: bool,
    /// Whether it closed an issue that was still new: so it is an answer, and not housekeeping.
    pub settles: bool,
    pub passages: Vec<Passage>,
    /// Each with its place among the passages.
    pub sentences: Vec<(usize, Sentence)>,
    /// The earlier posts that it quotes.
    pub quotes: Vec<usize>,
    pub news: Option<News>,
    /// Its vocabulary, once a reply has been compared with it.
    pub terms: OnceCell<HashSet<String>>,
}

/// The comments, after what the reporter added to the opening post.
///
/// An addition bears no date, so `as_of` leaves out those that may have come later.
pub fn read_all(thread: &Thread, as_of: Option<Time>) -> Vec<Post<'_>> {
    let home = Home::of(&thread.url);
    let mut posts = Vec::new();
    if as_of.is_none() {
        let mut opening = Post::new(&thread.url, &thread.author, thread.created_at, true);
        let mut passages = passages::split(&thread.body, |_| false).own;
        passages.drain(..first_edit(&passages));
        opening.read(passages, &home);
        opening.news = opening.read_news();
        posts.extend((opening.news == Some(News::Works)).then_some(opening));
    }
    let mut bodies = vec![""; posts.len()];
    let mut writers: HashMap<&str, &str> = HashMap::new();
    let (first, rest) = thread
        .comments
        .split_at(thread.comments.len().min(COMMENTS_AT_EACH_END));
    for comment in first
        .iter()
        .chain(&rest[rest.len().saturating_sub(COMMENTS_AT_EACH_END)..])
    {
        let login = comment.author.login.as_str();
        let by_reporter = !login.is_empty() && login == thread.author.login;
        let mut post = Post::new(
            &comment.url,
            &comment.author,
            comment.created_at,
            by_reporter,
        );
        let mut split = passages::split(&comment.body, |line| {
            writers.get(line).is_some_and(|writer| *writer != login)
        });
        let quoted = split
            .quoted
            .iter()
            .filter(|line| line.len() >= SHORTEST_QUOTE / 2)
            .take(8);
        post.quotes = quoted
            .filter_map(|line| {
                // Markup is often lost in quoting, so only the beginning is compared.
                let start = &line[..line.floor_char_boundary(SHORTEST_QUOTE + 4)];
                bodies.iter().position(|body| body.contains(start))
            })
            .collect();
        if as_of.is_some() && comment.updated_at >= as_of {
            split.own.truncate(first_edit(&split.own));
        }
        post.read(split.own, &home);
        post.news = post.read_news();
        post.closes = thread.closed
            && thread
                .closed_at
                .is_some_and(|closed| (closed - post.time).abs() < CLOSING_TIME);
        post.settles = post.closes && post.time - thread.created_at < STILL_NEW;
        let opening = post.each().next().map(|sentence| &sentence.wording);
        let opening = opening.filter(|wording| wording.words.starts_with("USER"));
        post.is_aside = opening.is_some_and(|wording| {
            !wording
                .mentions
                .contains(&thread.author.login.to_lowercase())
        });
        if comment
            .body
            .lines()
            .any(|line| !line.starts_with('>') && line.contains(OWN_MARKER))
        {
            post.voice = Voice::Triage;
        } else if comment.author.bot || post.is_notice() {
            post.voice = Voice::Machine;
        }
        for line in comment
            .body
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= SHORTEST_QUOTE)
        {
            writers.entry(line).or_insert(login);
        }
        bodies.push(&comment.body);
        posts.push(post);
    }
    posts
}

/// Where what was added later begins, or the end.
fn first_edit(passages: &[Passage]) -> usize {
    let is_edit = |passage: &Passage| matches!(passage, Passage::Sentence(text) if Cue::Edit.is_in(&text.to_lowercase()));
    passages.iter().position(is_edit).unwrap_or(passages.len())
}

impl<'a> Post<'a> {
    fn new(url: &'a str, author: &'a Author, time: Time, by_reporter: bool) -> Self {
        Self {
            url,
            author,
            time,
            by_reporter,
            is_aside: false,
            closes: false,
            settles: false,
            voice: Voice::Person,
            passages: Vec::new(),
            sentences: Vec::new(),
            quotes: Vec::new(),
            news: None,
            terms: OnceCell::new(),
        }
    }

    fn read(&mut self, passages: Vec<Passage>, home: &Home) {
        for (place, passage) in passages.iter().enumerate() {
            if let Passage::Sentence(text) = passage {
                self.sentences.push((place, Sentence::read(text, home)));
            }
        }
        self.passages = passages;
    }

    pub fn each(&self) -> impl DoubleEndedIterator<Item = &Sentence> + ExactSizeIterator {
        self.sentences.iter().map(|(_, sentence)| sentence)
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.each().any(|sentence| sentence.has(cue))
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.each().flat_map(|sentence| &sentence.wording.links)
    }

    /// The URLs of the pull requests and commits that it links.
    pub fn changes(&self) -> impl Iterator<Item = String> {
        self.links().filter_map(Link::as_change)
    }

    pub fn has_question(&self) -> bool {
        self.each().any(|sentence| sentence.is_question)
    }

    /// Members whose membership is private appear as contributors.
    pub fn by_project(&self) -> bool {
        self.author.is_maintainer() || self.author.association == "CONTRIBUTOR"
    }

    fn is_notice(&self) -> bool {
        !self.by_reporter
            && (self.has(Cue::Stale) || self.has(Cue::Automatic))
            && self
                .each()
                .all(|sentence| sentence.stated_remedy().is_none())
    }

    /// The last news, except that a remaining complaint does not undo a success: a relapse does.
    fn read_news(&self) -> Option<News> {
        let has_acted = self.has(Cue::Action) || self.has(Cue::Found) || self.has(Cue::Thanks);
        self.each()
            .fold(None, |news, sentence| match (news, sentence.news) {
                (Some(News::Reverted), _) => news,
                (Some(News::Works), Some(News::Fails)) if !sentence.has(Cue::Relapse) => news,
                (None, None) if has_acted && sentence.asserts(Cue::WorksSomehow) => {
                    Some(News::Works)
                }
                (_, latest) => latest.or(news),
            })
    }
}
