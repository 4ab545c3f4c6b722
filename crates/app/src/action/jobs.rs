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
/// Each costs a request, and a failure can cancel a matrix of 256.
const MAX_CANCELLED_JOBS: usize = 50;

#[derive(Deserialize)]
pub struct Run {
    pub id: u64,
    /// None for the latest.
    #[serde(rename = "run_attempt")]
    pub attempt: Option<u64>,
}

#[derive(Deserialize)]
pub struct Job {
    id: u64,
    pub name: String,
    conclusion: Option<String>,
    check_run_url: Option<String>,
}

/// In the order in which jobs are explained.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Failed,
    TimedOut,
    /// GitHub will not say whether it timed out.
    Cancelled,
}

#[derive(Deserialize)]
struct Annotation {
    message: Option<String>,
}

impl Step<'_> {
    /// The jobs that failed or ran out of time.
    pub(super) async fn failed_jobs(&self, run: &Run) -> Result<Vec<(Job, Ending)>> {
        let attempt = run.attempt.map(|attempt| format!("/attempts/{attempt}"));
        let path = format!(
            "/repos/{}/actions/runs/{}{}/jobs?per_page=100",
            self.runner.repository,
            run.id,
            attempt.unwrap_or_default()
        );
        let jobs: Vec<Job> = retry(async || Ok(self.client.all(&path).await?)).await?;
        let (mut failed, mut cancelled) = (Vec::new(), 0);
        for job in jobs {
            let ending = match job.conclusion.as_deref() {
                Some("failure") => Ending::Failed,
                Some("timed_out") => Ending::TimedOut,
                Some("cancelled") if cancelled < MAX_CANCELLED_JOBS => {
                    cancelled += 1;
                    match self.has_timed_out(&job).await {
                        Some(true) => Ending::TimedOut,
                        Some(false) => continue,
                        None => Ending::Cancelled,
                    }
                }
                _ => continue,
            };
            failed.push((job, ending));
        }
        failed.sort_by_key(|(_, ending)| *ending);
        // Beside a known failure, a cancelled job was most likely stopped because of it.
        if failed
            .iter()
            .any(|(_, ending)| *ending != Ending::Cancelled)
        {
            failed.retain(|(_, ending)| *ending != Ending::Cancelled);
        }
        Ok(failed)
    }

    /// A job that exceeds `timeout-minutes` ends as cancelled, and only an annotation tells. None if those cannot be
    /// read, as in a private repository without `checks: read`.
    async fn has_timed_out(&self, job: &Job) -> Option<bool> {
        let url = format!("{}/annotations?per_page=100", job.check_run_url.as_ref()?);
        let annotations: Vec<Annotation> = self.client.all(&url).await.ok()?;
        let mut messages = annotations.iter().filter_map(|note| note.message.as_ref());
        Some(messages.any(|message| message.contains("exceeded the maximum execution time")))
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
