//! `triage search`: the closest threads, however weak the match.

use anyhow::Result;
use triage_engine::diagnosis::{Diagnosis, Related};
use triage_engine::project::ResolutionFile;
use triage_engine::{Asker, Starter};

use crate::history::History;
use crate::index::analyzer::Analyzer;
use crate::rank::{Ranked, rank};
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
    let mut found = Vec::new();
    if let Some((history, repository)) = source {
        let mut analyzer = Analyzer::default();
        let mut ranked = history
            .indexes
            .search(&history.store, repository, |snapshot| {
                rank(snapshot, &mut analyzer, query, Asker::default())
            })?;
        ranked.sort_by(|a, b| closeness(b).total_cmp(&closeness(a)));
        let mut resolver = Resolver::new(&history.store, vec![repository.clone()], resolutions);
        for one in ranked.iter().take(limit + resolutions.len()) {
            let related = resolver.related(repository, one.number, None)?;
            found.extend(related.map(|related| Related {
                score: closeness(one),
                ..related
            }));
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
