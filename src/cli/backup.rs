//! `triage backup`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::output;
use super::place::DataDir;
use triage_app::backup;

/// Back up the data directory, or restore it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  triage backup create saved
  triage backup restore saved --replace")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Copy the databases to a new folder; the App may be running
    Create {
        folder: PathBuf,
        #[command(flatten)]
        data_dir: DataDir,
    },
    /// Put a backup in the data directory; the App must be stopped
    Restore {
        folder: PathBuf,
        /// Overwrite the data that is there
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        data_dir: DataDir,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    output::print(&match args.command {
        Command::Create { folder, data_dir } => {
            let data_dir = data_dir.path()?;
            backup::create(&data_dir, &folder)?;
            format!(
                "Backed up {} to {}.\n",
                data_dir.display(),
                folder.display()
            )
        }
        Command::Restore {
            folder,
            replace,
            data_dir,
        } => {
            let data_dir = data_dir.path()?;
            backup::restore(&folder, &data_dir, replace)?;
            format!(
                "Restored {} from {}.\n",
                data_dir.display(),
                folder.display()
            )
        }
    })?;
    Ok(ExitCode::SUCCESS)
}
