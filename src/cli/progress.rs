//! Shows on a terminal how much of a long input has been read.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use triage_engine::Input;

/// A bar would only flicker for less.
const SHOWN_AFTER: Duration = Duration::from_millis(250);
/// More than anyone pastes.
const SHOWN_AFTER_BYTES: u64 = 256 << 10;

/// A report's file, or standard input for `-`.
pub fn input(path: &Path) -> Input<'static> {
    if path == Path::new("-") && io::stdin().is_terminal() {
        eprintln!("Paste the log, then press Ctrl-D on an empty line.");
    }
    Input::watched(path, with_progress)
}

fn with_progress(input: Box<dyn Read>, size: Option<u64>) -> Box<dyn Read> {
    if io::stderr().is_terminal() {
        Box::new(Progress {
            input,
            size,
            started: Instant::now(),
            done: 0,
            bar: None,
        })
    } else {
        input
    }
}

/// Shows a bar once the input has proved to be long, and clears it when dropped.
struct Progress<R> {
    input: R,
    size: Option<u64>,
    started: Instant,
    done: u64,
    bar: Option<ProgressBar>,
}

impl<R: Read> Read for Progress<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.done += count as u64;
        if self.done >= SHOWN_AFTER_BYTES && self.started.elapsed() >= SHOWN_AFTER {
            self.bar
                .get_or_insert_with(|| progress_bar(self.size))
                .set_position(self.done);
        }
        Ok(count)
    }
}

fn progress_bar(size: Option<u64>) -> ProgressBar {
    let (bar, template) = match size {
        Some(size) => (
            ProgressBar::new(size),
            "Reading {wide_bar} {bytes} of {total_bytes}",
        ),
        None => (ProgressBar::no_length(), "Reading {spinner} {bytes}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
