//! `triage index sync`: fetching a repository's history from GitHub.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::{HumanCount, HumanDuration, ProgressBar};

use super::host_args::HostArgs;
use super::listing::count;
use super::output;
use super::place::Place;
use triage_engine::github_names::check_name;
use triage_github::sync::{self, Options, Outcome, Progress, Sweep};
use triage_github::{App, Client, Error, Host, Refusal, model};
use triage_history::History;

/// How often progress is written where there is no terminal to redraw.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(mut_arg("repo", |repo| repo.hide(true)), mut_arg("write_interval_ms", |arg| arg.hide(true)))]
pub struct Args {
    /// The repository [default: from the git remote]
    #[arg(value_name = "OWNER/NAME", conflicts_with = "repo")]
    name: Option<String>,
    /// Read everything again, and drop the issues that were deleted or transferred
    #[arg(long)]
    full: bool,
    /// Read as this GitHub App, unless GITHUB_TOKEN is set
    #[arg(long, env = "TRIAGE_APP_ID", value_name = "ID")]
    app_id: Option<u64>,
    /// The App's private key
    #[arg(long, env = "TRIAGE_PRIVATE_KEY_PATH", value_name = "FILE")]
    private_key_path: Option<PathBuf>,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    host: HostArgs,
}

/// Gives the lines that say what was done.
pub fn run(args: &Args) -> Result<String> {
    let name = args.name.clone().map_or_else(|| args.place.name(), Ok)?;
    check_name(&name)?;
    let runtime = tokio::runtime::Runtime::new()?;
    let meter = Arc::new(Meter::new());
    let result = runtime.block_on(fetch(args, &name, meter.clone()));
    meter.spinner.finish_and_clear();
    let (history, name, outcome) = result?;
    outcome.gaps.iter().for_each(|gap| output::warn(gap));
    let repository = history.store.repository(&name)?;
    let repository = repository.with_context(|| format!("the history of {name} was removed"))?;
    let (issues, comments) = history.store.counts(&repository)?;
    let removed = match outcome.removed {
        0 => String::new(),
        removed => format!(", {removed} removed"),
    };
    Ok(format!(
        "Synced {name}: {} and {} ({} new or changed{removed}).\n",
        count(issues, "issue"),
        count(comments, "comment"),
        count(outcome.changed, "issue"),
    ))
}

async fn fetch(
    args: &Args,
    name: &str,
    meter: Arc<Meter>,
) -> Result<(Arc<History>, String, Outcome)> {
    let on_wait = meter.clone();
    let client = sign_in(args, name).await?;
    let client = client.with_retries(move |wait| on_wait.show(Progress::Waiting(wait)));
    let remote: model::Repository = client.repository(name).await.map_err(|error| {
        let hint = match error {
            Error::Refused {
                kind: Refusal::BadCredentials,
                ..
            } => " (is GITHUB_TOKEN valid?)",
            Error::NotFound(_) => " (a private one needs a GITHUB_TOKEN that may read its issues)",
            _ => "",
        };
        anyhow::Error::new(error).context(format!("cannot read the repository {name}{hint}"))
    })?;
    let history = Arc::new(History::open(&args.place.data_dir()?)?);
    // After a rename, the name that was asked for still finds it.
    if history
        .store
        .repository(name)?
        .is_none_or(|known| known.github_id.is_none())
    {
        history.store.register(name, Some(remote.id), None)?;
    }
    let options = Options {
        sweep: if args.full {
            Sweep::Restart
        } else {
            Sweep::Continue
        },
        on_progress: Some(Arc::new(move |progress| meter.show(progress))),
    };
    let outcome = sync::sync(&client, &history, &remote, options).await;
    let outcome = outcome.context("the sync stopped, and the next one goes on from there")?;
    Ok((history, remote.full_name, outcome))
}

async fn sign_in(args: &Args, name: &str) -> Result<Client> {
    let host = Host::new(&args.host.settings())?;
    let token = std::env::var("GITHUB_TOKEN").unwrap_or_default();
    if !token.trim().is_empty() {
        return Ok(Client::with_token(host, Some(&token)));
    }
    match (args.app_id, &args.private_key_path) {
        (Some(id), Some(key)) => {
            let app = App::new(host, id, key)?;
            let installation = app.installation_of(name).await;
            let installation = installation
                .with_context(|| format!("cannot find an installation of App {id} on {name}"))?;
            Ok(app.installation(installation.id))
        }
        (None, None) => {
            output::warn("GITHUB_TOKEN is not set, so GitHub allows only 60 requests an hour");
            Ok(Client::with_token(host, None))
        }
        _ => bail!("to read as an App, set both TRIAGE_APP_ID and TRIAGE_PRIVATE_KEY_PATH"),
    }
}

/// A spinner on a terminal, and a line now and then anywhere else.
struct Meter {
    spinner: ProgressBar,
    /// What was last logged, and when.
    logged: Mutex<(&'static str, Instant)>,
}

impl Meter {
    fn new() -> Self {
        let spinner = ProgressBar::new_spinner();
        spinner.enable_steady_tick(Duration::from_millis(200));
        Self {
            spinner,
            logged: Mutex::new(("", Instant::now())),
        }
    }

    fn show(&self, progress: Progress) {
        let (topic, line) = match progress {
            Progress::Read { count: 0, .. } => return,
            Progress::Read { what, count, up_to } => {
                let up_to = up_to.map(|time| format!(", up to {}", time.date_naive()));
                let count = HumanCount(count as u64);
                (
                    what,
                    format!("reading {what}: {count}{}", up_to.unwrap_or_default()),
                )
            }
            Progress::Waiting(wait) => {
                let wait = HumanDuration(wait.max(Duration::from_secs(1)));
                (
                    "",
                    format!("waiting {wait}: GitHub's rate limit is reached, or it did not answer"),
                )
            }
        };
        if !self.spinner.is_hidden() {
            return self.spinner.set_message(line);
        }
        let mut logged = self.logged.lock().unwrap_or_else(PoisonError::into_inner);
        if topic.is_empty() || topic != logged.0 || logged.1.elapsed() > LOG_INTERVAL {
            *logged = (topic, Instant::now());
            output::warn(&line);
        }
    }
}
