//! Gathers the related threads of a report from every source, and decides which a comment shows.

use std::cmp::Reverse;

use anyhow::Result;
use triage_engine::diagnosis::{Diagnosis, Intent, Related, Signals, Status};
use triage_engine::project::ResolutionFile;
use triage_engine::{Asker, Project, Query};

use crate::history::History;
use crate::index::analyzer::Analyzer;
use crate::rank::{Ranked, WEIGHTS, rank};
use crate::resolve::Resolver;
use crate::store::Repository;
use crate::{gate, links, release, written};

const MAX_SHOWN: usize = 3;
pub(super) const MAX_LISTED: usize = 10;

pub(super) struct Finder<'a> {
    source: Option<(&'a History, Resolver<'a>)>,
    home: &'a str,
    analyzer: Analyzer,
}

struct Found {
    related: Related,
    /// A solved thread with the report's own error comes before all that is merely alike.
    answers: bool,
    is_stored: bool,
}

impl<'a> Finder<'a> {
    pub fn new(history: Option<&'a History>, home: &'a str, project: &'a Project) -> Result<Self> {
        let mut source = None;
        if let Some(history) = history {
            let mut visible: Vec<Repository> =
                history.store.repository(home)?.into_iter().collect();
            for name in &project.config().search {
                let other = history.store.repository(name)?;
                visible.extend(other.filter(|other| other.public && !visible.contains(other)));
            }
            source = Some((
                history,
                Resolver::new(&history.store, visible, project.resolutions()),
            ));
        }
        Ok(Self {
            source,
            home,
            analyzer: Analyzer::default(),
        })
    }

    /// What to offer a reader: the shown threads, then a few plausible ones.
    pub fn offer(&mut self, query: &Query) -> Result<Vec<Related>> {
        let mut related = self.best(query, gate::MIN_CHANCE)?;
        related.retain(|related| {
            related.shown
                || related.score >= gate::MIN_CHANCE && !self.is_linked(query.diagnosis, related)
        });
        related.truncate(MAX_SHOWN + 2);
        Ok(related)
    }

    /// The best ten, however weak. Those that a comment shows come first.
    pub fn list(&mut self, query: &Query) -> Result<Vec<Related>> {
        self.best(query, 0.0)
    }

    /// Passes over stored threads below `min_chance`, to avoid mining them.
    fn best(&mut self, query: &Query, min_chance: f32) -> Result<Vec<Related>> {
        let diagnosis = query.diagnosis;
        let [own, starters] = written::matching(query)?;
        let mut found: Vec<Found> = own
            .iter()
            .filter_map(|file| self.written(file, true, query))
            .collect();
        found.extend(self.stored(query, min_chance)?);
        found.extend(
            starters
                .iter()
                .filter_map(|file| self.written(file, false, query)),
        );

        for Found { related, .. } in &mut found {
            related.shown &= !self.is_linked(diagnosis, related);
            related.strong &= related.shown && diagnosis.intent == Intent::Help;
        }
        let is_stored_and_shown = |found: &Found| found.related.shown && found.is_stored;
        if found.iter().any(is_stored_and_shown) {
            for Found { related, .. } in &mut found {
                related.shown |=
                    related.score >= WEIGHTS.runner_up && !self.is_linked(diagnosis, related);
            }
        }
        found.sort_by_key(
            |Found {
                 related, answers, ..
             }| { Reverse((related.shown, related.shown && *answers, related.strong)) },
        );
        let mut listed: Vec<Related> = Vec::new();
        for Found { related, .. } in found {
            if !listed.iter().any(|other| {
                other.number == related.number && other.repo.eq_ignore_ascii_case(&related.repo)
            }) {
                listed.push(related);
            }
        }
        limit_shown(&mut listed);
        listed.truncate(MAX_LISTED);

        let report = format!("{}\n{}", diagnosis.excerpt.title, diagnosis.excerpt.text);
        for related in &mut listed {
            let at_home = related.repo.eq_ignore_ascii_case(self.home);
            let is_behind = |release| release::is_behind(&report, &related.repo, at_home, release);
            related.resolution.upgrade =
                related.resolution.release.as_deref().is_some_and(is_behind);
        }
        Ok(listed)
    }

    fn written(&self, file: &ResolutionFile, strong: bool, query: &Query) -> Option<Found> {
        let mut signals = Signals::default();
        signals.set(if strong { "own_resolution" } else { "starter" }, true);
        let related = Related {
            signals,
            score: 1.0,
            shown: true,
            strong,
            ..file.amended(query.project.resolutions(), query.asker.time)?
        };
        let is_asking = related.repo.eq_ignore_ascii_case(self.home)
            && Some(related.number) == query.asker.number;
        if is_asking || !file.is_known_at(query.asker.time) {
            return None;
        }
        Some(Found {
            answers: related.resolution.solved,
            is_stored: false,
            related,
        })
    }

    fn stored(&mut self, query: &Query, min_chance: f32) -> Result<Vec<Found>> {
        let Some((history, resolver)) = &mut self.source else {
            return Ok(Vec::new());
        };
        let home = history.store.repository(self.home)?;
        let mut found = Vec::new();
        for repository in resolver.visible.clone() {
            let number = query
                .asker
                .number
                .filter(|_| home.as_ref() == Some(&repository));
            let asker = Asker {
                number,
                ..query.asker
            };
            let ranked = history
                .indexes
                .search(&history.store, &repository, |snapshot| {
                    rank(snapshot, &mut self.analyzer, query.diagnosis, asker)
                })?;
            let with_same_error = ranked.iter().filter(|one| one.same_error).count();
            let (mut listed, mut answered) = (0, false);
            let is_wanted =
                |one: &Ranked| one.chance >= min_chance || one.same_error || one.near_copy;
            for candidate in ranked.into_iter().filter(is_wanted) {
                // Past the first ten, only a solved thread with the same error is still wanted.
                if listed >= MAX_LISTED && (answered || !candidate.same_error) {
                    continue;
                }
                let Some(related) =
                    resolver.related(&repository, candidate.number, query.asker.time)?
                else {
                    continue;
                };
                let answers = candidate.same_error && related.resolution.solved;
                if listed < MAX_LISTED || answers {
                    found.push(Found {
                        related: gate::apply(&candidate, with_same_error, related),
                        answers,
                        is_stored: true,
                    });
                    listed += 1;
                    answered |= answers;
                }
            }
        }
        Ok(found)
    }

    fn is_linked(&self, diagnosis: &Diagnosis, related: &Related) -> bool {
        let excerpt = &diagnosis.excerpt;
        [&excerpt.title, &excerpt.text]
            .iter()
            .any(|text| links::mentions(text, self.home, &related.repo, related.number))
    }
}

/// Shows three at most, and no duplicate beside its original.
fn limit_shown(listed: &mut [Related]) {
    let is_duplicate = |related: &Related| related.resolution.status == Status::Duplicate;
    let originals: Vec<String> = listed
        .iter()
        .filter(|related| related.shown && !is_duplicate(related))
        .map(|related| related.url.clone())
        .collect();
    let mut shown = 0;
    for related in listed.iter_mut() {
        let repeats = is_duplicate(related)
            && related
                .resolution
                .via
                .as_ref()
                .is_some_and(|via| originals.contains(via));
        related.shown &= !repeats && shown < MAX_SHOWN;
        shown += usize::from(related.shown);
    }
    listed.sort_by_key(|related| !related.shown);
}
