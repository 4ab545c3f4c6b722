//! The published releases, which tell a reporter what to upgrade to.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::Run;
use crate::Error;
use triage_history::{Change, Release};

pub async fn read(run: &mut Run<'_>) -> Result<()> {
    match published(run).await {
        Ok(releases) => {
            run.has_read("releases", releases.len(), None);
            return run.apply(vec![Change::Releases(releases)]).await;
        }
        Err(error @ Error::RateLimited(_)) => return Err(error.into()),
        Err(error) => run
            .outcome
            .gaps
            .push(format!("releases were not read: {error}")),
    }
    Ok(())
}

/// The listing cannot be asked for changes, so all of it is read.
async fn published(run: &Run<'_>) -> Result<Vec<Release>, Error> {
    let mut releases = Vec::new();
    let mut page = run
        .client
        .page::<Value>(&run.path("releases?per_page=100"))
        .await?;
    loop {
        let is_final = |release: &&Value| release["draft"] != true && release["prerelease"] != true;
        let finals = page.items.iter().filter(is_final);
        releases.extend(finals.filter_map(|release| Release::deserialize(release).ok()));
        let Some(next) = page.next else {
            return Ok(releases);
        };
        page = match run.client.page(&next).await {
            // GitHub gives only the newest thousand.
            Err(Error::Refused { status: 422, .. }) => return Ok(releases),
            page => page?,
        };
        page.next = page.next.filter(|after| *after != next);
    }
}
