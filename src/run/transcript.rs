//! The copy of a command's output that is diagnosed.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

/// With this many chunks unread the command waits, which bounds memory.
const MAX_QUEUED_CHUNKS: usize = 64;
/// A longer line is sent in parts.
const MAX_LINE_BYTES: usize = 64 << 10;

pub struct Reader {
    chunks: Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

/// Sends whole lines, so that those of two streams are not mixed. Each stream has its own clone.
#[derive(Clone)]
pub struct Writer {
    chunks: SyncSender<Vec<u8>>,
    partial_line: Vec<u8>,
}

pub fn channel() -> (Writer, Reader) {
    let (sender, receiver) = sync_channel(MAX_QUEUED_CHUNKS);
    let writer = Writer {
        chunks: sender,
        partial_line: Vec::new(),
    };
    let reader = Reader {
        chunks: receiver,
        current: Cursor::default(),
    };
    (writer, reader)
}

impl Writer {
    /// The reader may have stopped early, which is no error.
    pub fn write(&mut self, bytes: &[u8]) {
        let text = &mut self.partial_line;
        text.extend(bytes.iter().map(|&byte| as_text(byte)));
        let whole = memchr::memrchr(b'\n', text).map(|end| end + 1);
        if let Some(end) = whole.or((text.len() > MAX_LINE_BYTES).then_some(text.len())) {
            let rest = text.split_off(end);
            let _ = self.chunks.send(std::mem::replace(text, rest));
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if !self.partial_line.is_empty() {
            self.write(b"\n");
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

impl Read for Reader {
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
