//! `triage serve`

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use tracing_subscriber::EnvFilter;

use super::host_args::HostArgs;
use super::place::DataDir;
use crate::builtin;
use triage_app::server::{Settings, serve};

/// Not an option, since anyone on the machine can read a command line.
const SECRET: &str = "TRIAGE_WEBHOOK_SECRET";
pub const DEFAULT_LISTEN: &str = "127.0.0.1:8080";
pub const DEFAULT_LOG: &str = "warn,triage=info";

/// Run the GitHub App
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  triage serve --listen 0.0.0.0:8080 --data-dir /var/lib/triage

The webhook secret is read from TRIAGE_WEBHOOK_SECRET.

Routes: POST /webhook, GET /healthz, GET /readyz, GET /metrics.")]
pub struct Args {
    /// The App's id
    #[arg(long, env = "TRIAGE_APP_ID", value_name = "ID")]
    app_id: Option<String>,
    /// The App's private key, in PEM form
    #[arg(long, env = "TRIAGE_PRIVATE_KEY_PATH", value_name = "FILE")]
    private_key_path: Option<PathBuf>,
    /// The address to listen on
    #[arg(
        long,
        env = "TRIAGE_LISTEN",
        value_name = "HOST:PORT",
        default_value = DEFAULT_LISTEN
    )]
    listen: String,
    #[command(flatten)]
    data_dir: DataDir,
    #[command(flatten)]
    host: HostArgs,
    /// How often to look for missed issues and new reactions
    #[arg(long, env = "TRIAGE_CATCH_UP_SECONDS", value_name = "SECONDS", default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    catch_up_seconds: u32,
    /// How often an event is tried before it is set aside
    #[arg(long, env = "TRIAGE_MAX_ATTEMPTS", value_name = "COUNT", default_value_t = 12, value_parser = value_parser!(u32).range(1..))]
    max_attempts: u32,
    /// How long to go on working after SIGTERM
    #[arg(
        long,
        env = "TRIAGE_DRAIN_SECONDS",
        value_name = "SECONDS",
        default_value_t = 8
    )]
    drain_seconds: u32,
    /// What to log, such as `warn` or `triage=debug`
    #[arg(
        long,
        env = "TRIAGE_LOG",
        value_name = "FILTER",
        default_value = DEFAULT_LOG
    )]
    log: String,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let secret = webhook_secret();
    let (Some(app_id), Some(private_key_path), Some(webhook_secret)) =
        (&args.app_id, &args.private_key_path, &secret)
    else {
        let missing = [
            args.app_id.is_none().then_some("TRIAGE_APP_ID"),
            args.private_key_path
                .is_none()
                .then_some("TRIAGE_PRIVATE_KEY_PATH"),
            secret.is_none().then_some(SECRET),
        ];
        bail!(
            "the App cannot start without {}",
            missing.into_iter().flatten().collect::<Vec<_>>().join(", ")
        );
    };
    let settings = Settings {
        app_id: app_id.trim().parse().with_context(|| {
            format!("TRIAGE_APP_ID must be the App's number, but is {app_id:?}")
        })?,
        private_key_path: private_key_path.clone(),
        webhook_secret: webhook_secret.clone(),
        host: args.host.settings(),
        engine: builtin::engine(),
        data_dir: args.data_dir.path()?,
        listen: args.listen,
        catch_up_interval: Duration::from_secs(args.catch_up_seconds.into()),
        max_attempts: args.max_attempts,
        drain_time: Duration::from_secs(args.drain_seconds.into()),
    };
    start_logging(&args.log)?;
    serve(&settings)?;
    Ok(ExitCode::SUCCESS)
}

pub fn webhook_secret() -> Option<String> {
    std::env::var(SECRET)
        .ok()
        .filter(|secret| !secret.is_empty())
}

/// Text on a terminal, and one JSON object a line anywhere else.
pub fn start_logging(filter: &str) -> Result<()> {
    let filter = EnvFilter::try_new(filter).context("TRIAGE_LOG is not a valid filter")?;
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    if std::io::stderr().is_terminal() {
        logs.init();
    } else {
        logs.json().flatten_event(true).with_span_list(false).init();
    }
    Ok(())
}
