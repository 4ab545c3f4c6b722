//! Decompresses within limits, with errors that name the format or the limit.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use super::printable;
use super::sniff::Codec;

pub const MAX_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_UNPACKED_LINES: u64 = 30_000_000;
/// `xz -9` needs 65 MB, and `zstd --long` 128 MB.
const MAX_WINDOW_LOG: u32 = 27;
/// Logs shrink 10 to 50 times. Data that shrinks more than this may be a bomb.
const SUSPECT_RATIO: u64 = 100;
/// So much is unpacked ahead to see the ratio.
const MIN_SAMPLE_BYTES: u64 = 16 << 10;

pub fn decompress<'a>(codec: Codec, input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match codec {
        Codec::Gzip => Box::new(WithFormat("gzip", flate2::read::MultiGzDecoder::new(input))),
        Codec::Zstd => {
            let mut decoder = zstd::Decoder::new(input)?;
            decoder.window_log_max(MAX_WINDOW_LOG)?;
            Box::new(WithFormat("zstd", decoder))
        }
        Codec::Xz => {
            use liblzma::stream::{CONCATENATED, Stream};
            let stream = Stream::new_stream_decoder(1 << MAX_WINDOW_LOG, CONCATENATED)?;
            Box::new(WithFormat(
                "xz",
                liblzma::read::XzDecoder::new_stream(input, stream),
            ))
        }
    })
}

/// Unpacks ahead for as long as the data is suspiciously dense, so that a bomb meets its limit
/// without being searched first. Gives the input back whole. `usage` counts all such trials.
pub fn refuse_bomb(codec: Codec, input: impl Read, usage: &Usage) -> io::Result<impl Read> {
    let mut sampler = Sampler {
        input,
        taken: Vec::new(),
        usage,
        spent_before: usage.bytes.get(),
        error: None,
    };
    // This also fails where the sample ends or the data is damaged. Reading it for real tells which.
    let _ = io::copy(
        &mut Metered(usage, decompress(codec, &mut sampler)?),
        &mut io::sink(),
    );
    usage.check()?;
    match sampler.error {
        Some(error) => Err(error),
        None => Ok(Cursor::new(sampler.taken).chain(sampler.input)),
    }
}

/// Keeps a copy of what it gives, and ends once that has unpacked to an ordinary size.
struct Sampler<'a, R> {
    input: R,
    taken: Vec<u8>,
    usage: &'a Usage,
    spent_before: u64,
    /// The input's own, which it may not give a second time.
    error: Option<io::Error>,
}

impl<R: Read> Read for Sampler<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let allowed =
            MIN_SAMPLE_BYTES + (self.usage.bytes.get() - self.spent_before) / SUSPECT_RATIO;
        let left = allowed.saturating_sub(self.taken.len() as u64);
        let start = self.taken.len();
        let mut wanted = self.input.by_ref().take(left.min(buffer.len() as u64));
        if let Err(error) = wanted.read_to_end(&mut self.taken) {
            self.error.get_or_insert(error);
        }
        let count = self.taken.len() - start;
        buffer[..count].copy_from_slice(&self.taken[start..]);
        Ok(count)
    }
}

/// A message that is complete as it is, however many decoders it passes through.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct FinalError(String);

fn refuse(message: String) -> io::Error {
    io::Error::other(FinalError(message))
}

pub fn check_size(bytes: u128) -> io::Result<()> {
    if bytes > MAX_UNPACKED_BYTES.into() {
        let limit = MAX_UNPACKED_BYTES >> 30;
        return Err(refuse(format!(
            "it unpacks to more than the limit of {limit} GB"
        )));
    }
    Ok(())
}

pub fn explain(format: &str, error: io::Error) -> io::Error {
    if error
        .get_ref()
        .is_some_and(|inner| inner.is::<FinalError>())
    {
        return error;
    }
    let reason = printable(&error.to_string());
    refuse(if reason.contains("memory") {
        let limit = 1 << (MAX_WINDOW_LOG - 20);
        format!("the {format} data needs more memory to unpack than the limit of {limit} MB")
    } else {
        format!("the {format} data is damaged or cut short ({reason})")
    })
}

/// A decoder whose errors name its format.
pub struct WithFormat<R>(pub &'static str, pub R);

impl<R: Read> Read for WithFormat<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| explain(self.0, error))
    }
}

/// What all the decoders of one input have given so far.
#[derive(Default)]
pub struct Usage {
    bytes: Cell<u64>,
    lines: Cell<u64>,
}

impl Usage {
    fn check(&self) -> io::Result<()> {
        if self.lines.get() > MAX_UNPACKED_LINES {
            let limit = MAX_UNPACKED_LINES / 1_000_000;
            return Err(refuse(format!(
                "it unpacks to more than the limit of {limit} million lines"
            )));
        }
        check_size(self.bytes.get().into())
    }
}

pub struct Metered<'a, R>(pub &'a Usage, pub R);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(usage, input) = self;
        let count = input.read(buffer)?;
        let lines = memchr::memchr_iter(b'\n', &buffer[..count]).count();
        usage.bytes.update(|bytes| bytes + count as u64);
        usage.lines.update(|earlier| earlier + lines as u64);
        usage.check().map(|()| count)
    }
}
