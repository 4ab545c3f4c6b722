//! `triage queue`

use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::listing::{Format, count, printable};
use super::output;
use super::place::DataDir;
use triage_app::queue::{self, Listed, Queue};

/// List the App's unfinished deliveries, or try them again
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  triage queue list
  triage queue retry DELIVERY")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the deliveries that were set aside, then those that wait
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        #[command(flatten)]
        data_dir: DataDir,
    },
    /// Try a delivery again now; a running App notices within a second
    Retry {
        /// The delivery's id [default: all that were set aside]
        delivery: Option<String>,
        #[command(flatten)]
        data_dir: DataDir,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    output::print(&match args.command {
        Command::List { format, data_dir } => {
            let listed = open(&data_dir)?.list()?;
            match format {
                Format::Json => output::to_json(&listed)?,
                Format::Text if listed.is_empty() => "Every delivery is done.\n".into(),
                Format::Text => listed.iter().map(entry).collect(),
            }
        }
        Command::Retry { delivery, data_dir } => {
            let retried = open(&data_dir)?.retry(delivery.as_deref())?;
            if let Some(delivery) = delivery {
                ensure!(
                    retried > 0,
                    "there is no unfinished delivery {delivery}; see `triage queue list`"
                );
            }
            format!("Queued {} again.\n", count(retried as u64, "event"))
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

fn open(data_dir: &DataDir) -> Result<Queue> {
    let path = data_dir.path()?;
    ensure!(
        path.join(queue::FILE).exists(),
        "the App has never run on {}; give its --data-dir",
        path.display()
    );
    Queue::open(&path)
}

fn entry(listed: &Listed) -> String {
    let Listed {
        delivery,
        state,
        event,
        subject,
        attempts,
        error,
    } = listed;
    let heading = format!(
        "{delivery} {state} after {}: {event} {subject}",
        count((*attempts).into(), "attempt")
    );
    let error = error
        .as_ref()
        .map(|error| format!("  {}\n", printable(error)));
    format!("{}\n{}", printable(&heading), error.unwrap_or_default())
}
