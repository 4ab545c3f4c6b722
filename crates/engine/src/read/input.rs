//! Files and standard input: the reports to explain, and the files that configure `triage`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, bail};
use encoding_rs::UTF_8;

use super::sniff::{FileKind, sniff};
use super::{decode, decompress, printable};

const MAX_SMALL_FILE_BYTES: u64 = 16 << 20;
/// Bounds a line of an import file, which is held in memory whole.
const MAX_RECORD_BYTES: usize = 64 << 20;

/// Reads a small file in UTF-8, or in UTF-16 with a BOM. Other encodings are an error.
pub fn read_text_file(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let mut file = open(path)?.take(MAX_SMALL_FILE_BYTES + 1);
    file.read_to_end(&mut bytes)
        .with_context(|| cannot_read(path))?;
    if file.limit() == 0 {
        let limit = MAX_SMALL_FILE_BYTES >> 20;
        bail!(
            "{}: it is larger than the limit of {limit} MB",
            cannot_read(path)
        );
    }
    let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
    if is_malformed {
        let valid = text.split('\u{FFFD}').next().unwrap_or_default();
        bail!(
            "{}: line {} is not valid {}; save the file as UTF-8",
            cannot_read(path),
            valid.split('\n').count(),
            encoding.name()
        );
    }
    Ok(text.replace("\r\n", "\n"))
}

/// As [`read_text_file`] for bytes in memory, except that a malformed byte becomes U+FFFD.
pub fn decode_text(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// Streams a large text file that may be compressed, be UTF-16, or begin with a BOM.
pub fn open_text(path: &Path) -> anyhow::Result<impl BufRead + use<>> {
    let file = open(path)?;
    let stream = || -> anyhow::Result<_> {
        let input: Box<dyn Read> = match sniff(file)? {
            (FileKind::Text, input) => Box::new(input),
            (FileKind::Compressed(codec), input) => decompress::decompress(codec, input)?,
            (FileKind::Zip | FileKind::Tar, _) => bail!("it is an archive: unpack it first"),
            (FileKind::Binary(what), _) => bail!("it is {what}, not text"),
        };
        Ok(BufReader::new(BoundedLines {
            input: decode::without_utf16(input)?,
            line_bytes: 0,
        }))
    };
    stream().with_context(|| cannot_read(path))
}

/// What to call a report's file. `-` is standard input.
pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    }
}

/// Opens a report's file, and gives its size if it is a regular file.
pub fn open_report(path: &Path) -> anyhow::Result<(Box<dyn Read>, Option<u64>)> {
    if path == Path::new("-") {
        return Ok((Box::new(io::stdin().lock()), None));
    }
    let file = open(path)?;
    let metadata = file.metadata().ok().filter(fs::Metadata::is_file);
    Ok((Box::new(file), metadata.map(|file| file.len())))
}

fn open(path: &Path) -> anyhow::Result<File> {
    if path.is_dir() {
        bail!(
            "{}: it is a directory; name the files in it",
            cannot_read(path)
        );
    }
    File::open(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => anyhow::anyhow!("{}: there is no such file", cannot_read(path)),
        _ => anyhow::Error::new(error).context(cannot_read(path)),
    })
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", printable(&path.display().to_string()))
}

struct BoundedLines<R> {
    input: R,
    line_bytes: usize,
}

impl<R: Read> Read for BoundedLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.line_bytes = match memchr::memrchr(b'\n', &buffer[..count]) {
            Some(end) => count - end - 1,
            None => self.line_bytes + count,
        };
        if self.line_bytes > MAX_RECORD_BYTES {
            let limit = MAX_RECORD_BYTES >> 20;
            return Err(io::Error::other(format!(
                "the line is longer than the limit of {limit} MB"
            )));
        }
        Ok(count)
    }
}
