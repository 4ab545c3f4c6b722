//! Opens compressed files and archives, within limits, and finds the texts in them.

use std::collections::HashSet;
use std::io::{self, Read, Seek};

use anyhow::{Context, bail};
use zip::ZipArchive;

use super::decompress::{
    MAX_UNPACKED_BYTES, Metered, Usage, WithFormat, check_size, decompress, explain, refuse_bomb,
};
use super::printable;
use super::sniff::{FileKind, sniff};

const MAX_ENTRIES: usize = 10_000;
const MAX_NESTING: usize = 4;
/// A zip's index is at its end, so it is copied first: to memory, or past this size to a file.
const ZIP_IN_MEMORY_BYTES: usize = 32 << 20;

type OnText<'a> = &'a mut dyn FnMut(&str, &mut dyn Read) -> io::Result<()>;

/// Calls `on_text` with the input itself if it is text, or else with each text packed in it.
pub fn for_each_text(name: &str, input: &mut dyn Read, on_text: OnText) -> anyhow::Result<()> {
    let (usage, usage_ahead) = Default::default();
    let mut walk = Walk {
        on_text,
        usage: &usage,
        usage_ahead: &usage_ahead,
        entries: 0,
        texts: 0,
        first_binary: None,
    };
    walk.visit(name, input, 0)?;
    match walk.first_binary {
        Some((entry, what)) if walk.texts == 0 && entry == name => bail!("it is {what}, not text"),
        Some((entry, what)) if walk.texts == 0 => bail!("it holds no text: {entry} is {what}"),
        _ => Ok(()),
    }
}

struct Walk<'a> {
    on_text: OnText<'a>,
    usage: &'a Usage,
    usage_ahead: &'a Usage,
    entries: usize,
    texts: usize,
    /// Binaries beside texts are passed over. If there is no text, the message names this one.
    first_binary: Option<(String, String)>,
}

impl Walk<'_> {
    fn visit(&mut self, name: &str, input: &mut dyn Read, depth: usize) -> anyhow::Result<()> {
        let (kind, mut input) = sniff(input)?;
        match kind {
            FileKind::Text => {
                self.texts += 1;
                (self.on_text)(name, &mut input)?;
            }
            FileKind::Binary(what) => {
                self.first_binary.get_or_insert((name.to_owned(), what));
            }
            _ if depth == MAX_NESTING => {
                bail!("archives are nested deeper than the limit of {MAX_NESTING} levels")
            }
            FileKind::Compressed(codec) => {
                let input = refuse_bomb(codec, input, self.usage_ahead)?;
                let mut unpacked = Metered(self.usage, decompress(codec, input)?);
                self.visit(name, &mut unpacked, depth + 1)?;
            }
            FileKind::Zip => self.visit_zip(name, &mut input, depth + 1)?,
            FileKind::Tar => self.visit_tar(name, &mut input, depth + 1)?,
        }
        Ok(())
    }

    fn visit_zip(&mut self, name: &str, input: &mut dyn Read, depth: usize) -> anyhow::Result<()> {
        let mut copy = tempfile::spooled_tempfile(ZIP_IN_MEMORY_BYTES);
        let size = io::copy(&mut input.take(MAX_UNPACKED_BYTES + 1), &mut copy)?;
        check_size(size.into())?;
        copy.rewind()?;
        let mut zip = ZipArchive::new(copy).context("the zip is damaged or cut short")?;
        self.count_entries(zip.len())?;
        check_size(zip.decompressed_size().unwrap_or(0))?;
        let paths: Vec<String> = zip
            .file_names()
            .map(|path| path.map(Into::into))
            .collect::<Result<_, _>>()?;
        for index in zip_entries_to_read(&paths) {
            let path = printable(&paths[index]);
            let entry = zip
                .by_index(index)
                .with_context(|| format!("cannot unpack {path}"))?;
            let mut unpacked = Metered(self.usage, WithFormat("zip", entry));
            self.visit(&format!("{name}/{path}"), &mut unpacked, depth)?;
        }
        Ok(())
    }

    fn visit_tar(&mut self, name: &str, input: &mut dyn Read, depth: usize) -> anyhow::Result<()> {
        // Raw entries, because the crate would read a long-name record of any size into memory.
        let mut tar = tar::Archive::new(input);
        let mut long_name = None;
        for entry in tar.entries()?.raw(true) {
            let mut entry = entry.map_err(|error| explain("tar", error))?;
            self.count_entries(1)?;
            let kind = entry.header().entry_type();
            if kind.is_gnu_longname() {
                let mut path = Vec::new();
                entry.take(4096).read_to_end(&mut path)?;
                long_name = Some(path);
                continue;
            }
            let path = long_name
                .take()
                .unwrap_or_else(|| entry.path_bytes().into_owned());
            if kind.is_file() {
                let path = printable(String::from_utf8_lossy(&path).trim_end_matches('\0'));
                let path = path.trim_start_matches("./");
                self.visit(&format!("{name}/{path}"), &mut entry, depth)?;
            }
        }
        Ok(())
    }

    fn count_entries(&mut self, count: usize) -> anyhow::Result<()> {
        self.entries += count;
        if self.entries > MAX_ENTRIES {
            bail!("it has more entries than the limit of {MAX_ENTRIES}");
        }
        Ok(())
    }
}

/// The zip of an Actions run has each job whole, as `0_build.txt`, and again in steps, as
/// `build/1_Set up job.txt`. The whole one is kept, since facts come from all of its steps.
fn zip_entries_to_read(paths: &[String]) -> Vec<usize> {
    let whole_jobs: HashSet<&str> = paths.iter().filter_map(|path| numbered_log(path)).collect();
    let is_repeated_step = |path: &str| {
        path.split_once('/')
            .is_some_and(|(job, step)| whole_jobs.contains(job) && numbered_log(step).is_some())
    };
    let is_wanted = |path: &str| {
        !(path.ends_with('/') || path.starts_with("__MACOSX/") || is_repeated_step(path))
    };
    (0..paths.len())
        .filter(|&index| is_wanted(&paths[index]))
        .collect()
}

/// `build` in `0_build.txt`.
fn numbered_log(path: &str) -> Option<&str> {
    let (number, name) = path.strip_suffix(".txt")?.split_once('_')?;
    number.parse::<i64>().ok().map(|_| name)
}
