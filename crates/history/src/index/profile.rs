//! What the index remembers of a thread, so that reranking never reads its text.

use std::collections::HashSet;

use super::analyzer::{Analyzer, Line, Term, combine, hash};
use crate::links;
use crate::thread::{Comment, Thread, Time};

/// Seconds since 1970.
pub type Seconds = u32;
pub const NEVER: Seconds = Seconds::MAX;

const TITLE_REPEATS: usize = 3;
const MAX_REPEATS: usize = 12;
const MAX_LINE: usize = 2000;
/// A long post is read from both ends, and for errors alone in between.
const HEAD_LINES: usize = 150;
const TAIL_LINES: usize = 100;
const MAX_ERROR_LINES: usize = 40;

/// Keeps the statistics of a word in an error apart from those of the same word elsewhere.
const IN_ERROR: Term = 1;
const WHOLE_LINE: Term = 2;

/// The terms of one post. Each list is sorted, and only `words` and `title` hold repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    pub words: Vec<Term>,
    pub title: Vec<Term>,
    /// Neighbouring words.
    pub pairs: Vec<Term>,
    /// Runs of four characters in the title.
    pub grams: Vec<Term>,
    /// The words and pairs of lines that read like errors.
    pub errors: Vec<Term>,
    /// The other lines, whole, from which templates are recognised.
    pub lines: Vec<Term>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub number: u64,
    pub author: Term,
    pub closed: Seconds,
    pub terms: Terms,
    /// The opening post, then the comments of people.
    pub posts: Vec<Post>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Post {
    pub time: Seconds,
    /// Empty for the opening post, whose errors are in the profile's terms.
    pub errors: Vec<Term>,
    /// The words that no earlier post of the thread has. Empty for the opening post too.
    pub new_words: Vec<Term>,
    /// The numbers of the issues that it links.
    pub links: Vec<u32>,
    /// Those of them that it calls the original of this one.
    pub originals: Vec<u32>,
}

pub fn seconds(time: Time) -> Seconds {
    time.timestamp().clamp(0, i64::from(NEVER - 1)) as Seconds
}

pub fn error_terms(line: &Line) -> impl Iterator<Item = Term> {
    line.message().map(in_error)
}

pub fn in_error(term: Term) -> Term {
    combine(IN_ERROR, term)
}

impl Terms {
    /// Leaves out the lines that `is_template` knows.
    pub fn read(
        analyzer: &mut Analyzer,
        title: &str,
        body: &str,
        is_template: impl Fn(Term) -> bool,
    ) -> Self {
        let (mut terms, mut line) = (Self::default(), Line::default());
        let title = &title[..title.floor_char_boundary(MAX_LINE)];
        analyzer.analyze(title, &mut line);
        terms.title.extend(line.words());
        terms.words = terms.title.repeat(TITLE_REPEATS);
        terms.pairs.extend(line.pairs());
        terms.grams = grams(title);
        if line.is_error {
            terms.errors.extend(error_terms(&line));
        }

        let lines = visible_lines(body);
        let middle = HEAD_LINES..lines.len().saturating_sub(TAIL_LINES);
        let mut error_lines = 0;
        for (index, (text, fenced)) in lines.into_iter().enumerate() {
            analyzer.analyze(text, &mut line);
            // Treat a short code block in a comment as an error, even with no error word in it.
            let pasted = fenced && title.is_empty() && index < 12;
            if (line.is_error || pasted) && error_lines < MAX_ERROR_LINES {
                error_lines += 1;
                terms.errors.extend(error_terms(&line));
            } else if middle.contains(&index) || line.sequence.is_empty() {
                continue;
            } else {
                let whole = line.sequence.iter().copied().fold(WHOLE_LINE, combine);
                if is_template(whole) {
                    continue;
                }
                terms.lines.push(whole);
            }
            terms.words.extend(line.words());
            terms.pairs.extend(line.pairs());
        }
        terms.sorted()
    }

    fn sorted(mut self) -> Self {
        self.title.sort_unstable();
        self.words.sort_unstable();
        let runs = self.words.chunk_by(Term::eq);
        self.words = runs
            .flat_map(|run| run.iter().take(MAX_REPEATS))
            .copied()
            .collect();
        for set in [
            &mut self.pairs,
            &mut self.grams,
            &mut self.errors,
            &mut self.lines,
        ] {
            set.sort_unstable();
            set.dedup();
        }
        self
    }

    pub fn lists(&self) -> [&[Term]; 6] {
        [
            &self.title,
            &self.words,
            &self.pairs,
            &self.grams,
            &self.errors,
            &self.lines,
        ]
    }
}

/// The lines that a reader sees, each with whether it is in a code block.
fn visible_lines(body: &str) -> Vec<(&str, bool)> {
    let (mut fenced, mut hidden) = (false, false);
    let mut lines = Vec::new();
    for line in body.lines().map(str::trim).filter(|line| !line.is_empty()) {
        hidden |= !fenced && line.starts_with("<!--");
        if hidden {
            hidden = !line.contains("-->");
        } else if line.starts_with("```") && line.matches("```").count() == 1 && line.len() < 20 {
            fenced = !fenced;
        } else {
            lines.push((&line[..line.floor_char_boundary(MAX_LINE)], fenced));
        }
    }
    lines
}

fn grams(title: &str) -> Vec<Term> {
    let mut grams = Vec::new();
    for word in title
        .to_lowercase()
        .replace(['`', '"', '\''], "")
        .split_whitespace()
    {
        let letters: Vec<Term> = format!(" {word} ").chars().map(Term::from).collect();
        let runs = letters.windows(letters.len().min(4));
        grams.extend(runs.map(|run| run.iter().copied().fold(0, combine)));
    }
    grams
}

impl Profile {
    /// Also returns the words of each comment, which are searched but not remembered.
    pub fn read(analyzer: &mut Analyzer, thread: &Thread) -> (Self, Vec<Vec<Term>>) {
        let repo = triage_engine::github_names::locate(&thread.url)
            .unwrap_or_default()
            .0;
        let post = |time, text: &str, errors| {
            let links = links::in_text(text, &repo).filter(|link| link.number != thread.number);
            let (mut post, small) = (
                Post {
                    time: seconds(time),
                    errors,
                    ..Post::default()
                },
                u32::try_from,
            );
            for link in links {
                post.links.extend(small(link.number));
                post.originals
                    .extend(small(link.number).ok().filter(|_| link.is_original));
            }
            post
        };
        let mut posts = vec![post(thread.created_at, &thread.body, Vec::new())];
        let opening = Terms::read(analyzer, &thread.title, &thread.body, |_| false);
        let mut seen: HashSet<Term> = opening.words.iter().copied().collect();
        let mut words = Vec::new();
        for comment in thread
            .comments
            .iter()
            .filter(|comment| is_from_a_person(comment))
        {
            let terms = Terms::read(analyzer, "", &comment.body, |_| false);
            let new_words = terms.words.iter().filter(|word| seen.insert(**word));
            posts.push(Post {
                new_words: new_words.copied().collect(),
                ..post(comment.created_at, &comment.body, terms.errors)
            });
            words.push(terms.words);
        }
        let profile = Self {
            number: thread.number,
            author: hash(&thread.author.login),
            closed: thread
                .closed_at
                .filter(|_| thread.closed)
                .map_or(NEVER, seconds),
            terms: opening,
            posts,
        };
        (profile, words)
    }

    /// Forgets whatever happened at or after `time`.
    pub fn before(mut self, time: Seconds) -> Self {
        let later = self.posts.iter().skip(1).position(|post| post.time >= time);
        self.posts
            .truncate(later.map_or(usize::MAX, |index| index + 1));
        if self.closed >= time {
            self.closed = NEVER;
        }
        self
    }

    /// A run of lists of 32-bit numbers, each after its length, and last the size of the run.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut write = |list: &[u32]| {
            bytes.extend((list.len() as u32).to_le_bytes());
            bytes.extend(list.iter().flat_map(|value| value.to_le_bytes()));
        };
        write(&[
            (self.number >> 32) as u32,
            self.number as u32,
            self.author,
            self.closed,
        ]);
        self.terms.lists().into_iter().for_each(&mut write);
        for post in &self.posts {
            [
                &[post.time][..],
                &post.errors,
                &post.new_words,
                &post.links,
                &post.originals,
            ]
            .into_iter()
            .for_each(&mut write);
        }
        bytes.extend((bytes.len() as u32).to_le_bytes());
        bytes
    }

    /// Reads what `to_bytes` wrote, whatever stands before it.
    pub fn from_end_of(bytes: &[u8]) -> Option<Self> {
        let (bytes, size) = bytes.split_last_chunk()?;
        let bytes = &bytes[bytes
            .len()
            .checked_sub(u32::from_le_bytes(*size) as usize)?..];
        let mut rest = bytes.as_chunks::<4>().0;
        let mut read = || -> Option<Vec<u32>> {
            let length = u32::from_le_bytes(*rest.split_off_first()?) as usize;
            Some(
                rest.split_off(..length)?
                    .iter()
                    .copied()
                    .map(u32::from_le_bytes)
                    .collect(),
            )
        };
        let [high, low, author, closed] = read()?[..] else {
            return None;
        };
        let terms = Terms {
            title: read()?,
            words: read()?,
            pairs: read()?,
            grams: read()?,
            errors: read()?,
            lines: read()?,
        };
        let mut posts = Vec::new();
        while let Some(time) = read() {
            posts.push(Post {
                time: *time.first()?,
                errors: read()?,
                new_words: read()?,
                links: read()?,
                originals: read()?,
            });
        }
        let number = u64::from(high) << 32 | u64::from(low);
        (!posts.is_empty()).then_some(Self {
            number,
            author,
            closed,
            terms,
            posts,
        })
    }
}

/// Our own comments quote errors and link threads, and must not feed back into the search.
fn is_from_a_person(comment: &Comment) -> bool {
    !comment.author.bot && !comment.body.contains("<!-- triage")
}
