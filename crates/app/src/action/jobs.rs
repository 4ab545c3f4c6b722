//! A workflow run's failed jobs, and their logs.

use std::fs::File;
use std::io::{Seek, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::Method;
use serde::Deserialize;

use super::{Step, persist};
use triage_github::USER_AGENT;

const DOWNLOAD_TIME: Duration = Duration::from_secs(120);
/// A log can be missing for a moment after its job has ended.
const MAX_RETRIES: u32 = 3;

#[derive(Deserialize)]
pub struct Job {
    id: u64,
    pub name: String,
    conclusion: Option<String>,
}

#[derive(Deserialize)]
struct Listing {
    jobs: Vec<Job>,
}

impl Step<'_> {
    /// Those of the run's latest attempt.
    pub(super) async fn failed_jobs(&self, run: u64) -> Result<Vec<Job>> {
        let first = format!(
            "/repos/{}/actions/runs/{run}/jobs?per_page=100",
            self.runner.repository
        );
        let (mut jobs, mut next) = (Vec::new(), Some(first));
        while let Some(target) = next {
            let reply =
                persist(async || Ok(self.client.request(Method::GET, &target, None).await?))
                    .await?;
            jobs.extend(reply.json::<Listing>()?.jobs);
            next = reply.next();
        }
        jobs.retain(|job| matches!(job.conclusion.as_deref(), Some("failure" | "timed_out")));
        Ok(jobs)
    }

    pub(super) async fn log_of(&self, job: &Job) -> Result<File> {
        for retry in 0..MAX_RETRIES {
            if let Ok(log) = self.download(job).await {
                return Ok(log);
            }
            tokio::time::sleep(Duration::from_millis(500 << retry)).await;
        }
        self.download(job).await
    }

    /// A log can be too large for memory. GitHub redirects to storage on another host, where reqwest sends no token.
    async fn download(&self, job: &Job) -> Result<File> {
        let api = self.settings.host.api_url.as_str().trim_end_matches('/');
        let url = format!(
            "{api}/repos/{}/actions/jobs/{}/logs",
            self.runner.repository, job.id
        );
        let client = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .timeout(DOWNLOAD_TIME)
            .build()?;
        // The storage address holds a signature, which must stay out of messages.
        let request = client.get(url).bearer_auth(self.runner.token.trim());
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        ensure!(
            response.status().is_success(),
            "GitHub answered {}",
            response.status()
        );
        let mut file = tempfile::tempfile_in(&self.settings.data_dir)?;
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(reqwest::Error::without_url)?
        {
            file.write_all(&chunk).context("cannot store the log")?;
        }
        file.rewind()?;
        Ok(file)
    }
}
