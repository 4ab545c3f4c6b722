//! Waits until files can be read or written.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// How often the relay looks for what no event announces: a new window size or terminal mode.
pub const TICK: Duration = Duration::from_millis(50);

/// Waits up to `timeout`, and gives each file's events. A signal ends the wait with none.
pub fn wait(files: &[BorrowedFd<'_>], events: PollFlags, timeout: Duration) -> Vec<PollFlags> {
    let mut polled: Vec<_> = files.iter().map(|file| PollFd::new(file, events)).collect();
    let _ = poll(&mut polled, Timespec::try_from(timeout).ok().as_ref());
    polled.iter().map(PollFd::revents).collect()
}

pub fn has_input(file: impl AsFd) -> bool {
    wait(&[file.as_fd()], PollFlags::IN, Duration::ZERO)[0].contains(PollFlags::IN)
}
