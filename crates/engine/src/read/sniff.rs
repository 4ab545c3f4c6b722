//! Tells from its first bytes what an input is.

use std::io::{self, Chain, Cursor, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use infer::MatcherType;

const HEAD_BYTES: u64 = 8 << 10;

pub enum FileKind {
    Text,
    Compressed(Codec),
    Zip,
    Tar,
    /// What it is, as in "it is a PNG image".
    Binary(String),
}

#[derive(Clone, Copy)]
pub enum Codec {
    Gzip,
    Zstd,
    Xz,
}

/// An input whose first bytes have been looked at and put back.
pub type Peeked<R> = Chain<Cursor<Vec<u8>>, R>;

pub fn peek<R: Read, T>(mut input: R, look: impl FnOnce(&[u8]) -> T) -> io::Result<(T, Peeked<R>)> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((look(&head), Cursor::new(head).chain(input)))
}

pub fn sniff<R: Read>(input: R) -> io::Result<(FileKind, Peeked<R>)> {
    peek(input, kind)
}

fn kind(head: &[u8]) -> FileKind {
    let zeros = head.iter().filter(|&&byte| byte == 0).count();
    let controls = head
        .iter()
        .filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31))
        .count();
    // Some magic numbers are two letters, such as `MZ` and `BM`, with which a log may begin.
    if zeros + controls == 0 && !head.starts_with(b"%PDF-") {
        return FileKind::Text;
    }
    let known = infer::get(head).filter(|known| known.matcher_type() != MatcherType::Text);
    match known.map(|known| (known.extension(), known)) {
        Some(("gz", _)) => FileKind::Compressed(Codec::Gzip),
        Some(("zst", _)) => FileKind::Compressed(Codec::Zstd),
        Some(("xz", _)) => FileKind::Compressed(Codec::Xz),
        Some(("zip", _)) => FileKind::Zip,
        Some(("tar", _)) => FileKind::Tar,
        _ if Encoding::for_bom(head).is_some() || utf16_without_bom(head).is_some() => {
            FileKind::Text
        }
        Some((_, known)) => FileKind::Binary(describe(known)),
        None if zeros == HEAD_BYTES as usize => FileKind::Binary("filled with zero bytes".into()),
        // infer knows only magic numbers. Logs hold some NULs and control bytes, but under 5%.
        None if controls >= 8 && controls * 20 > head.len() - zeros => {
            FileKind::Binary("binary data".into())
        }
        None => FileKind::Text,
    }
}

fn describe(known: infer::Type) -> String {
    let format = known.extension().to_uppercase();
    match (known.extension(), known.matcher_type()) {
        ("elf", _) => "an ELF program or library (`triage inspect` examines those)".to_owned(),
        ("exe" | "dll", _) => "a Windows program or library".to_owned(),
        ("mach", _) => "a macOS program or library".to_owned(),
        ("pdf", _) | (_, MatcherType::Doc) => format!("a document ({format})"),
        ("bz2" | "7z" | "rar" | "lz4" | "lz", _) => {
            format!("an archive to unpack first ({format})")
        }
        (_, MatcherType::Image) => format!("an image ({format})"),
        (_, MatcherType::Video) => format!("a video ({format})"),
        _ => format!("a binary file ({format})"),
    }
}

/// Detects UTF-16 by the zero half of its ASCII characters, as in the tail of a PowerShell log.
/// encoding_rs needs a BOM for this, and chardetng never guesses UTF-16.
pub fn utf16_without_bom(head: &[u8]) -> Option<&'static Encoding> {
    memchr::memchr(0, head)?;
    let units = head.as_chunks::<2>().0;
    let ascii_as = |decode: fn([u8; 2]) -> u16| {
        units
            .iter()
            .filter(|&&unit| matches!(decode(unit), 9..=13 | 27 | 32..=126))
            .count()
    };
    let (little, big) = (ascii_as(u16::from_le_bytes), ascii_as(u16::from_be_bytes));
    let encoding = if little > big { UTF_16LE } else { UTF_16BE };
    (little.max(big) * 4 > units.len() && little.max(big) > little.min(big) * 4).then_some(encoding)
}
