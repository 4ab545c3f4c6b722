//! Reads the lists of installed packages that people paste.

use std::collections::BTreeMap;

use crate::read::Origin;
use crate::scan::Scan;

const MAX_PACKAGES: usize = 1000;

/// The version of each, by its name in lower case and with `_` for `-` and `.`.
pub type Packages = BTreeMap<String, (String, Origin)>;

/// How the lines under a heading list packages.
#[derive(Clone, Copy)]
enum Listing {
    /// `pip list` and `conda list`: `name 1.2 ...`
    Columns,
    /// R's `sessionInfo()`: `[1] name_1.2 other_3.4`
    Session,
}

pub fn listed(scan: &Scan) -> Packages {
    let (mut packages, mut listing) = (Packages::new(), None);
    let windows = scan.ends().iter();
    for line in windows.flat_map(|window| window.own.clone().map(|line| window.page.line(line))) {
        let found = entries(line.text, listing);
        if found.is_empty() && !line.text.starts_with("--") {
            listing = heading(line.text);
        }
        for (name, version) in found.into_iter().take(MAX_PACKAGES - packages.len()) {
            let name = name.to_ascii_lowercase().replace(['-', '.'], "_");
            packages
                .entry(name)
                .or_insert((version.to_owned(), line.origin));
        }
    }
    packages
}

fn heading(line: &str) -> Option<Listing> {
    let starts = |headings: [&str; 2]| headings.iter().any(|heading| line.starts_with(heading));
    if starts(["Package Version", "# Name Version"]) {
        Some(Listing::Columns)
    } else {
        starts(["other attached packages", "loaded via a namespace"]).then_some(Listing::Session)
    }
}

fn entries(line: &str, listing: Option<Listing>) -> Vec<(&str, &str)> {
    let columns = |line| {
        let mut words = str::split(line, ' ');
        Vec::from_iter(words.next().zip(words.next()))
    };
    let pinned = |line| Vec::from_iter(str::split_once(line, "=="));
    let mut found = match (line.split_once(' '), listing) {
        // PyTorch's `collect_env`
        (Some(("[pip3]" | "[pip]", rest)), _) => pinned(rest),
        (Some(("[conda]", rest)), _) => columns(rest),
        (Some(_), Some(Listing::Columns)) => columns(line),
        (Some((_, rest)), Some(Listing::Session)) => rest
            .split(' ')
            .filter_map(|word| word.rsplit_once('_'))
            .collect(),
        // `pip freeze`
        (None, _) => pinned(line),
        _ => Vec::new(),
    };
    let is_made_of = |text: &str, marks: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    found.retain(|(name, version)| {
        !name.is_empty()
            && is_made_of(name, "-_.")
            && version.starts_with(|c: char| c.is_ascii_digit())
            && is_made_of(version, "-_.+!")
    });
    found
}
