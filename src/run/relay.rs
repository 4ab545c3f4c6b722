//! Copies the command's streams until it ends.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;

use super::stream::Stream;
use super::terminal::Terminal;
use super::{poll, signals};

const CHUNK_BYTES: usize = 64 << 10;
/// A process that keeps writing after the command has ended is detached after this much.
const MAX_LATE_BYTES: usize = 4 << 20;

/// `grace` is None while the command runs, and then how long to wait for output from the processes
/// that it left behind. Streams that are still open after that are detached. An error means that
/// output was lost.
pub fn relay(mut streams: Vec<Stream>, grace: impl Fn() -> Option<Duration>) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK_BYTES];
    let mut result = Ok(());
    let (mut late_wait, mut late_bytes) = (Duration::ZERO, 0);
    while !streams.is_empty() {
        let grace = grace();
        if grace.is_some_and(|grace| late_wait >= grace) || late_bytes >= MAX_LATE_BYTES {
            break;
        }
        let began = Instant::now();
        let mut events = wait(&streams).into_iter();
        // Time spent on a slow reader of ours does not count.
        let waited = began.elapsed();
        signals::wait_until_resumed();
        let mut bytes = 0;
        streams.retain_mut(|stream| {
            if let Some(terminal) = &mut stream.terminal {
                terminal.sync();
            }
            if events.next().is_none_or(|events| events.is_empty()) {
                return true;
            }
            // Dropping a stream closes it, and the command's next write fails too.
            match stream.copy(&mut buffer) {
                Ok(count) => count.inspect(|count| bytes += count).is_some(),
                Err(error) if error.kind() == ErrorKind::BrokenPipe => false,
                Err(error) => {
                    result = Err(error);
                    false
                }
            }
        });
        if grace.is_some() {
            late_wait += waited;
            late_bytes += bytes;
        }
    }
    result.and(streams.into_iter().try_for_each(Stream::detach))
}

/// Waits for output or a key. The events of the streams come first, in order.
fn wait(streams: &[Stream]) -> Vec<PollFlags> {
    let outputs = streams.iter().map(|stream| stream.from.as_fd());
    let terminals = || streams.iter().filter_map(|stream| stream.terminal.as_ref());
    let files: Vec<_> = outputs
        .chain(terminals().filter_map(Terminal::keyboard))
        .collect();
    let tick = terminals()
        .map(Terminal::tick)
        .fold(poll::TICK, Duration::min);
    poll::wait(&files, PollFlags::IN, tick)
}
