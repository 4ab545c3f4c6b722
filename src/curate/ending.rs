//! Sets how a thread really ended beside what a comment would have said.

use anyhow::Result;
use serde::Serialize;
use triage_engine::Diagnosis;
use triage_engine::redact::Redactor;
use triage_history::{History, Repository, Thread};

#[derive(Serialize)]
pub struct Compared {
    /// Of what leads the comment.
    pub chance: f64,
    pub ending: String,
    /// None if the thread has no answer in words.
    pub agrees: Option<bool>,
}

/// None if there would be no comment.
pub fn compare(
    history: &History,
    repository: &Repository,
    thread: &Thread,
    diagnosis: &Diagnosis,
    redactor: &Redactor,
) -> Result<Option<Compared>> {
    let cause = diagnosis.lead().and_then(|lead| {
        let cause = lead.causes.first()?;
        let texts = [&cause.summary].into_iter().chain(&cause.fix);
        Some((lead.chance, texts.map(|text| format!("{text} ")).collect()))
    });
    let related = diagnosis.related.iter().find(|related| related.shown);
    let lead =
        cause.or(related.map(|related| (related.chance, related.resolution.summary.clone())));
    let Some((chance, said)) = lead.filter(|_| diagnosis.would_comment()) else {
        return Ok(None);
    };
    let ending = history.ending(repository, thread, &said)?;
    Ok(Some(Compared {
        chance,
        ending: redactor.redact(&ending.resolution.summary),
        agrees: ending.agrees,
    }))
}

/// How many agree with their thread's answer, and how many threads have one.
pub fn agreement<'a>(compared: impl Iterator<Item = &'a Compared>) -> (usize, usize) {
    let known = compared.filter_map(|one| one.agrees);
    known.fold((0, 0), |(agree, all), agrees| {
        (agree + usize::from(agrees), all + 1)
    })
}
