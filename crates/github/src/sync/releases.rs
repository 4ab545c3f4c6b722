//! The published releases, which tell a reporter what to upgrade to.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::Run;
use crate::{Error, Refusal};
use triage_history::{Change, Release};

pub async fn read(run: &mut Run<'_>) -> Result<()> {
    match published(run).await {
        Ok(releases) => {
            run.report_progress("releases", releases.len(), None);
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
    let mut pages = run
        .client
        .pages::<Value>(&run.path("releases?per_page=100"));
    let (mut releases, mut is_first) = (Vec::new(), true);
    loop {
        let page = match pages.next_page().await {
            Ok(Some(page)) => page,
            Ok(None) => return Ok(releases),
            // GitHub gives only the newest thousand.
            Err(error) if !is_first && error.refusal() == Some(Refusal::Invalid) => {
                return Ok(releases);
            }
            Err(error) => return Err(error),
        };
        let is_final = |release: &&Value| release["draft"] != true && release["prerelease"] != true;
        let finals = page.iter().filter(is_final);
        releases.extend(finals.filter_map(|release| Release::deserialize(release).ok()));
        is_first = false;
    }
}
