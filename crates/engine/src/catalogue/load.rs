//! Parses added signature files, within limits.

use std::collections::HashMap;
use std::sync::Arc;

use super::signature::Signature;
use super::{Catalogue, Entry, Fault, SourceFile};
use crate::pattern::Pattern;

const PROJECT_FOLDER: &str = ".github/triage/";

/// Bounds on the signatures that someone else supplies.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub files: usize,
    pub file_bytes: usize,
    pub patterns: usize,
    /// Once compiled: one pattern, and all together.
    pub pattern_bytes: usize,
    pub compiled_bytes: usize,
}

impl Limits {
    pub const REPOSITORY: Self = Self {
        files: 500,
        file_bytes: 64 * 1024,
        patterns: 5_000,
        pattern_bytes: 128 << 10,
        compiled_bytes: 32 << 20,
    };
    /// Any number of files, with patterns that a repository may have.
    pub const CHECKED: Self = Self {
        pattern_bytes: Self::REPOSITORY.pattern_bytes,
        compiled_bytes: Self::REPOSITORY.compiled_bytes,
        ..Self::LOCAL
    };
    pub const LOCAL: Self = Self {
        files: 20_000,
        file_bytes: 1 << 20,
        patterns: 500_000,
        pattern_bytes: usize::MAX,
        compiled_bytes: usize::MAX,
    };
}

/// What the patterns so far have taken of the limits.
#[derive(Default)]
struct Usage {
    patterns: usize,
    bytes: usize,
}

impl Usage {
    /// Compiles the signature's patterns one by one, and stops at the first that passes a limit.
    fn add(
        &mut self,
        signature: &Signature,
        file: &SourceFile,
        limits: Limits,
    ) -> Result<(), Fault> {
        for pattern in signature.all_patterns() {
            let size = pattern.size();
            (self.patterns, self.bytes) = (self.patterns + 1, self.bytes + size);
            let message = if self.patterns > limits.patterns {
                format!(
                    "the signatures have more than the limit of {} patterns",
                    limits.patterns
                )
            } else if self.bytes > limits.compiled_bytes {
                format!(
                    "with this one, the patterns compile to more than the limit of {} MB in all",
                    limits.compiled_bytes >> 20
                )
            } else if size > limits.pattern_bytes && pattern.fault().is_none() {
                format!(
                    "the pattern compiles to {} kB, over the limit of {} kB: use `*` or `+` for a counted repeat such as `{{0,100}}`",
                    size >> 10,
                    limits.pattern_bytes >> 10
                )
            } else {
                continue;
            };
            return Err(file.fault(pattern.source(), message));
        }
        Ok(())
    }
}

/// `base` is the catalogue that the files are added to.
pub fn parse_signatures(
    base: &Catalogue,
    files: Vec<SourceFile>,
    limits: Limits,
    faults: &mut Vec<Fault>,
) -> Vec<Arc<Entry>> {
    if let Some(extra) = files.get(limits.files) {
        faults.push(extra.fault(
            "",
            format!(
                "there are more than the limit of {} signature files",
                limits.files
            ),
        ));
        return Vec::new();
    }
    let mut parsed = Vec::new();
    for file in files {
        if file.text.len() > limits.file_bytes {
            faults.push(file.fault(
                "",
                format!(
                    "the file is larger than the limit of {} bytes",
                    limits.file_bytes
                ),
            ));
            continue;
        }
        if let Some(signature) = file.parse::<Signature>(faults) {
            parsed.push((file, signature));
        }
    }
    let siblings = parsed.iter().map(|(_, signature)| {
        let sources = signature
            .patterns_from
            .is_none()
            .then(|| sources_of(signature));
        (signature.id.clone(), sources)
    });
    let siblings = siblings.collect();
    let mut entries = Vec::new();
    let mut paths_by_id = HashMap::new();
    let mut usage = Usage::default();
    for (file, mut signature) in parsed {
        if let Some(parent) = signature.patterns_from.clone() {
            match inherited_patterns(&signature.id, &parent, &siblings, base) {
                Ok(sources) => signature.inherit(sources.iter().map(String::as_str)),
                Err(message) => {
                    faults.push(file.fault("patterns_from", message));
                    continue;
                }
            }
        }
        if let Err(fault) = usage.add(&signature, &file, limits) {
            faults.push(fault);
            return Vec::new();
        }
        if let Some(other) = paths_by_id.insert(signature.id.clone(), file.path.to_string()) {
            faults.push(file.fault(
                &signature.id,
                format!("repeated id `{}`: {other} has it too", signature.id),
            ));
        }
        // Outside a project's folder, a file with a built-in id is a trial of the built-in catalogue.
        let is_own = file.path.replace('\\', "/").contains(PROJECT_FOLDER)
            || base.find(&signature.id).is_none_or(|entry| entry.is_own);
        entries.push(Arc::new(Entry {
            id: signature.id.clone().into(),
            is_own,
            file,
            embedded: None,
            signature: Some(signature).into(),
        }));
    }
    entries
}

fn sources_of(signature: &Signature) -> Vec<String> {
    let sources = signature.patterns.iter().map(Pattern::source);
    sources.map(str::to_owned).collect()
}

/// The patterns of `parent`: a file added beside `id`, or else a signature of `base`.
/// `siblings` has None for a file that inherits too, so there can be no cycle.
fn inherited_patterns(
    id: &str,
    parent: &str,
    siblings: &HashMap<String, Option<Vec<String>>>,
    base: &Catalogue,
) -> Result<Vec<String>, String> {
    match siblings.get(parent).filter(|_| parent != id) {
        Some(Some(sources)) => Ok(sources.clone()),
        Some(None) => Err(format!(
            "`{parent}` has `patterns_from` itself: name the signature that spells the patterns out"
        )),
        None => (base.find(parent).and_then(Entry::signature))
            .map(sources_of)
            .ok_or_else(|| format!("`patterns_from` names no other signature: `{parent}`")),
    }
}
