//! Copies a command's output, byte for byte and as it comes, to our own streams and to the report.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{
    OptionalActions, OutputModes, tcgetattr, tcgetwinsize, tcsetattr, tcsetwinsize,
};

use super::signals;

const CHUNK_BYTES: usize = 64 * 1024;
/// With this many chunks unread the command waits, which bounds memory.
const QUEUED_CHUNKS: usize = 64;
const POLL_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};
/// A daemon that the command left behind keeps the streams open. It gets this long, or this much.
const LINGER: Duration = Duration::from_millis(500);
const LINGER_BYTES: usize = 4 << 20;

pub struct Stream {
    from: File,
    to: File,
    /// Held back from the report, so that the two streams' lines are not mixed.
    unfinished_line: Vec<u8>,
}

/// Gives the command its output streams.
pub fn connect(command: &mut Command) -> io::Result<Vec<Stream>> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let identity = |file: &File| {
        file.metadata()
            .map(|metadata| (metadata.dev(), metadata.ino()))
    };
    // Where both lead to one place, one stream keeps them in order.
    let is_one = identity(&stdout)? == identity(&stderr)?;
    let (first, input) = Stream::to(stdout)?;
    command.stdout(input.try_clone()?);
    if is_one {
        command.stderr(input);
        return Ok(vec![first]);
    }
    let (second, input) = Stream::to(stderr)?;
    command.stderr(input);
    Ok(vec![first, second])
}

pub fn until_exit(
    mut child: Child,
    mut streams: Vec<Stream>,
    report: &SyncSender<Vec<u8>>,
) -> io::Result<ExitStatus> {
    let mut buffer = vec![0; CHUNK_BYTES];
    let mut status = None;
    let (mut lingered, mut late_bytes) = (Duration::ZERO, 0);
    while !streams.is_empty() && lingered < LINGER && late_bytes < LINGER_BYTES {
        let began = Instant::now();
        let mut ready =
            wait_for(streams.iter().map(|stream| &stream.from), PollFlags::IN).into_iter();
        let waited = began.elapsed();
        let mut bytes = 0;
        streams.retain_mut(|stream| {
            stream.follow_window_size();
            let passed = if ready.next() == Some(true) {
                stream.pass(&mut buffer, report)
            } else {
                Some(0)
            };
            bytes += passed.unwrap_or(0);
            if passed.is_none() {
                stream.finish(report);
            }
            passed.is_some()
        });
        if status.is_some() {
            (lingered, late_bytes) = (lingered + waited, late_bytes + bytes);
        } else {
            status = child.try_wait()?.inspect(|_| signals::release());
        }
    }
    streams.iter_mut().for_each(|stream| stream.finish(report));
    child.wait().inspect(|_| signals::release())
}

impl Stream {
    /// With the end that the command writes to. For a terminal that is a terminal too, so colours and progress stay.
    fn to(to: File) -> io::Result<(Self, OwnedFd)> {
        let (from, input) = match to.is_terminal().then(open_terminal).and_then(Result::ok) {
            Some(ends) => ends,
            None => io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
        };
        let stream = Self {
            from: from.into(),
            to,
            unfinished_line: Vec::new(),
        };
        stream.follow_window_size();
        Ok((stream, input))
    }

    /// How many bytes were passed. None at the end, or if our reader has gone, which the command then learns too.
    fn pass(&mut self, buffer: &mut [u8], report: &SyncSender<Vec<u8>>) -> Option<usize> {
        let count = match self.from.read(buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Some(0),
            read => read.ok().filter(|&count| count > 0)?,
        };
        self.write(&buffer[..count]).ok()?;
        let text = &mut self.unfinished_line;
        text.extend(buffer[..count].iter().map(|&byte| as_text(byte)));
        let whole = memchr::memrchr(b'\n', text).map(|end| end + 1);
        if let Some(end) = whole.or((text.len() > CHUNK_BYTES).then_some(text.len())) {
            let rest = text.split_off(end);
            let _ = report.send(std::mem::replace(text, rest));
        }
        Some(count)
    }

    fn finish(&mut self, report: &SyncSender<Vec<u8>>) {
        if !self.unfinished_line.is_empty() {
            self.unfinished_line.push(b'\n');
            let _ = report.send(std::mem::take(&mut self.unfinished_line));
        }
    }

    /// As `write_all`, also where another process has made the stream non-blocking.
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.to.write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    wait_for([&self.to], PollFlags::OUT);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn follow_window_size(&self) {
        if let Ok(size) = tcgetwinsize(&self.to) {
            let _ = tcsetwinsize(&self.from, size);
        }
    }
}

/// Output is read as text whatever it holds, so no stray byte may make it look like an archive or a binary.
fn as_text(byte: u8) -> u8 {
    if matches!(byte, 0..=6 | 14..=26 | 28..=31) {
        b' '
    } else {
        byte
    }
}

/// A pseudo-terminal that changes no byte: our end, and the command's.
fn open_terminal() -> rustix::io::Result<(OwnedFd, OwnedFd)> {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&master, FdFlags::CLOEXEC)?;
    grantpt(&master)?;
    unlockpt(&master)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(ptsname(&master, [])?, flags, Mode::empty())?;
    let mut modes = tcgetattr(&slave)?;
    modes.output_modes -= OutputModes::OPOST;
    tcsetattr(&slave, OptionalActions::Now, &modes)?;
    Ok((master, slave))
}

/// Waits a short while, and says which files are ready or closed.
fn wait_for<'a>(files: impl IntoIterator<Item = &'a File>, events: PollFlags) -> Vec<bool> {
    let mut polled: Vec<_> = files
        .into_iter()
        .map(|file| PollFd::new(file, events))
        .collect();
    let _ = poll(&mut polled, Some(&POLL_INTERVAL));
    polled
        .iter()
        .map(|file| !file.revents().is_empty())
        .collect()
}

/// The report's copy of the output.
pub struct Transcript {
    chunks: Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

pub fn copy_channel() -> (SyncSender<Vec<u8>>, Transcript) {
    let (sender, chunks) = sync_channel(QUEUED_CHUNKS);
    (
        sender,
        Transcript {
            chunks,
            current: Cursor::default(),
        },
    )
}

impl Read for Transcript {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            let Ok(chunk) = self.chunks.recv() else {
                return Ok(0);
            };
            self.current = Cursor::new(chunk);
        }
        self.current.read(buffer)
    }
}
