//! `triage action`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::host_args::HostArgs;
use super::output;
use super::place::DataDir;
use super::serve::{DEFAULT_LOG, start_logging};
use crate::builtin;
use triage_app::action::{self, CommandsStopped, Runner, Settings};

/// Run as a step of a GitHub Actions workflow, with no server
#[derive(clap::Args)]
#[command(
    mut_arg("github_api_url", from_runner),
    after_help = "\
Examples:
  triage action
  triage action --log build.log

It reads GITHUB_TOKEN and the runner's variables. The event decides what it does:
  issues, issue_comment              comment as the App would
  push, schedule, workflow_dispatch  bring the history up to date
  workflow_run                       explain that run's failed jobs in the step summary

Exit status: 0 whether or not it had something to say, 2 if it could not run."
)]
pub struct Args {
    /// Explain this log in the step summary, whatever the event
    #[arg(long, value_name = "FILE")]
    log: Vec<PathBuf>,
    /// Explain this run's failed jobs in the step summary, whatever the event
    #[arg(long, conflicts_with = "log")]
    failed_jobs: bool,
    #[command(flatten)]
    data_dir: DataDir,
    #[command(flatten)]
    host: HostArgs,
}

/// The runner knows its own GitHub, but our setting comes first.
fn from_runner(api_url: clap::Arg) -> clap::Arg {
    match api_url.get_env().and_then(std::env::var_os) {
        Some(_) => api_url,
        None => api_url.env("GITHUB_API_URL"),
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let runner = Runner::from_env()?;
    let settings = Settings {
        host: args.host.settings(),
        engine: builtin::engine(),
        data_dir: args.data_dir.path()?,
        logs: args.log,
        failed_jobs: args.failed_jobs,
    };
    start_logging(&std::env::var("TRIAGE_LOG").unwrap_or_else(|_| DEFAULT_LOG.into()))?;
    let _stopped = CommandsStopped::new()?;
    let result = tokio::runtime::Runtime::new()?.block_on(action::run(&settings, &runner));
    // An error may quote a report, so it is printed while commands are still stopped.
    Ok(result.map_or_else(
        |error| {
            output::warn(&format!("{error:#}"));
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    ))
}
