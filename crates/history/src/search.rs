//! `triage search`: the closest threads, however weak the match.

use anyhow::Result;
use triage_engine::diagnosis::{Diagnosis, Related};
use triage_engine::project::ResolutionFile;
use triage_engine::{Asker, Starter};

use crate::history::History;
use crate::index::analyzer::Analyzer;
use crate::rank::{self, Ranked, rank};
use crate::resolve::Resolver;
use crate::store::Repository;
use crate::written;

/// A written resolution that has less in common with the query than this is about something else.
const MIN_WRITTEN_SCORE: f32 = 0.12;

/// The closest threads of a repository, if one is given, and the closest written resolutions.
pub fn search(
    source: Option<(&History, &Repository)>,
    query: &Diagnosis,
    resolutions: &[ResolutionFile],
    starters: &[Starter],
    limit: usize,
) -> Result<Vec<Related>> {
    // A report's lines are dropped if they are boilerplate, as `CUDA` is in an issue form, or hold
    // only numbers. Its title never is, so the query is read as a title too.
    let text = query
        .excerpt
        .text
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mut query = query.clone();
    query.excerpt.title.clone_from(&text);
    let query = &query;

    let mut found = Vec::new();
    if let Some((history, repository)) = source {
        let mut analyzer = Analyzer::default();
        let ranked = history
            .indexes
            .search(&history.store, repository, |snapshot| {
                let query = rank::Query::new(&mut analyzer, query, &snapshot.rarity);
                rank(snapshot, &query, Asker::default())
            })?;
        let titled = history.store.titled(repository, &text)?;
        let score =
            |one: &Ranked| closeness(one) + f32::from(titled.binary_search(&one.number).is_ok());
        let mut scored: Vec<_> = ranked.iter().map(|one| (one.number, score(one))).collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        // The index has no terms for versions, hashes, folders, parts of words or stop words.
        let is_unranked = |number: &u64| ranked.iter().all(|one| one.number != *number);
        scored.extend(
            titled
                .into_iter()
                .rev()
                .filter(is_unranked)
                .map(|number| (number, 0.0)),
        );
        scored.truncate(limit + resolutions.len());
        let mut resolver = Resolver::new(&history.store, vec![repository.clone()], resolutions);
        for (number, score) in scored {
            let related = resolver.related(repository, number, None)?;
            found.extend(related.map(|related| Related { score, ..related }));
        }
    }

    let mut files: Vec<ResolutionFile> = resolutions
        .iter()
        .filter(|file| !file.phrases.is_empty())
        .cloned()
        .collect();
    for starter in starters {
        files.push(written::parse(starter)?);
    }
    for one in written::search(&files, query)?
        .iter()
        .filter(|one| closeness(one) >= MIN_WRITTEN_SCORE)
    {
        let file = &files[one.number as usize];
        if !found
            .iter()
            .any(|related| file.is_about(&related.repo, related.number))
        {
            found.extend(file.amended(resolutions, None).map(|related| Related {
                score: closeness(one),
                ..related
            }));
        }
    }
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found.truncate(limit);
    Ok(found)
}

/// By the text alone: whoever searches wants an old, closed thread as much as a fresh one.
fn closeness(ranked: &Ranked) -> f32 {
    let features = &ranked.features;
    let in_comment = features.comment_of_best * 0.3 + features.comment_errors;
    (features.words + features.pairs + features.decisive + features.errors + in_comment) / 2.0
}
