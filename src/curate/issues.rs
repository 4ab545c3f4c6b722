//! Works through a repository's stored issues on every core.

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;
use triage_history::{History, Repository, Thread};

/// What `work` makes of each issue, oldest first.
pub fn map<T: Send>(
    history: &History,
    repository: &Repository,
    work: impl Fn(&Thread) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let numbers = history.store.numbers(repository)?;
    let progress = ProgressBar::new(numbers.len() as u64);
    let results = numbers.par_iter().filter_map(|&number| {
        progress.inc(1);
        let thread = history.store.thread(repository, number).transpose()?;
        Some(thread.and_then(|thread| work(&thread)))
    });
    let results = results.collect();
    progress.finish_and_clear();
    results
}
