//! Workflow runs: the jobs of each attempt, their logs, and their annotations.

use chrono::{DateTime, TimeDelta};
use serde_json::{Value, json};

use super::{Repo, Request, Response, World, paging};

#[derive(Clone)]
pub struct Job {
    pub id: i64,
    pub name: &'static str,
    pub ending: Ending,
    pub minutes: i64,
    pub log: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Passed,
    Failed,
    /// By a person, or because another job of its matrix failed.
    Cancelled,
    /// It exceeded `timeout-minutes`, which only an annotation tells from a cancellation.
    TimedOut,
}

pub fn answer(
    world: &World,
    repo: &Repo,
    request: &Request,
    parts: &[&str],
    url: &str,
) -> Option<Response> {
    let attempts = |run: &str| repo.runs.get(&run.parse().ok()?);
    let job = |id: &str| {
        repo.runs
            .values()
            .flatten()
            .flatten()
            .find(|job| job.id.to_string() == id)
    };
    let list = |jobs: &Vec<Job>| {
        paging::numbered(url, request, jobs, |page| {
            let page: Value = page.iter().map(|job| job_json(world, repo, job)).collect();
            json!({"total_count": jobs.len(), "jobs": page})
        })
    };
    Some(match parts {
        ["actions", "runs", run, "jobs"] => list(attempts(run)?.last()?),
        ["actions", "runs", run, "attempts", attempt, "jobs"] => {
            list(attempts(run)?.get(attempt.parse::<usize>().ok()?.checked_sub(1)?)?)
        }
        ["actions", "jobs", id, "logs"] => Response::bytes(200, job(id)?.log),
        ["check-runs", _, "annotations"]
            if repo.private && !world.permissions.contains_key("checks") =>
        {
            Response::error(403, "Resource not accessible by integration")
        }
        ["check-runs", id, "annotations"] => {
            let job = job(id)?;
            let message = match job.ending {
                Ending::TimedOut => format!(
                    "The job has exceeded the maximum execution time of {}m0s",
                    job.minutes
                ),
                _ => "The operation was canceled.".into(),
            };
            Response::json(
                200,
                json!([{"annotation_level": "failure", "message": message}]),
            )
        }
        _ => return None,
    })
}

fn job_json(world: &World, repo: &Repo, job: &Job) -> Value {
    let conclusion = match job.ending {
        Ending::Passed => "success",
        Ending::Failed => "failure",
        Ending::Cancelled | Ending::TimedOut => "cancelled",
    };
    let started = DateTime::UNIX_EPOCH + TimeDelta::days(20_000);
    json!({
        "id": job.id, "name": job.name, "status": "completed", "conclusion": conclusion,
        "started_at": started, "completed_at": started + TimeDelta::minutes(job.minutes),
        "check_run_url": format!("{}/repos/{}/check-runs/{}", world.api, repo.name, job.id),
        "steps": [{"name": "Set up job", "conclusion": "success"}, {"name": "Run make", "conclusion": conclusion}],
    })
}
