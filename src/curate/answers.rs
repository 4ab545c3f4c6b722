//! Adds to the suggestions what the project has answered, and suggests the questions that got one answer.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use triage_engine::Project;
use triage_engine::diagnosis::Related;
use triage_history::{History, Repository, Thread};

use super::diagnose::diagnose;
use super::errors::ErrorLine;
use super::issues;
use super::suggest::{Suggestion, suggest, unique_name};
use super::telling::{self, Telling, Words};

/// A longer exchange is about something that one comment would not have settled.
const MAX_REPLIES_SAVED: usize = 3;

/// A suggestion with what a draft starts from.
pub struct Answered {
    pub suggestion: Suggestion,
    /// How many of the project's replies its issues got.
    pub replies: usize,
    /// The threads that got the same answer, the most typical first. Empty if no answer recurs.
    pub threads: Vec<Related>,
    /// For a question, the word of its titles. An error has none.
    pub title_word: Option<String>,
    /// What tells the issues that got the answer from the others that match.
    pub condition: Option<Telling>,
}

struct Issue {
    title: String,
    words: Words,
    is_explained: bool,
    replies: usize,
}

type Issues = BTreeMap<u64, Issue>;

/// The errors that recur and the questions that do, by the replies that a signature would have saved.
pub fn suggest_with_answers(
    history: &History,
    repository: &Repository,
    project: &Project,
    least: usize,
) -> Result<Vec<Answered>> {
    let errors = suggest(history, repository, project, least)?;
    let mut answers = history.common_answers(repository, least)?;
    let issues = issues::map(history, repository, |thread| {
        Ok((thread.number, Issue::of(thread, project)?))
    })?;
    let issues: Issues = issues.into_iter().collect();
    let mut names = errors.iter().map(|error| error.name.clone()).collect();
    let of_errors = errors
        .into_iter()
        .map(|error| of_error(error, &answers, &issues));
    let mut all: Vec<_> = of_errors.collect();
    for threads in &mut answers {
        threads.retain(|thread| {
            issues
                .get(&thread.number)
                .is_some_and(|issue| !issue.is_explained)
        });
    }
    // An answer to an error that is listed is no question too.
    answers.retain(|threads| {
        let is_listed = |error: &Answered| {
            let shared = threads
                .iter()
                .filter(|thread| error.suggestion.issues.contains(&thread.number));
            2 * shared.count() > threads.len()
        };
        threads.len() >= least && !all.iter().any(is_listed)
    });
    all.extend(
        answers
            .into_iter()
            .filter_map(|threads| of_question(threads, &issues, &mut names)),
    );
    all.sort_by_key(|one| Reverse(one.replies));
    Ok(all)
}

impl Issue {
    fn of(thread: &Thread, project: &Project) -> Result<Self> {
        let findings = diagnose(thread.report(), project)?.findings;
        let authors = thread.comments.iter().map(|comment| &comment.author);
        let replies = authors
            .filter(|author| author.is_of_project() && !author.bot && !author.is(&thread.author));
        Ok(Self {
            title: thread.title.clone(),
            words: Words::of(thread),
            is_explained: findings.iter().any(|finding| finding.worth_posting),
            replies: replies.count().min(MAX_REPLIES_SAVED),
        })
    }
}

fn of_error(suggestion: Suggestion, answers: &[Vec<Related>], issues: &Issues) -> Answered {
    let among = |threads: &Vec<Related>| {
        let own = threads
            .iter()
            .filter(|thread| suggestion.issues.contains(&thread.number));
        own.cloned().collect::<Vec<_>>()
    };
    let threads = answers
        .iter()
        .map(among)
        .filter(|threads| threads.len() > 1);
    let threads = threads
        .min_by_key(|threads| Reverse(threads.len()))
        .unwrap_or_default();
    let [group, others] = split(&threads, suggestion.issues.iter(), issues);
    Answered {
        replies: replies(&suggestion.issues, issues),
        condition: telling::condition(&group, &others),
        title_word: None,
        threads,
        suggestion,
    }
}

/// None if no word tells its issues from the rest, so that no pattern could find them.
fn of_question(
    threads: Vec<Related>,
    issues: &Issues,
    names: &mut HashSet<String>,
) -> Option<Answered> {
    let [group, others] = split(&threads, issues.keys(), issues);
    let (first, condition) = telling::of_question(&group, &others)?;
    let mut numbers: Vec<_> = threads.iter().map(|thread| thread.number).collect();
    let mut asked = numbers
        .iter()
        .filter_map(|number| issues.get_key_value(number));
    let (&example_issue, example) = asked.find(|(_, issue)| issue.words.is_titled(&first.word))?;
    numbers.sort_unstable();
    let words: Vec<_> = [&first]
        .into_iter()
        .chain(&condition)
        .map(|found| found.word.clone())
        .collect();
    Some(Answered {
        replies: replies(&numbers, issues),
        suggestion: Suggestion {
            name: unique_name(&words.join(" "), names),
            example: ErrorLine {
                number: 1,
                position: 0,
                line: example.title.clone(),
                message: example.title.clone(),
                words,
            },
            example_issue,
            issues: numbers,
        },
        threads,
        title_word: Some(first.word),
        condition,
    })
}

/// The words of those issues that are among the threads, and of those that are not.
fn split<'a, 'n>(
    threads: &[Related],
    numbers: impl Iterator<Item = &'n u64>,
    issues: &'a Issues,
) -> [Vec<&'a Words>; 2] {
    let mut parts = [Vec::new(), Vec::new()];
    for (number, issue) in numbers.filter_map(|number| issues.get_key_value(number)) {
        let is_other = threads.iter().all(|thread| thread.number != *number);
        parts[usize::from(is_other)].push(&issue.words);
    }
    parts
}

fn replies(numbers: &[u64], issues: &Issues) -> usize {
    let known = numbers.iter().filter_map(|number| issues.get(number));
    known.map(|issue| issue.replies).sum()
}
