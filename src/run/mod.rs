//! Runs a command as if `triage` were not there, while a copy of its output is read as a report.

mod relay;
mod signals;

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, anyhow};

/// What a shell exits with if a command cannot be run, or is not found.
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(Clone, Copy)]
pub enum Ending {
    Exited(u8),
    Killed(i32),
}

impl Ending {
    /// False after success, and where the user or a closed pipe stopped the command.
    pub fn is_failure(self) -> bool {
        let signal = match self {
            Self::Exited(0) => return false,
            Self::Exited(code) => i32::from(code) - 128,
            Self::Killed(signal) => signal,
        };
        !signals::was_asked_to_stop() && ![libc::SIGINT, libc::SIGPIPE].contains(&signal)
    }

    /// Ends this process as the command ended.
    pub fn pass_on(self) -> ExitCode {
        match self {
            Self::Exited(code) => code.into(),
            Self::Killed(signal) => {
                signals::die_of(signal);
                (128 + signal as u8).into()
            }
        }
    }

    fn of(status: ExitStatus) -> Self {
        status
            .signal()
            .map_or(Self::Exited(status.code().unwrap_or(1) as u8), Self::Killed)
    }

    /// A last line for the report. A program that a signal kills says nothing itself.
    fn last_words(self, name: &str) -> String {
        match self {
            Self::Killed(signal) => format!(
                "{name} terminated by {}: killed by signal {signal}\n",
                signals::name(signal)
            ),
            // This is how a shell passes on the death of its last command.
            Self::Exited(code @ 129..160) => format!("{name} exited with status {code}\n"),
            Self::Exited(_) => String::new(),
        }
    }
}

/// Runs the command to its end. `read` gets both output streams as one text, and may stop early.
pub fn run<T>(
    program: &Path,
    arguments: &[OsString],
    read: impl FnOnce(Box<dyn Read>) -> T,
) -> anyhow::Result<(Ending, T)> {
    let name = program.display().to_string();
    let mut command = Command::new(program);
    let streams =
        relay::connect(command.args(arguments)).context("cannot open pipes for the command")?;
    signals::catch();
    let started = command.spawn();
    // It holds the writing ends of the streams.
    drop(command);
    let child = match started {
        Ok(child) => child,
        Err(error) => {
            signals::release();
            let (code, message) = refusal(program, &error);
            let line = format!("triage: {name}: {message}\n");
            let _ = io::Write::write_all(&mut io::stderr(), line.as_bytes());
            return Ok((Ending::Exited(code), read(Box::new(io::Cursor::new(line)))));
        }
    };
    signals::forward_to(child.id());
    let (sender, copy) = relay::copy_channel();
    let relay = std::thread::spawn(move || {
        let ending = relay::until_exit(child, streams, &sender).map(Ending::of)?;
        let _ = sender.send(ending.last_words(&name).into_bytes());
        io::Result::Ok(ending)
    });
    let text = read(Box::new(copy));
    let ending = relay
        .join()
        .map_err(|_| anyhow!("the relay of the output stopped"))?;
    Ok((ending.context("cannot wait for the command")?, text))
}

/// The status and the words of a shell that cannot start the program.
fn refusal(program: &Path, error: &io::Error) -> (u8, String) {
    let is_path = program.components().count() > 1;
    match error.raw_os_error() {
        Some(libc::ENOENT) if !is_path => (NOT_FOUND, "command not found".to_owned()),
        Some(libc::ENOENT) if program.exists() => (
            NOT_FOUND,
            "cannot execute: required file not found".to_owned(),
        ),
        Some(libc::ENOENT) => (NOT_FOUND, "No such file or directory".to_owned()),
        Some(libc::ENOEXEC) => (
            CANNOT_RUN,
            "cannot execute binary file: Exec format error".to_owned(),
        ),
        Some(libc::EACCES) => (CANNOT_RUN, "Permission denied".to_owned()),
        _ => (CANNOT_RUN, error.to_string()),
    }
}
