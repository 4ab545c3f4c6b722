//! Repositories come and go with the App's installations.

use std::sync::Arc;

use anyhow::Result;

use super::{Service, syncs};
use crate::event::{Event, MISSED};
use crate::store::Gone;
use triage_github::model::Id;

pub async fn handle(service: &Arc<Service>, job: i64, event: &Event) -> Result<()> {
    let (store, installation) = (&service.bot.store, event.installation_id());
    match &*event.action {
        "deleted" => {
            store.set_gone(Gone::Installation(installation), true)?;
            service.queue.discard(job, installation, None, None)?;
            for repo in store.all_watched(Some(installation))? {
                remove(service, installation, repo.id, &repo.name).await?;
            }
            for repo in event.repositories.iter().flatten() {
                remove(service, installation, repo.id, &repo.full_name).await?;
            }
        }
        "created" | "added" | "removed" => {
            for repo in event.repositories_removed.iter().flatten() {
                store.set_gone(
                    Gone::Repository {
                        installation,
                        id: repo.id,
                    },
                    true,
                )?;
                service
                    .queue
                    .discard(job, installation, Some(repo.id), None)?;
                remove(service, installation, repo.id, &repo.full_name).await?;
            }
            for repo in event.repositories.iter().flatten() {
                store.set_gone(Gone::Installation(installation), false)?;
                store.set_gone(
                    Gone::Repository {
                        installation,
                        id: repo.id,
                    },
                    false,
                )?;
                syncs::start(
                    service,
                    &store.watch(repo, installation, event.received_at)?,
                    repo,
                )?;
            }
            // An installation on all of an account's repositories may not list them.
            if event.action != "removed" && event.repositories.as_ref().is_none_or(Vec::is_empty) {
                service.catch_up_now.notify_one();
            }
        }
        MISSED => {
            for repo in event.repositories_removed.iter().flatten() {
                remove(service, installation, repo.id, &repo.full_name).await?;
            }
        }
        "unsuspend" => store.reset_backlog(installation, event.received_at)?,
        _ => {}
    }
    Ok(())
}

async fn remove(service: &Service, installation: Id, id: Id, name: &str) -> Result<()> {
    // A repository that changed hands may be in its new installation already.
    if service
        .bot
        .store
        .watched(id)?
        .is_some_and(|repo| repo.installation != installation)
    {
        return Ok(());
    }
    service.syncs.stop(id).await;
    service.bot.forget_repository(id, name)?;
    service.queue.erase_log()?;
    tracing::info!(repo = name, "removed the repository's data");
    Ok(())
}
