//! A tantivy index for each repository, which keeps private text apart. It can always be rebuilt.

pub mod analyzer;
mod folder;
mod layout;
mod pace;
pub mod profile;
mod rarity;
mod snapshot;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use tantivy::directory::RamDirectory;

use crate::store::{Repository, Revision, Store};
use crate::thread::Thread;
use analyzer::Analyzer;
use folder::{Folder, catch_panic};
use layout::LAYOUT;
pub use layout::in_title;
use pace::Pace;
pub use rarity::Rarity;
use snapshot::Segments;
pub use snapshot::{HitKind, Snapshot};

/// Each open index maps several files, and the system limits how many a process may map.
const MAX_OPEN: usize = 128;
/// It sizes the first hash table, which grows as needed.
const IN_MEMORY_BUDGET: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum IndexState {
    Current,
    Behind,
    Unusable,
    Missing,
}

pub struct Indexes {
    root: PathBuf,
    open: Mutex<HashMap<i64, (Revision, Arc<Snapshot>)>>,
    pace: Pace,
}

impl Indexes {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            open: Mutex::default(),
            pace: Pace::default(),
        }
    }

    /// Runs a search on an index that is up to date, or in a burst at most a second behind. If it fails on a damaged one, rebuilds that and tries again.
    pub fn search<T>(
        &self,
        store: &Store,
        repository: &Repository,
        mut search: impl FnMut(&Snapshot) -> Result<T>,
    ) -> Result<T> {
        catch_panic(|| search(&*self.current(store, repository)?)).or_else(|error| {
            self.open().remove(&repository.id);
            if !self.folder(repository).is_damaged() {
                return Err(error);
            }
            tracing::warn!(
                repository = repository.name,
                "rebuilding the search index: {error:#}"
            );
            let rebuilt = self
                .rebuild(store, repository)
                .or_else(|_| self.build_in_memory(store, repository))?;
            search(&rebuilt)
        })
    }

    /// Checks the index for damage and brings it up to date, waiting for any other writer.
    pub fn update(&self, store: &Store, repository: &Repository) -> Result<Arc<Snapshot>> {
        let folder = self.folder(repository);
        let updated = catch_panic(|| folder.update(&folder.lock()?, store, repository, true));
        match updated {
            Ok(index) => Ok(self.keep(repository, index)),
            Err(_) if folder.is_damaged() => self.rebuild(store, repository),
            Err(error) => {
                Err(error.context(format!("cannot update the index in {}", folder.0.display())))
            }
        }
    }

    pub fn rebuild(&self, store: &Store, repository: &Repository) -> Result<Arc<Snapshot>> {
        let folder = self.folder(repository);
        let lock = folder.lock()?;
        folder.remove(&lock)?;
        let index = folder.update(&lock, store, repository, false);
        Ok(self.keep(
            repository,
            index.with_context(|| format!("cannot build the index in {}", folder.0.display()))?,
        ))
    }

    pub fn remove(&self, repository: &Repository) -> Result<()> {
        self.open().remove(&repository.id);
        let folder = self.folder(repository);
        folder.remove(&folder.lock()?)
    }

    /// Its state, and its size in bytes.
    pub fn status(&self, store: &Store, repository: &Repository) -> Result<(IndexState, u64)> {
        let (folder, wanted) = (self.folder(repository), store.revision(repository)?);
        let state = match catch_panic(|| folder.read(true)) {
            Ok((revision, _)) if revision == wanted => IndexState::Current,
            Ok(_) => IndexState::Behind,
            Err(_) if folder.0.exists() => IndexState::Unusable,
            Err(_) => IndexState::Missing,
        };
        Ok((state, folder.size()))
    }

    fn current(&self, store: &Store, repository: &Repository) -> Result<Arc<Snapshot>> {
        let wanted = store.revision(repository)?;
        let known = self
            .open()
            .get(&repository.id)
            .cloned()
            .filter(|(revision, _)| revision.stamp == wanted.stamp);
        let folder = self.folder(repository);
        let (revision, snapshot) = match known {
            Some(known) => known,
            None => match folder.read(false) {
                Ok((revision, snapshot)) if revision.stamp == wanted.stamp => {
                    (revision, self.keep(repository, (revision, snapshot)))
                }
                _ => {
                    return self
                        .update(store, repository)
                        .or_else(|_| self.build_in_memory(store, repository));
                }
            },
        };
        if revision == wanted || !self.pace.allows(repository.id, Instant::now()) {
            return Ok(snapshot);
        }
        match folder.try_lock() {
            Ok(Some(lock)) => match folder.update(&lock, store, repository, false) {
                Ok(index) => Ok(self.keep(repository, index)),
                Err(error) if folder.is_damaged() => Err(error),
                Err(_) => self.build_in_memory(store, repository),
            },
            // A long import holds the lock. Results are read from the store, so nothing deleted can show.
            Ok(None) => Ok(snapshot),
            Err(_) => self.build_in_memory(store, repository),
        }
    }

    /// For a data directory that cannot be written.
    fn build_in_memory(&self, store: &Store, repository: &Repository) -> Result<Arc<Snapshot>> {
        let revision = store.revision(repository)?;
        Ok(self.keep(
            repository,
            (revision, in_memory(store.threads(repository)?)?),
        ))
    }

    fn keep(
        &self,
        repository: &Repository,
        (revision, snapshot): (Revision, Snapshot),
    ) -> Arc<Snapshot> {
        let (mut open, snapshot) = (self.open(), Arc::new(snapshot));
        if open.len() >= MAX_OPEN {
            open.clear();
        }
        open.insert(repository.id, (revision, snapshot.clone()));
        snapshot
    }

    fn open(&self) -> MutexGuard<'_, HashMap<i64, (Revision, Arc<Snapshot>)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn folder(&self, repository: &Repository) -> Folder {
        Folder(self.root.join(repository.id.to_string()))
    }
}

/// Indexes threads without a file or another system thread.
pub fn in_memory(threads: impl Iterator<Item = Result<Thread>>) -> Result<Snapshot> {
    let mut writer = LAYOUT
        .builder()
        .single_segment_index_writer(RamDirectory::create(), IN_MEMORY_BUDGET)?;
    let (mut analyzer, mut empty) = (Analyzer::default(), true);
    for thread in threads {
        for document in LAYOUT.documents(&mut analyzer, &thread?) {
            writer.add_document(document)?;
            empty = false;
        }
    }
    let index = if empty {
        LAYOUT.builder().create_in_ram()?
    } else {
        writer.finalize()?
    };
    let segments = Segments::open(&index)?;
    let rarity = segments.count_terms(0)?;
    Ok(Snapshot::new(segments, rarity))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{Change, History};

    #[test]
    fn an_update_that_was_killed_before_its_commit_is_made_again() {
        let data = tempfile::tempdir().unwrap();
        let History { store, indexes, .. } = History::open(data.path()).unwrap();
        let repository = store.register("acme/widget", None, None).unwrap();
        let thread = |number, title: &str| {
            Change::Thread(Thread {
                number,
                title: title.into(),
                ..Thread::default()
            })
        };
        let threads = (1..=20).map(|number| thread(number, "Memory grows"));
        store.apply(&repository, threads).unwrap();
        indexes.update(&store, &repository).unwrap();
        let meta = indexes.folder(&repository).0.join("meta.json");
        let committed = fs::read(&meta).unwrap();

        store.apply(&repository, [thread(1, "It hangs")]).unwrap();
        indexes.update(&store, &repository).unwrap();
        // A commit writes this file last.
        fs::write(meta, committed).unwrap();
        let state = || indexes.status(&store, &repository).unwrap().0;
        assert_eq!(state(), IndexState::Behind);

        indexes.update(&store, &repository).unwrap();
        assert_eq!(state(), IndexState::Current);
    }

    #[test]
    fn a_failed_search_rebuilds_only_a_damaged_index() {
        let data = tempfile::tempdir().unwrap();
        let History { store, indexes, .. } = History::open(data.path()).unwrap();
        let repository = store.register("acme/widget", None, None).unwrap();
        let thread = Thread {
            number: 1,
            title: "Memory grows during a slideshow".into(),
            ..Thread::default()
        };
        store.apply(&repository, [Change::Thread(thread)]).unwrap();
        indexes.update(&store, &repository).unwrap();
        // A rebuilt segment has a new name.
        let segment = || {
            let files = fs::read_dir(indexes.folder(&repository).0).unwrap();
            let mut paths = files.map(|file| file.unwrap().path());
            paths.find(|path| path.extension().is_some_and(|found| found == "store"))
        };
        let first = segment().unwrap();

        let failed = indexes.search::<()>(&store, &repository, |_| anyhow::bail!("a bad query"));
        assert_eq!(failed.unwrap_err().to_string(), "a bad query");
        let panicked = indexes.search::<()>(&store, &repository, |_| panic!("a bug in ranking"));
        assert!(panicked.is_err());
        assert_eq!(segment().unwrap(), first);

        let mut harm = Some(|| {
            let mut bytes = fs::read(&first).unwrap();
            bytes[8] ^= 0xff;
            fs::write(&first, bytes).unwrap();
        });
        let found = indexes.search(&store, &repository, |snapshot| match harm.take() {
            Some(harm) => {
                harm();
                anyhow::bail!("a block cannot be unpacked")
            }
            None => snapshot.profile(1),
        });
        assert!(found.unwrap().is_some());
        assert_ne!(segment().unwrap(), first);
    }
}
