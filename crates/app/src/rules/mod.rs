//! A repository's own files: its config, signatures and resolutions. A broken one gives way to its last good version.

mod fetch;
mod report;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Bot;
use super::metrics::{self, Counter};
use fetch::{Files, Folder};
use triage_engine::catalogue::{Catalogue, Fault, Limits, SourceFile};
use triage_engine::project::ResolutionFile;
use triage_engine::project::config::{self, Config};
use triage_engine::{Engine, Project};
use triage_github::model::{Id, Repository};
use triage_github::{Client, Error};

/// A push reloads them at once, but its delivery can be lost.
const TRUSTED_FOR: Duration = Duration::from_secs(60);
/// Each repository with its own signatures has its own prefilter.
const MAX_LOADED: usize = 64;

#[derive(Default)]
pub struct RuleBook(Mutex<HashMap<Id, (Instant, Arc<Loaded>)>>);

struct Loaded {
    files: Files,
    /// None if a file is broken and has no good version.
    rules: Option<Arc<Project>>,
    faults: Vec<String>,
}

/// The last good version of each part.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Kept {
    config: Option<String>,
    signatures: Option<Folder>,
    resolutions: Option<Folder>,
    /// The faults that the maintainers were last told of.
    reported: Vec<String>,
}

impl RuleBook {
    /// None means stay silent.
    pub async fn get(
        &self,
        bot: &Bot,
        client: &Client,
        repo: &Repository,
    ) -> Result<Option<Arc<Project>>> {
        let known = self.loaded().get(&repo.id).cloned();
        match known {
            Some((at, known)) if at.elapsed() < TRUSTED_FOR => Ok(known.rules.clone()),
            _ => self.reload(bot, client, repo).await,
        }
    }

    pub async fn reload(
        &self,
        bot: &Bot,
        client: &Client,
        repo: &Repository,
    ) -> Result<Option<Arc<Project>>> {
        // Taken out, so that nothing is posted under old rules if GitHub fails now.
        let known = self.loaded().remove(&repo.id).map(|(_, known)| known);
        let before: Kept = bot.store.rules(repo.id)?;
        let mut kept = before.clone();
        let files = match fetch::files(
            client,
            repo,
            known.as_ref().map_or(&kept.files(), |known| &known.files),
        )
        .await
        {
            Err(error) if error.is_forbidden() => {
                tracing::warn!(%error, "the repository's own files cannot be read; grant Contents: read");
                kept.files()
            }
            files => files?,
        };
        let loaded = match known.filter(|known| known.files == files) {
            Some(known) => known,
            None => Arc::new(tokio::task::block_in_place(|| {
                load(&bot.engine, files, &mut kept)
            })),
        };
        if kept != before {
            bot.store.set_rules(repo.id, &kept)?;
        }
        if kept.reported != loaded.faults {
            match report::tell(&bot.identity, client, repo, &loaded).await {
                // Issues may be turned off, or the repository archived.
                Ok(()) | Err(Error::NotFound(_) | Error::Gone(_) | Error::Refused { .. }) => {
                    bot.store.set_rules(
                        repo.id,
                        &Kept {
                            reported: loaded.faults.clone(),
                            ..kept
                        },
                    )?;
                }
                Err(error) => {
                    tracing::warn!(%error, "could not report on the repository's own files")
                }
            }
        }
        self.keep(repo.id, loaded.clone());
        Ok(loaded.rules.clone())
    }

    pub fn forget(&self, repository: Id) {
        self.loaded().remove(&repository);
    }

    fn keep(&self, repository: Id, loaded: Arc<Loaded>) {
        let mut all = self.loaded();
        all.insert(repository, (Instant::now(), loaded));
        if all.len() > MAX_LOADED {
            let oldest = all.values().map(|(at, _)| *at).min();
            all.retain(|_, (at, _)| Some(*at) > oldest);
        }
    }

    fn loaded(&self) -> MutexGuard<'_, HashMap<Id, (Instant, Arc<Loaded>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    fn files(&self) -> Files {
        Files {
            config: self.config.clone().map(Ok),
            signatures: Ok(self.signatures.clone().unwrap_or_default()),
            resolutions: Ok(self.resolutions.clone().unwrap_or_default()),
        }
    }
}

fn load(engine: &Engine, files: Files, kept: &mut Kept) -> Loaded {
    let mut faults = Vec::new();
    let config = match &files.config {
        Some(text) => choose(text, &mut kept.config, &mut faults, |text| {
            Config::parse(&SourceFile::new(config::PATH, text)).map_err(described)
        }),
        None => {
            kept.config = None;
            Some(Config::default())
        }
    };
    let catalogue = choose(
        &files.signatures,
        &mut kept.signatures,
        &mut faults,
        |folder| catalogue(engine, folder),
    );
    let resolutions = choose(
        &files.resolutions,
        &mut kept.resolutions,
        &mut faults,
        resolutions,
    );
    let parts = catalogue.zip(config).zip(resolutions);
    let rules = parts.map(|((catalogue, config), resolutions)| {
        Arc::new(Project::new(catalogue, config, resolutions))
    });
    metrics::count(
        Counter::RuleLoads,
        if faults.is_empty() { "good" } else { "broken" },
    );
    if let Some(first) = faults.first() {
        tracing::warn!(
            first,
            faults = faults.len(),
            silent = rules.is_none(),
            "the repository's own files are broken"
        );
    }
    Loaded {
        files,
        rules,
        faults,
    }
}

/// The present version if it is good, or else the last one that was.
fn choose<Source: Clone, T>(
    present: &Result<Source, String>,
    last_good: &mut Option<Source>,
    faults: &mut Vec<String>,
    parse: impl Fn(&Source) -> Result<T, Vec<String>>,
) -> Option<T> {
    match present
        .as_ref()
        .map_err(|fault| vec![fault.clone()])
        .and_then(&parse)
    {
        Ok(parsed) => {
            *last_good = present.clone().ok();
            Some(parsed)
        }
        Err(found) => {
            faults.extend(found);
            parse(last_good.as_ref()?).ok()
        }
    }
}

fn catalogue(engine: &Engine, folder: &Folder) -> Result<Catalogue, Vec<String>> {
    let files = folder
        .iter()
        .map(|(path, file)| SourceFile::new(path, &file.text));
    engine
        .catalogue()
        .with_files(files.collect(), Limits::REPOSITORY)
        .map_err(described)
}

fn resolutions(folder: &Folder) -> Result<Vec<ResolutionFile>, Vec<String>> {
    let parsed = folder
        .iter()
        .map(|(path, file)| ResolutionFile::parse(path, &file.text));
    parsed
        .collect::<Result<_>>()
        .map_err(|error| vec![format!("{error:#}")])
}

fn described(faults: Vec<Fault>) -> Vec<String> {
    faults.iter().map(ToString::to_string).collect()
}
