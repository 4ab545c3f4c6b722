//! One output stream of the command, copied byte for byte to ours and to the transcript.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::event::PollFlags;

use super::spawn::Outputs;
use super::terminal::Terminal;
use super::{poll, transcript};

pub struct Stream {
    pub from: File,
    to: File,
    /// Present if `from` is a pseudo-terminal that stands in for `to`.
    pub terminal: Option<Terminal>,
    transcript: transcript::Writer,
}

/// Opens the streams to relay, and the ends of them that the command writes to.
pub fn connect(transcript: &transcript::Writer) -> io::Result<(Vec<Stream>, Outputs)> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let identity = |file: &File| file.metadata().map(|file| (file.dev(), file.ino()));
    let is_same_file = identity(&stdout)? == identity(&stderr)?;
    let (mut streams, mut outputs) = (Vec::new(), Outputs::default());
    let mut open = |to| {
        let (stream, input) = Stream::open(to, transcript.clone())?;
        streams.push(stream);
        io::Result::Ok(input)
    };
    // A file that takes no output is inherited, so that the command meets the real error.
    if is_writable(&stdout)? {
        outputs.stdout = Some(open(stdout)?);
    }
    if is_writable(&stderr)? {
        outputs.stderr = Some(match &outputs.stdout {
            // One stream for both keeps them in order.
            Some(stdout) if is_same_file => stdout.try_clone()?,
            _ => open(stderr)?,
        });
    }
    Ok((streams, outputs))
}

/// False for `/dev/full`, a file that is open for reading, and a pipe whose reader has gone.
fn is_writable(mut file: &File) -> io::Result<bool> {
    // An empty write is a message on some sockets, and can stop a background job on a terminal.
    if file.is_terminal() || file.metadata()?.file_type().is_socket() {
        return Ok(true);
    }
    let events = poll::wait(&[file.as_fd()], PollFlags::OUT, Duration::ZERO);
    Ok(!events[0].contains(PollFlags::ERR) && file.write(&[]).is_ok())
}

impl Stream {
    /// For a terminal the command gets a terminal too, so that colours and progress stay.
    fn open(to: File, transcript: transcript::Writer) -> io::Result<(Self, OwnedFd)> {
        let (terminal, from, input) = match Terminal::open(&to) {
            Ok((terminal, master, slave)) => (Some(terminal), master, slave),
            Err(_) => io::pipe().map(|(reader, writer)| (None, reader.into(), writer.into()))?,
        };
        let stream = Self {
            from: from.into(),
            to,
            terminal,
            transcript,
        };
        Ok((stream, input))
    }

    /// Copies what is ready, and gives its length. None at the end of the stream.
    pub fn copy(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        let read = self.from.read(buffer);
        // A mode must be in force before the prompt that was written under it shows.
        if let Some(terminal) = &mut self.terminal {
            terminal.copy_modes();
        }
        let bytes = match read {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(Some(0)),
            // A pseudo-terminal ends with EIO.
            Ok(0) | Err(_) => return Ok(None),
            Ok(count) => &buffer[..count],
        };
        let written = self.write_all(bytes);
        self.transcript.write(bytes);
        written.map(|()| Some(bytes.len()))
    }

    /// Leaves the stream to a `cat` that outlives us, for the processes that still write to it.
    /// Closing it would lose their output and kill them with SIGPIPE.
    pub fn detach(self) -> io::Result<()> {
        let mut cat = Command::new("cat");
        cat.stdin(self.from).stdout(self.to).stderr(Stdio::null());
        // In a process group of its own, it gets no signal that is meant for our job.
        cat.env_clear().current_dir("/").process_group(0);
        cat.spawn().map(drop)
    }

    /// Also works where another process has made the file non-blocking.
    fn write_all(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.to.write(bytes) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => bytes = &bytes[count..],
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    poll::wait(&[self.to.as_fd()], PollFlags::OUT, poll::TICK);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
