//! Explains logs in the step's summary, with the repository's own signatures, redactions and history.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::Step;
use super::jobs::{Ending, Run};
use triage_engine::render::markdown;
use triage_engine::{Input, Project, Report};

/// A wide matrix tends to fail in one way, and a summary holds 1 MiB.
const MAX_JOBS: usize = 10;

impl Step<'_> {
    pub(super) async fn explain_files(&self) -> Result<()> {
        let logs = self.settings.logs.iter().map(Input::path);
        let text = self.explain(
            logs.fold(Report::default(), Report::with_log),
            &*self.project().await,
        )?;
        self.runner.summarize(&text)
    }

    pub(super) async fn explain_jobs(&self) -> Result<()> {
        let jobs = self.failed_jobs(&self.run_to_explain()?).await?;
        if jobs.is_empty() {
            return self.runner.summarize(
                "No job of the run has failed. A job's log can be read only after it has ended.",
            );
        }
        let (project, mut explained) = (self.project().await, 0);
        for (job, ending) in jobs.iter().take(MAX_JOBS) {
            let log = self.log_of(job).await;
            let text = log
                .and_then(|log| self.explain(Report::log(Input::stream("the log", log)), &project));
            explained += usize::from(text.is_ok());
            let text = text.unwrap_or_else(|error| {
                markdown::inert(&format!("Its log cannot be read: {error:#}."))
            });
            // A pull request from a fork chooses its jobs' names.
            let name = markdown::inert(&job.name);
            self.runner
                .summarize(&format!("## {name}\n\n{}{text}", preface(*ending)))?;
        }
        if jobs.len() > MAX_JOBS {
            self.runner.summarize(&format!(
                "These are the first {MAX_JOBS} of {} failed jobs.",
                jobs.len()
            ))?;
        }
        ensure!(
            explained > 0,
            "no failed job's log can be read; the summary says why"
        );
        Ok(())
    }

    fn run_to_explain(&self) -> Result<Run> {
        if self.settings.failed_jobs {
            // The attempt that is running is the latest.
            let id = self.runner.run_id()?;
            return Ok(Run { id, attempt: None });
        }
        let payload: Value = serde_json::from_slice(&self.runner.payload()?).unwrap_or_default();
        Run::deserialize(&payload["workflow_run"])
            .ok()
            .context("the event in GITHUB_EVENT_PATH names no workflow run")
    }

    /// A summary bothers nobody, so it does not wait for them, and the config's mode does not apply.
    async fn project(&self) -> Arc<Project> {
        let load = async {
            let repo = self.client.repository(&self.runner.repository).await?;
            self.bot.project(&self.client, &repo).await
        };
        let warn = |error: &anyhow::Error| tracing::warn!(%error, "the repository's own files are not used");
        let project = load.await.inspect_err(warn).ok().flatten();
        project.unwrap_or_else(|| self.bot.engine.default_project().into())
    }

    fn explain(&self, report: Report<'_>, project: &Project) -> Result<String> {
        let past = &mut self.bot.past(&self.runner.repository);
        let report = report.with_budget(crate::budget::WORKFLOW_LOG);
        let diagnosis = self.bot.engine.diagnose(report, project, past)?;
        Ok(markdown::summary(&diagnosis, project))
    }
}

fn preface(ending: Ending) -> &'static str {
    match ending {
        Ending::Failed => "",
        Ending::TimedOut => {
            "This job timed out. If its log ends in steady progress, raise its `timeout-minutes`. Otherwise its last \
             command hung.\n\n"
        }
        Ending::Cancelled => {
            "This job was cancelled, or timed out. With `checks: read` in `permissions`, triage can tell which.\n\n"
        }
    }
}
