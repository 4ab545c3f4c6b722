//! Which version of a project the reporter says that they run.

use std::sync::LazyLock;

use regex::Regex;

use crate::version;

pub static VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:\.[0-9]+)+").expect("a valid pattern"));

/// Words that may stand before a version without saying whose it is.
const NEUTRAL: &str =
    "v ver version release i am m on is my the using running with installed app current 版本";
const LABELS: [&str; 4] = ["version", "v", "release", "版本"];
/// How much of a line before a version may say whose it is.
const LABEL_BYTES: usize = 200;

/// The newest that the lines give, since "it worked in 1.2" is as common as "I run 1.4", with its line's key.
///
/// A version with none of the names beside it counts only `at_home`, in the project's own tracker.
pub fn reported_version<'t, K: Copy>(
    lines: impl Iterator<Item = (K, &'t str)>,
    names: &[String],
    at_home: bool,
) -> Option<(K, &'t str)> {
    let names: Vec<Vec<String>> = names.iter().map(|name| words(name)).collect();
    let mut versions = Vec::new();
    let mut previous = "";
    for (key, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
        for found in VERSION.find_iter(line) {
            let before = end_of(&line[..found.start()]);
            // An issue form puts the label on the line above.
            let stands_alone = words(before).iter().all(|word| word == "v");
            let mut owner = last_clause(if stands_alone {
                end_of(previous)
            } else {
                before
            });
            let is_labelled = owner.iter().any(|word| LABELS.contains(&word.as_str()));
            owner.retain(|word| !NEUTRAL.split(' ').any(|neutral| neutral == word));
            if names
                .iter()
                .any(|name| !name.is_empty() && owner.ends_with(name))
                || at_home && is_labelled && owner.is_empty()
            {
                versions.push((key, found.as_str()));
            }
        }
        previous = line;
    }
    versions
        .into_iter()
        .rev()
        .max_by_key(|(_, text)| version::parse(text))
}

fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LABEL_BYTES))..]
}

fn last_clause(label: &str) -> Vec<String> {
    let label = label.trim_end_matches([' ', ':', '=']);
    let clause = label.rsplit([',', ';', '(']).next().unwrap_or(label);
    words(clause.rsplit(". ").next().unwrap_or(clause))
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
