//! Cuts a stream of bytes into blocks of UTF-8 text with LF line ends.

use std::borrow::Cow;
use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memrchr, memrchr2};

use super::sniff::{peek, utf16_without_bom};

const BLOCK_BYTES: usize = 128 << 10;
/// A longer line is passed on in parts. Progress bars can run this long before the first LF.
const MAX_WHOLE_LINE: usize = 4 << 20;
/// chardetng is slow, so it sees only this much of the text that is not UTF-8.
const MAX_SAMPLE_BYTES: usize = 32 << 10;

/// Transcodes UTF-16 to UTF-8 and drops a BOM. Any other input passes unchanged.
pub fn without_utf16(input: impl Read) -> io::Result<impl Read> {
    let (encoding, input) = peek(input, utf16_without_bom)?;
    let mut builder = DecodeReaderBytesBuilder::new();
    Ok(builder
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input))
}

/// Gives the text in blocks. Each ends with a line, unless that line is very long.
pub fn for_each_block(input: impl Read, mut on_block: impl FnMut(&str)) -> io::Result<()> {
    let mut input = without_utf16(input)?;
    let mut decoder = Decoder::new();
    let mut buffer = Vec::with_capacity(2 * BLOCK_BYTES);
    let mut cr_ends_lines = None;
    loop {
        let kept = buffer.len();
        let at_end = input
            .by_ref()
            .take(BLOCK_BYTES as u64)
            .read_to_end(&mut buffer)?
            < BLOCK_BYTES;
        let separator = if cr_ends_lines == Some(true) {
            b'\r'
        } else {
            b'\n'
        };
        let end = match memrchr2(b'\n', separator, &buffer[kept..]) {
            _ if at_end => buffer.len(),
            Some(line_end) => kept + line_end + 1,
            None if buffer.len() < MAX_WHOLE_LINE => continue,
            None => place_to_cut(&buffer),
        };
        let text = decoder.decode(&buffer[..end]);
        if *cr_ends_lines.get_or_insert_with(|| has_only_carriage_returns(&buffer)) {
            on_block(&text.replace("\r\n", "\n").replace('\r', "\n"));
        } else {
            on_block(&text);
        }
        if at_end {
            return Ok(());
        }
        buffer.drain(..end);
    }
}

/// Converts text whose lines end with a bare CR.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if has_only_carriage_returns(text.as_bytes()) {
        text.replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// Whether CR ends the lines. An editor or a shell may have added one LF at the very end.
fn has_only_carriage_returns(text: &[u8]) -> bool {
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    memchr(b'\n', text).is_none() && memchr(b'\r', text).is_some()
}

/// Where to cut an overlong line: after a CR or space in its second half, or else between characters.
fn place_to_cut(line: &[u8]) -> usize {
    let from = line.len() / 2;
    let late = &line[from..];
    let after_space = memrchr(b'\r', late)
        .or_else(|| memrchr(b' ', late))
        .map(|space| space + 1);
    let last_character = || late.iter().rposition(|byte| byte & 0xC0 != 0x80);
    from + after_space.or_else(last_character).unwrap_or(late.len())
}

/// Decodes line by line where it must, because each tool in a build writes in its own encoding.
struct Decoder {
    detector: EncodingDetector,
    sample_bytes: usize,
}

impl Decoder {
    fn new() -> Self {
        Self {
            detector: EncodingDetector::new(Iso2022JpDetection::Deny),
            sample_bytes: 0,
        }
    }

    fn decode<'a>(&mut self, block: &'a [u8]) -> Cow<'a, str> {
        if let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(block) {
            return text;
        }
        let lines = || block.split_inclusive(|&byte| byte == b'\n');
        for line in lines().filter(|line| is_legacy(line)) {
            let line = &line[Encoding::ascii_valid_up_to(line).saturating_sub(16)..];
            let sample = &line[..line.len().min(MAX_SAMPLE_BYTES - self.sample_bytes)];
            self.detector.feed(sample, false);
            self.sample_bytes += sample.len();
        }
        let legacy = self.detector.guess(None, Utf8Detection::Deny);
        let mut text = String::with_capacity(block.len() * 3 / 2);
        for line in lines() {
            let encoding = if is_legacy(line) { legacy } else { UTF_8 };
            text.push_str(&encoding.decode_without_bom_handling(line).0);
        }
        text.into()
    }
}

/// Whether a line has more invalid bytes than UTF-8 characters. chardetng rules out UTF-8 at the
/// first invalid byte, which would garble a line that was cut in the middle of a character.
fn is_legacy(line: &[u8]) -> bool {
    if str::from_utf8(line).is_ok() {
        return false;
    }
    let (mut characters, mut invalid) = (0, 0);
    for chunk in line.utf8_chunks() {
        characters += chunk.valid().bytes().filter(|&byte| byte >= 0xC0).count();
        invalid += chunk.invalid().len();
    }
    characters < invalid
}
