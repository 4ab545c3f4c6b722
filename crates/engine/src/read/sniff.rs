//! Tells from its first bytes what an input is.

use std::io::{self, Chain, Cursor, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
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
    match known.map(|known| known.extension()) {
        Some("gz") => FileKind::Compressed(Codec::Gzip),
        Some("zst") => FileKind::Compressed(Codec::Zstd),
        Some("xz") => FileKind::Compressed(Codec::Xz),
        Some("zip") => FileKind::Zip,
        Some("tar") => FileKind::Tar,
        // The UTF-16 BOM is also the start of an MPEG audio frame.
        _ if utf16(head).is_some() => FileKind::Text,
        _ => match known {
            Some(known) => FileKind::Binary(describe(known)),
            None if zeros == HEAD_BYTES as usize => {
                FileKind::Binary("filled with zero bytes".into())
            }
            None if controls >= 8 && controls * 20 > head.len() - zeros => {
                FileKind::Binary("binary data".into())
            }
            None => FileKind::Text,
        },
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

/// UTF-16 shows by its BOM, or else by the zero half of its ASCII characters.
pub fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return (encoding != UTF_8).then_some(encoding);
    }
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
