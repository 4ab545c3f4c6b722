//! The reporter's system as the report gives it, and advice that contradicts it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Scope;
use crate::catalogue::knowledge::{FactUse, SystemWords};

/// The facts that are marked `use = "system"`, and the listed packages.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct System {
    #[serde(flatten)]
    pub facts: BTreeMap<String, Stated>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Stated {
    One(String),
    Many(Vec<String>),
}

impl Scope<'_> {
    pub fn system(&self) -> System {
        let facts = self.facts.knowledge.facts().iter();
        let facts = facts.filter(|(_, fact)| fact.usage == Some(FactUse::System));
        let stated = facts.filter_map(|(name, fact)| {
            let mut values: Vec<_> = self
                .values(name)
                .iter()
                .map(|value| value.text.plain())
                .collect();
            values.sort();
            values.dedup();
            let first = values.first()?.clone();
            Some((
                name.clone(),
                if fact.many {
                    Stated::Many(values)
                } else {
                    Stated::One(first)
                },
            ))
        });
        let packages = self.facts.packages().iter();
        System {
            facts: stated.collect(),
            packages: packages
                .map(|(name, (version, _))| (name.clone(), version.clone()))
                .collect(),
        }
    }

    /// The fact that a text contradicts: the text is for some of its values, and the reporter has none of them.
    pub fn contradicted_by(&self, text: &str) -> Option<String> {
        let words = self.facts.knowledge.system_words();
        words.chunk_by(|a, b| a.fact == b.fact).find_map(|rows| {
            let fact = &rows[0].fact;
            let is_named = |row: &SystemWords| !row.words.captures_in(text).is_empty();
            // Most texts name nothing, and a fact is dear to read.
            rows.iter().find(|row| is_named(row))?;
            let stated = self.values(fact);
            let fits = |row: &&SystemWords| {
                let is_stated =
                    |wanted: &String| stated.iter().any(|value| value.text.plain() == *wanted);
                row.values.values().iter().any(is_stated)
            };
            let contradicts = !stated.is_empty()
                && rows.iter().filter(|row| !fits(row)).any(is_named)
                && !rows.iter().filter(fits).any(is_named);
            contradicts.then(|| fact.clone())
        })
    }
}
