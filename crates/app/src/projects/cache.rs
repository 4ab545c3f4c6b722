//! The projects that were loaded lately.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Loaded;
use triage_github::model::Id;

/// A push reloads a project at once, but its delivery can be lost.
const MAX_AGE: Duration = Duration::from_secs(60);
/// Each repository with its own signatures has its own prefilter.
const MAX_LOADED: usize = 64;

#[derive(Default)]
pub struct ProjectCache(Mutex<HashMap<Id, (Instant, Arc<Loaded>)>>);

impl ProjectCache {
    /// None if it is absent, or old enough to be compared with GitHub again.
    pub fn get(&self, repository: Id) -> Option<Arc<Loaded>> {
        let (at, loaded) = self.entries().get(&repository).cloned()?;
        (at.elapsed() < MAX_AGE).then_some(loaded)
    }

    pub fn remove(&self, repository: Id) -> Option<Arc<Loaded>> {
        self.entries().remove(&repository).map(|(_, loaded)| loaded)
    }

    pub fn insert(&self, repository: Id, loaded: Arc<Loaded>) {
        let mut all = self.entries();
        all.insert(repository, (Instant::now(), loaded));
        if all.len() > MAX_LOADED {
            let oldest = all.values().map(|(at, _)| *at).min();
            all.retain(|_, (at, _)| Some(*at) > oldest);
        }
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<Id, (Instant, Arc<Loaded>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
