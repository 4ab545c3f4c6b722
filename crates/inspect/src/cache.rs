//! glibc's `ld.so.cache`: the libraries that `ldconfig` saw when it last ran.

use std::path::{Path, PathBuf};

use object::Bytes;

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_BYTES: usize = 48;
const ENTRY_BYTES: usize = 24;

/// Each library's name and path, in the cache's order. The loader ignores a cache that it cannot read.
pub fn read(path: &Path) -> Vec<(String, PathBuf)> {
    parse(&std::fs::read(path).unwrap_or_default()).unwrap_or_default()
}

fn parse(file: &[u8]) -> Option<Vec<(String, PathBuf)>> {
    // Before glibc 2.32, a table in an older format comes first.
    let cache = &file[memchr::memmem::find(file, MAGIC)?..];
    let number = |bytes: &[u8], at: usize| {
        Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
    };
    let text =
        |at| Some(String::from_utf8_lossy(Bytes(cache).read_string_at(at).ok()?).into_owned());
    let mut entries: Vec<_> = cache
        .get(HEADER_BYTES..)?
        .as_chunks::<ENTRY_BYTES>()
        .0
        .iter()
        .take(number(cache, MAGIC.len())?)
        .collect();
    // Builds for particular processors export what the plain one does, and may not run here.
    entries.sort_by_key(|entry| entry[16..] != [0; 8]);
    entries
        .into_iter()
        .map(|entry| Some((text(number(entry, 4)?)?, text(number(entry, 8)?)?.into())))
        .collect()
}
