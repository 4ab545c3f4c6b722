//! `triage run`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::backtrace;
use super::destination::Destination;
use super::inspection::HostFiles;
use super::output::{self, Format, View};
use super::place::Place;
use super::project_args::ProjectArgs;
use crate::builtin;
use crate::run::Rerun;
use triage_engine::{Input, Options, Report};
use triage_inspect::{self as inspect, LogContext, Machine};

/// Run a command, and if it fails, diagnose its output and look at this machine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  triage run -- make -j8
  triage run -- python -c 'import torch'
  triage run --backtrace -- ./app input.txt

The command's output, exit status and signals pass through. The diagnosis goes to standard error.")]
pub struct Args {
    /// The command and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    output: Destination,
    /// If it crashes, run it a second time under gdb or lldb, and name the first frame in your code
    #[arg(long)]
    backtrace: bool,
    /// Show every cause of every finding in full
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    with: HostFiles,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    place: Place,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = args.project.load(args.place.repo.as_deref())?;
    let project = args.place.with_lessons(project);
    let rerun = args.backtrace.then(|| Rerun::prepare(&args.command));
    let (status, backtrace, scanned) = crate::run::run(
        Path::new(&args.command[0]),
        &args.command[1..],
        rerun,
        |text| {
            // A command may well print nothing, which is no error here.
            let report = Report::default().with_optional_log(Input::stream("output", text));
            builtin::engine().scan(report, &project)
        },
    )?;
    let report = || {
        let inspector = Machine::new(project.catalogue().knowledge(), context(&args)?);
        let options = Options {
            inspector: Some(&inspector),
            locations: args.format == Format::Json,
            skips_system: args.format != Format::Json,
            ..Options::default()
        };
        let diagnosis = args
            .place
            .with_past(|past| scanned?.diagnose(past, &options))?;
        let view = View {
            format: args.format,
            input: "the command's output",
            all: args.all,
            project: &project,
        };
        if args.backtrace && backtrace.is_none() {
            backtrace::warn_if_hidden(&diagnosis);
        }
        let text = match &backtrace {
            Some(backtrace) => backtrace::render(diagnosis, backtrace, &view)?,
            None => view.render(&diagnosis)?,
        };
        deliver(&args, &text);
        anyhow::Ok(())
    };
    // Whatever becomes of the diagnosis, the status is the command's.
    if status.is_failure()
        && let Err(error) = report()
    {
        output::warn(&format!("{error:#}"));
    }
    if !status.is_failure()
        && let Err(error) = protect_files(&args).and_then(|()| args.output.clear())
    {
        output::warn(&format!("{error:#}"));
    }
    Ok(status.pass_on())
}

/// Standard error also takes a diagnosis that `--output` cannot, since the run may have been long.
fn deliver(args: &Args, text: &str) {
    if args.output.is_given() {
        match protect_files(args).and_then(|()| args.output.write(text)) {
            Ok(()) => return,
            Err(error) => output::warn(&format!("{error:#}")),
        }
    }
    let gap = if args.format == Format::Json {
        ""
    } else {
        "\n"
    };
    output::print_to_stderr(&format!("{gap}{text}"));
}

/// `--output` may not replace a file that the command names, or that one of its streams is redirected to.
fn protect_files(args: &Args) -> anyhow::Result<()> {
    args.output.protect(&args.command)?;
    args.output
        .protect(["/dev/stdin", "/dev/stdout", "/dev/stderr"])
}

/// The program may stand behind `env`, `timeout` or `sh -c`, and may have just been built.
fn context(args: &Args) -> anyhow::Result<LogContext> {
    let whole = args.command.iter().filter_map(|argument| argument.to_str());
    let words: Vec<_> = whole
        .clone()
        .chain(whole.flat_map(|argument| argument.split([' ', ';', '&', '|'])))
        .collect();
    let paths = words
        .iter()
        .filter(|word| word.contains('/'))
        .map(PathBuf::from);
    let with = args.with.open()?;
    let named = paths
        .chain([PathBuf::from(&args.command[0])])
        .filter_map(|path| inspect::open(&path).ok());
    Ok(LogContext {
        programs: with.iter().cloned().chain(named).collect(),
        with,
        folders: Vec::new(),
        command: (args
            .command
            .iter()
            .map(|word| word.to_string_lossy().into()))
        .collect(),
    })
}
