//! What a tracker's threads were answered with, for those who curate signatures.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use triage_engine::diagnosis::{Related, Resolution};

use crate::history::History;
use crate::index::analyzer::{Analyzer, Term};
use crate::index::{Rarity, Snapshot};
use crate::mining::{Answer, mine};
use crate::passages::LEAST_WEIGHT;
use crate::rank::Vector;
use crate::store::Repository;
use crate::thread::Thread;

/// From this cosine, two answers are one.
const SAME_ANSWER: f32 = 0.33;
/// From this cosine of what they add to the report, a comment says what the thread's ending does.
const AGREES: f32 = 0.12;
/// A lighter answer has no two rare words.
const LEAST_NORM: f32 = 1.2;
/// Two answers are compared only if they share one of their rarest terms.
const RAREST: usize = 8;

/// How a thread really ended, beside what a comment would have said.
pub struct Ending {
    pub resolution: Resolution,
    /// Whether the two share their rare words. None if the thread has no answer in words.
    pub agrees: Option<bool>,
}

struct Given {
    number: u64,
    resolution: Resolution,
    words: Vector,
}

impl History {
    /// The answers that the project gave in at least so many threads, each as its threads with the most typical first.
    pub fn common_answers(
        &self,
        repository: &Repository,
        least: usize,
    ) -> Result<Vec<Vec<Related>>> {
        let read = |snapshot: &Snapshot| {
            let (mut given, mut analyzer) = (Vec::new(), Analyzer::default());
            for thread in self.store.threads(repository)? {
                given.extend(answers_of_project(
                    &thread?,
                    &mut analyzer,
                    &snapshot.rarity,
                ));
            }
            Ok(given)
        };
        let given = self.indexes.search(&self.store, repository, read)?;
        let related = |index: usize| {
            let Given {
                number, resolution, ..
            } = &given[index];
            let resolution = resolution.clone();
            let related = self.show(repository, *number, &[]).transpose()?;
            Some(related.map(|related| Related {
                resolution,
                ..related
            }))
        };
        let groups = cluster(&given, least).into_iter();
        groups
            .map(|group| group.into_iter().filter_map(related).collect())
            .collect()
    }

    pub fn ending(&self, repository: &Repository, thread: &Thread, said: &str) -> Result<Ending> {
        let mined = mine(thread, None);
        let compare = |snapshot: &Snapshot| {
            let mut analyzer = Analyzer::default();
            let known = analyzer.terms(&format!("{} {}", thread.title, thread.body));
            let mut news = |text: &str| {
                let mut terms = analyzer.terms(text);
                terms.retain(|term| known.binary_search(term).is_err());
                Vector::of_set(terms, &snapshot.rarity)
            };
            let said = news(said);
            let answers = mined.answers.iter().filter(|answer| is_remedy(answer));
            let mut texts = answers.map(|answer| &answer.quote).chain([&mined.ending]);
            Ok(texts.any(|quote| said.cosine(&news(&quote.summary)) >= AGREES))
        };
        let agrees = match mined.ending.author {
            Some(_) => Some(self.indexes.search(&self.store, repository, compare)?),
            None => None,
        };
        Ok(Ending {
            resolution: mined.ending.into(),
            agrees,
        })
    }
}

fn is_remedy(answer: &Answer) -> bool {
    answer.signals.get("weight") >= LEAST_WEIGHT
}

/// A change to the code answers only its own issue.
fn answers_of_project(thread: &Thread, analyzer: &mut Analyzer, rarity: &Rarity) -> Vec<Given> {
    let lasts = |answer: &Answer| {
        let has = |name| answer.signals.has(name);
        is_remedy(answer)
            && has("from_project")
            && !["from_reporter", "is_fix", "is_proposal"]
                .into_iter()
                .any(has)
    };
    let answers = mine(thread, None).answers.into_iter().filter(lasts);
    let given = answers.map(|answer| Given {
        number: thread.number,
        words: Vector::of_set(analyzer.terms(&answer.quote.summary), rarity),
        resolution: answer.quote.into(),
    });
    given.filter(|one| one.words.norm >= LEAST_NORM).collect()
}

/// The answer with the most like it takes them, then the next. A thread joins one group at most.
fn cluster(given: &[Given], least: usize) -> Vec<Vec<usize>> {
    let rarest = |one: &Given| one.words.heaviest(RAREST).into_iter().map(|(term, _)| term);
    let mut holders: HashMap<Term, Vec<usize>> = HashMap::new();
    for (index, one) in given.iter().enumerate() {
        rarest(one).for_each(|term| holders.entry(term).or_default().push(index));
    }
    let star = |(centre, one): (usize, &Given)| {
        let near: BTreeSet<usize> = rarest(one)
            .flat_map(|term| &holders[&term])
            .copied()
            .collect();
        let alike = near.into_iter().filter(|&other| {
            given[other].number != one.number
                && one.words.cosine(&given[other].words) >= SAME_ANSWER
        });
        Vec::from_iter([centre].into_iter().chain(alike))
    };
    let mut stars: Vec<_> = given.iter().enumerate().map(star).collect();
    stars.sort_by_key(|star| Reverse(star.len()));
    let mut taken = BTreeSet::new();
    stars.retain_mut(|star| {
        let (centre, mut numbers) = (star[0], BTreeSet::new());
        star.retain(|&index| {
            !taken.contains(&given[index].number) && numbers.insert(given[index].number)
        });
        let is_kept = star.len() >= least.max(2) && star[0] == centre;
        if is_kept {
            taken.extend(numbers);
        }
        is_kept
    });
    stars
}
