//! Reads the import format: JSON Lines, one issue a line.

use std::io::{BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::{Context, Result, anyhow};

use crate::store::{Change, Repository, Store};
use crate::thread::{IssueJson, Thread};

#[derive(Debug, Default)]
pub struct Imported {
    pub issues: u64,
    pub comments: u64,
    /// GitHub lists them among the issues. They are not stored.
    pub pull_requests: u64,
}

/// Stores every line or, if one is bad, none.
pub fn import(store: &Store, repository: &Repository, input: impl BufRead) -> Result<Imported> {
    let input = spool(store, input)?;
    let mut imported = Imported::default();
    let changes = input.split(b'\n').zip(1u64..).filter_map(|(line, number)| {
        let thread = line
            .map_err(Into::into)
            .and_then(|line| parse(&line, &mut imported));
        thread.with_context(|| format!("line {number}")).transpose()
    });
    store.try_apply(repository, changes.map(|thread| thread.map(Change::Thread)))?;
    Ok(imported)
}

/// Copies the input to a temporary file, so that the database is not locked while a pipe is slow.
fn spool(store: &Store, input: impl BufRead) -> Result<impl BufRead> {
    let cannot_write = || format!("cannot write to {}", store.data_dir().display());
    let file = tempfile::tempfile_in(store.data_dir()).with_context(cannot_write)?;
    let mut copy = BufWriter::new(&file);
    for (line, number) in input.split(b'\n').zip(1u64..) {
        let mut line = line.with_context(|| format!("line {number}"))?;
        line.push(b'\n');
        copy.write_all(&line).with_context(cannot_write)?;
    }
    copy.rewind().with_context(cannot_write)?;
    drop(copy);
    Ok(BufReader::new(file))
}

fn parse(line: &[u8], imported: &mut Imported) -> Result<Option<Thread>> {
    let line = line.trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    let thread = serde_json::from_slice(line)
        .and_then(IssueJson::into_complete_thread)
        .map_err(without_line)?;
    if thread.is_pull_request {
        imported.pull_requests += 1;
        return Ok(None);
    }
    imported.issues += 1;
    imported.comments += thread
        .comments
        .iter()
        .filter(|comment| !comment.hidden)
        .count() as u64;
    Ok(Some(thread))
}

/// The parser sees one line at a time, so its own "line 1" would mislead.
fn without_line(error: serde_json::Error) -> anyhow::Error {
    anyhow!(
        error
            .to_string()
            .replace(" at line 1 column ", " at column ")
    )
}
