//! `triage app`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::{Context, Result};

use super::host_args::HostArgs;
use super::output;
use super::place::DataDir;
use super::serve::{DEFAULT_LISTEN, webhook_secret};
use triage_app::setup::check::{self, Grade, Observation, Settings};
use triage_app::setup::create::{Manifest, Registration, webhook_url};
use triage_app::setup::health;
use triage_github::Host;

/// Register the GitHub App, and check its set-up
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  triage app create --help
  triage app check")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Create(Create),
    Check(Check),
    /// Exit with 0 if the server on this machine is ready, and with 1 if not
    Health {
        /// The address that it listens on
        #[arg(long, env = "TRIAGE_LISTEN", value_name = "HOST:PORT", default_value = DEFAULT_LISTEN)]
        listen: String,
    },
}

/// Register a GitHub App in the browser, and save its credentials
#[derive(clap::Args)]
#[command(mut_arg("write_interval_ms", |arg| arg.hide(true)), after_help = "\
Example:
  triage app create --webhook-url https://triage.example.com/webhook --org YOUR-ORG")]
struct Create {
    /// The public address of the server's /webhook
    #[arg(long, value_name = "URL", required_unless_present = "code")]
    webhook_url: Option<String>,
    /// The organization that will own the App [default: your own account]
    #[arg(long, value_name = "NAME")]
    org: Option<String>,
    /// The App's name, which must be new to GitHub [default: GitHub asks]
    #[arg(long)]
    name: Option<String>,
    /// Let other accounts install it too
    #[arg(long)]
    public: bool,
    /// Where to save the credentials
    #[arg(long, default_value = "triage-app")]
    dir: PathBuf,
    /// The local port for the browser [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Finish an interrupted run with the code in the address that GitHub sent the browser to
    #[arg(long)]
    code: Option<String>,
    #[command(flatten)]
    host: HostArgs,
}

/// Verify the key, permissions, webhook and data directory, and say what to fix
#[derive(clap::Args)]
#[command(mut_arg("write_interval_ms", |arg| arg.hide(true)), after_help = "\
Run it as the server's user, with the server's settings. The webhook secret is read from TRIAGE_WEBHOOK_SECRET.

Exit status: 0 if nothing fails, 1 if something must be fixed, 2 if it could not run.")]
struct Check {
    /// The App's id
    #[arg(long, env = "TRIAGE_APP_ID", value_name = "ID")]
    app_id: Option<String>,
    /// The App's private key, in PEM form
    #[arg(long, env = "TRIAGE_PRIVATE_KEY_PATH", value_name = "FILE")]
    private_key_path: Option<PathBuf>,
    #[command(flatten)]
    data_dir: DataDir,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let is_well = match args.command {
        Command::Create(args) => output::print(&runtime.block_on(create(args))?).map(|()| true)?,
        Command::Check(args) => runtime.block_on(check(args))?,
        // Docker reserves the status 2.
        Command::Health { listen } => {
            let answer = runtime.block_on(health::ask(&listen));
            answer
                .inspect_err(|error| output::warn(&format!("{error:#}")))
                .is_ok()
        }
    };
    Ok(ExitCode::from(u8::from(!is_well)))
}

async fn create(args: Create) -> Result<String> {
    let host = Host::new(&args.host.settings())?;
    let url = args
        .webhook_url
        .map(|url| webhook_url(&url, &host.web()))
        .transpose()?;
    let config = include_str!("../../deploy/triage.toml");
    let registration = Registration::prepare(host, &args.host.settings(), &args.dir, config)?;
    if let Some(code) = &args.code {
        return registration.with_code(code).await;
    }
    let manifest = Manifest {
        name: args.name,
        webhook_url: url.context("give --webhook-url")?,
        public: args.public,
    };
    registration
        .in_browser(
            &manifest,
            args.org.as_deref(),
            args.port.unwrap_or(0),
            output::warn,
        )
        .await
}

async fn check(args: Check) -> Result<bool> {
    let settings = Settings {
        app_id: args.app_id,
        private_key_path: args.private_key_path,
        webhook_secret: webhook_secret(),
        data_dir: args.data_dir.path()?,
    };
    let observations = check::check(&settings, Host::new(&args.host.settings())?).await?;
    let mut text = String::new();
    for Observation {
        grade,
        topic,
        found,
        fix,
    } in &observations
    {
        let (word, colour) = match grade {
            Grade::Good => ("ok", AnsiColor::Green),
            Grade::Warning => ("warn", AnsiColor::Yellow),
            Grade::Fault => ("FAIL", AnsiColor::Red),
        };
        let style = colour.on_default();
        writeln!(text, "{style}{word:4}{style:#}  {topic}: {found}")?;
        if let Some(fix) = fix {
            writeln!(text, "      {fix}")?;
        }
    }
    output::print(&text)?;
    Ok(observations
        .iter()
        .all(|observation| observation.grade != Grade::Fault))
}
