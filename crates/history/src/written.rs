//! Finds the written resolutions that fit a report: the starters, and a project's own.

use std::cell::LazyCell;

use anyhow::Result;
use triage_engine::diagnosis::{Diagnosis, Intent};
use triage_engine::project::ResolutionFile;
use triage_engine::symbol;
use triage_engine::{Asker, Query, Starter};
use triage_literals::phrase::fold;

use crate::index;
use crate::index::analyzer::Analyzer;
use crate::rank::{self, Ranked, rank};
use crate::thread::Thread;

pub fn parse(starter: &Starter) -> Result<ResolutionFile> {
    ResolutionFile::parse(starter.path, starter.text)
}

/// The project's files that fit, and then the starters that do, each best first.
pub fn matching(query: &Query) -> Result<[Vec<ResolutionFile>; 2]> {
    let (diagnosis, own) = (query.diagnosis, query.project.resolutions());
    if diagnosis.intent != Intent::Help {
        return Ok(Default::default());
    }
    let excerpt = &diagnosis.excerpt;
    let found = error_text(diagnosis);
    let whole =
        LazyCell::new(|| format!("{found}\n{}\n{}", fold(&excerpt.title), fold(&excerpt.text)));
    // Beside an error that a signature explains, another message in the log is likely to be noise.
    let is_explained = diagnosis
        .findings
        .first()
        .is_some_and(|first| first.signature.is_some() && first.worth_posting);
    let errors: &str = if is_explained { &found } else { &whole };
    let fits = |file: &ResolutionFile, errors: &str| {
        file.phrases
            .iter()
            .any(|phrase| errors.contains(&fold(phrase)))
            && (file.mentions.is_empty()
                || file
                    .mentions
                    .iter()
                    .any(|mention| whole.contains(&fold(mention))))
    };

    let own: Vec<ResolutionFile> = own
        .iter()
        .filter(|file| !file.exclude && fits(file, &whole))
        .cloned()
        .collect();
    let likely = query
        .starters
        .iter()
        .filter(|starter| starter.phrases.iter().any(|phrase| errors.contains(phrase)));
    let mut starters = likely.map(parse).collect::<Result<Vec<_>>>()?;
    starters.retain(|file| fits(file, errors));
    Ok([
        best_first(own, diagnosis)?,
        best_first(starters, diagnosis)?,
    ])
}

/// Ranks the files as threads are ranked. A result's number is the file's place in the list.
pub fn search(files: &[ResolutionFile], diagnosis: &Diagnosis) -> Result<Vec<Ranked>> {
    let threads = files.iter().zip(0..).map(|(file, number)| {
        let related = file.related();
        let body = format!(
            "{}\n{}\n{}\n{}",
            related.repo,
            file.example,
            file.phrases.join("\n"),
            related.resolution.summary
        );
        Ok(Thread {
            number,
            title: related.title,
            body,
            ..Thread::default()
        })
    });
    let snapshot = index::in_memory(threads)?;
    let query = rank::Query::new(&mut Analyzer::default(), diagnosis, &snapshot.rarity);
    rank(&snapshot, &query, Asker::default())
}

fn best_first(files: Vec<ResolutionFile>, diagnosis: &Diagnosis) -> Result<Vec<ResolutionFile>> {
    if files.len() < 2 {
        return Ok(files);
    }
    let order = search(&files, diagnosis)?;
    let mut files: Vec<_> = files.into_iter().zip(0..).collect();
    files.sort_by_key(|(_, number)| {
        order
            .iter()
            .position(|ranked| ranked.number == *number)
            .unwrap_or(usize::MAX)
    });
    Ok(files.into_iter().map(|(file, _)| file).collect())
}

/// The findings' lines in the report's order, so that a wrapped message is whole, and their symbols.
fn error_text(diagnosis: &Diagnosis) -> String {
    let mut text = String::new();
    for finding in diagnosis
        .findings
        .iter()
        .filter(|finding| !finding.incidental)
    {
        let mut lines: Vec<_> = finding.evidence.iter().chain(&finding.context).collect();
        lines.sort_by_key(|evidence| evidence.line);
        lines.dedup_by_key(|evidence| evidence.line);
        for word in lines.iter().flat_map(|evidence| evidence.text.split(' ')) {
            text.extend([word, " "]);
        }
        for (_, value) in &finding.subjects {
            text.extend(symbol::demangle(value).map(|readable| readable + " "));
        }
    }
    fold(&text)
}
