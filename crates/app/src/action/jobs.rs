//! A workflow run's failed jobs, and their logs.

use std::fs::File;
use std::io::{Seek, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Step, retry};
use triage_github::{Retry, RetryPolicy, USER_AGENT};

const DOWNLOAD_TIME: Duration = Duration::from_secs(120);
/// A log can be missing for a moment after its job has ended.
const LOG_RETRIES: RetryPolicy = RetryPolicy::backoffs(3);

#[derive(Deserialize)]
pub struct Job {
    id: u64,
    pub name: String,
    conclusion: Option<String>,
}

impl Step<'_> {
    /// Those of the run's latest attempt.
    pub(super) async fn failed_jobs(&self, run: u64) -> Result<Vec<Job>> {
        let path = format!(
            "/repos/{}/actions/runs/{run}/jobs?per_page=100",
            self.runner.repository
        );
        let mut jobs: Vec<Job> = retry(async || Ok(self.client.all(&path).await?)).await?;
        jobs.retain(|job| matches!(job.conclusion.as_deref(), Some("failure" | "timed_out")));
        Ok(jobs)
    }

    pub(super) async fn log_of(&self, job: &Job) -> Result<File> {
        LOG_RETRIES
            .run(|| self.download(job), |_| Retry::Backoff, |_, _| {})
            .await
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
