//! One repository's index on disk, and bringing it up to date with the store.
//!
//! tantivy allows one writer. So all writes go to the store, and whoever next needs the index takes
//! the lock and catches up from the revision that its last commit names.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use tantivy::directory::error::{OpenDirectoryError, OpenReadError};
use tantivy::directory::{Directory, MmapDirectory};
use tantivy::indexer::LogMergePolicy;
use tantivy::{Index, IndexWriter, TantivyError};

use super::analyzer::Analyzer;
use super::layout::{FORMAT, LAYOUT};
use super::rarity::Rarity;
use super::snapshot::{Segments, Snapshot};
use crate::store::{Repository, Revision, Store};

const RARITY_FILE: &str = "rarity.bin";
const WRITER_MEMORY: usize = 100_000_000;
/// Terms are counted again once this part of the documents has changed.
const RECOUNT_AFTER_ONE_IN: u64 = 20;
/// Reading more than this for checksums would slow a single query. Damage still shows as it is met.
const ALWAYS_VERIFIED_BYTES: u64 = 16_000_000;

pub struct Folder(pub PathBuf);

/// Held while the index is written. The system releases it if the process dies.
pub struct Lock {
    _file: File,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    format: u32,
    revision: Revision,
}

impl Folder {
    pub fn lock(&self) -> Result<Lock> {
        let file = self.lock_file()?;
        file.lock()?;
        Ok(Lock { _file: file })
    }

    /// None if someone else is writing.
    pub fn try_lock(&self) -> Result<Option<Lock>> {
        let file = self.lock_file()?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn lock_file(&self) -> Result<File> {
        let path = self.0.with_extension("lock");
        let create = || {
            self.0
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| File::create(&path))
        };
        create().with_context(|| format!("cannot write {}", path.display()))
    }

    /// The index as it is. An error means that it is missing, damaged or of another format.
    pub fn read(&self, thorough: bool) -> Result<(Revision, Snapshot)> {
        let verify = thorough || self.size() <= ALWAYS_VERIFIED_BYTES;
        let (index, revision) = self.open(verify)?;
        let rarity = self.rarity(verify)?;
        Ok((revision, Snapshot::new(Segments::open(&index)?, rarity)))
    }

    /// Whether it is missing, fails its checksums or has another format.
    pub fn is_damaged(&self) -> bool {
        catch_panic(|| self.read(true)).is_err_and(|error| !is_system_error(&error))
    }

    /// Catches up with the store, from nothing if the index is of no use.
    pub fn update(
        &self,
        lock: &Lock,
        store: &Store,
        repository: &Repository,
        thorough: bool,
    ) -> Result<(Revision, Snapshot)> {
        let wanted = store.revision(repository)?;
        let opened = catch_panic(|| {
            let (index, revision) = self.open(thorough)?;
            Segments::open(&index)?;
            Ok((index, revision))
        });
        let usable = match opened {
            Err(error) if is_system_error(&error) => return Err(error),
            opened => opened.ok().filter(|(_, revision)| {
                revision.stamp == wanted.stamp && revision.number <= wanted.number
            }),
        };
        let index = match usable {
            Some((index, revision)) if revision == wanted => index,
            Some((index, revision)) => {
                write(
                    &index,
                    store,
                    repository,
                    &store.changed_since(repository, revision.number)?,
                    wanted,
                )?;
                index
            }
            None => {
                self.remove(lock)?;
                fs::create_dir_all(&self.0)?;
                let index = LAYOUT.builder().create_in_dir(&self.0)?;
                write(
                    &index,
                    store,
                    repository,
                    &store.numbers(repository)?,
                    wanted,
                )?;
                index
            }
        };

        let (segments, opstamp) = (Segments::open(&index)?, index.load_metas()?.opstamp);
        let is_recent = |rarity: &Rarity| {
            opstamp.abs_diff(rarity.opstamp) <= segments.documents() / RECOUNT_AFTER_ONE_IN
        };
        let rarity = match self.rarity(true).ok().filter(is_recent) {
            Some(rarity) => rarity,
            None => {
                let rarity = segments.count_terms(opstamp)?;
                MmapDirectory::open(&self.0)?
                    .atomic_write(Path::new(RARITY_FILE), rarity.bytes())?;
                rarity
            }
        };
        Ok((wanted, Snapshot::new(segments, rarity)))
    }

    pub fn remove(&self, _: &Lock) -> Result<()> {
        let removed = if self.0.is_file() {
            fs::remove_file(&self.0)
        } else {
            fs::remove_dir_all(&self.0)
        };
        match removed {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot remove {}", self.0.display())),
        }
    }

    pub fn size(&self) -> u64 {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten();
        files
            .filter_map(|file| file.metadata().ok())
            .map(|metadata| metadata.len())
            .sum()
    }

    fn open(&self, verify: bool) -> Result<(Index, Revision)> {
        let index = Index::open_in_dir(&self.0)?;
        let payload: Payload =
            serde_json::from_str(&index.load_metas()?.payload.unwrap_or_default())?;
        ensure!(payload.format == FORMAT, "another release wrote it");
        ensure!(
            !verify || index.validate_checksum()?.is_empty(),
            "a checksum is wrong"
        );
        Ok((index, payload.revision))
    }

    fn rarity(&self, verify: bool) -> Result<Rarity> {
        let directory = MmapDirectory::open(&self.0).map_err(TantivyError::from)?;
        let file = directory.open_read(Path::new(RARITY_FILE));
        Rarity::from_bytes(file.map_err(TantivyError::from)?.read_bytes()?)
            .filter(|rarity| !verify || rarity.is_intact())
            .context("its word counts are damaged")
    }
}

/// tantivy trusts its files, and may panic on damaged ones.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("the search panicked")))
}

/// Whether the system refused a read, as for want of permission or memory. That says nothing of the files.
fn is_system_error(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(
            TantivyError::IoError(io_error)
            | TantivyError::OpenReadError(OpenReadError::IoError { io_error, .. })
            | TantivyError::OpenDirectoryError(OpenDirectoryError::IoError { io_error, .. }),
        ) => Some(&**io_error),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| {
        let is_misplaced = matches!(
            cause.kind(),
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory
        );
        cause.raw_os_error().is_some() && !is_misplaced
    })
}

/// A thread that changes meanwhile is newer than `revision`, so the next update writes it again.
fn write(
    index: &Index,
    store: &Store,
    repository: &Repository,
    numbers: &[u64],
    revision: Revision,
) -> Result<()> {
    let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY)?;
    // A writer that was killed leaves files under the names that this commit will use.
    writer.garbage_collect_files().wait()?;
    let mut merging = LogMergePolicy::default();
    merging.set_del_docs_ratio_before_merge(0.2);
    writer.set_merge_policy(Box::new(merging));
    if !index.searchable_segment_ids()?.is_empty() {
        for &number in numbers {
            writer.delete_term(tantivy::Term::from_field_u64(LAYOUT.number, number));
        }
    }
    let mut analyzer = Analyzer::default();
    for &number in numbers {
        let Some(thread) = store.thread(repository, number)? else {
            continue;
        };
        for document in LAYOUT.documents(&mut analyzer, &thread) {
            writer.add_document(document)?;
        }
    }
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(&serde_json::to_string(&Payload {
        format: FORMAT,
        revision,
    })?);
    commit.commit()?;
    Ok(writer.wait_merging_threads()?)
}
