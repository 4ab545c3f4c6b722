//! A case that was right and turns wrong fails by name. `tests/cases/README.md` describes the cases.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fancy_regex::Regex;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use triage_testkit::command::explain;

/// No more of a cause's summary, check and fix is matched against the terms.
const CAUSE_CHARS: usize = 700;

#[derive(Deserialize)]
struct Case {
    id: String,
    title: String,
    body: String,
    #[serde(default)]
    general: bool,
    line: Option<String>,
    #[serde(default)]
    terms: Vec<String>,
}

type Measures = BTreeSet<String>;

impl Case {
    /// The measures that this diagnosis meets.
    fn score(&self, diagnosis: &Value) -> Measures {
        let (posted, rank) = (
            diagnosis["would_comment"] == true,
            self.rank_of_cause(diagnosis),
        );
        let measures = [
            ("line", self.is_quoted(diagnosis)),
            ("top1", self.general && rank == Some(0)),
            ("top3", self.general && rank.is_some()),
            ("posted", self.general && posted),
            // Either there is no comment, or it holds the true cause.
            ("not-wrong", !posted || rank.is_some()),
        ];
        let met = measures.into_iter().filter(|(_, is_met)| *is_met);
        met.map(|(name, _)| name.to_owned()).collect()
    }

    /// Only letters and digits are compared, so that quoting, wrapping and colour do not matter.
    fn is_quoted(&self, diagnosis: &Value) -> bool {
        let letters = |text: &str| {
            let plain = anstream::adapter::strip_str(text).to_string();
            plain.replace(|c: char| !c.is_alphanumeric(), "")
        };
        let evidence = items(&diagnosis["findings"][0]["evidence"]).take(3);
        let quoted: String = evidence.filter_map(|line| line["text"].as_str()).collect();
        self.line
            .as_ref()
            .is_some_and(|line| letters(&quoted).contains(&letters(line)))
    }

    /// Among the first three.
    fn rank_of_cause(&self, diagnosis: &Value) -> Option<usize> {
        let terms = self
            .terms
            .iter()
            .map(|term| Regex::new(&format!("(?i){term}")).unwrap());
        let terms: Vec<_> = terms.collect();
        let causes = items(&diagnosis["findings"]).flat_map(|finding| items(&finding["causes"]));
        causes.take(3).position(|cause| {
            let parts = [&cause["summary"], &cause["check"]]
                .into_iter()
                .chain(items(&cause["fix"]));
            let parts: Vec<_> = parts
                .map(|part| part.as_str().unwrap_or_default())
                .collect();
            let text: String = parts.join(" ").chars().take(CAUSE_CHARS).collect();
            terms.iter().any(|term| term.is_match(&text).unwrap())
        })
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn words(measures: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    measures
        .into_iter()
        .map(|name| format!(" {}", name.as_ref()))
        .collect()
}

#[test]
fn every_case_meets_the_measures_that_it_met_before() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
    let lines = ["reports.jsonl", "misses.jsonl", "toolchains.jsonl"]
        .map(read)
        .concat();
    let scores: BTreeMap<String, Measures> = (lines.par_lines())
        .map(|line| {
            let case: Case = serde_json::from_str(line).unwrap();
            let measures = case.score(&explain(&format!("{}\n\n{}", case.title, case.body)));
            (case.id, measures)
        })
        .collect();

    let (expected, mut losses) = (read("expected.txt"), String::new());
    for line in expected.lines() {
        let (id, measures) = line.split_once(':').unwrap();
        let is_lost = |name: &&str| scores.get(id).is_none_or(|met| !met.contains(*name));
        let lost = words(measures.split_whitespace().filter(is_lost));
        if !lost.is_empty() {
            losses += &format!("{id} has lost{lost}\n");
        }
    }
    assert!(losses.is_empty(), "{losses}");

    let fresh = scores
        .iter()
        .map(|(id, met)| format!("{id}:{}\n", words(met)));
    let gains: String = fresh
        .clone()
        .filter(|line| !expected.contains(line))
        .collect();
    if std::env::var_os("REFRESH").is_some() {
        std::fs::write(folder.join("expected.txt"), fresh.collect::<String>()).unwrap();
    } else {
        assert!(
            gains.is_empty(),
            "these have gained; run again with REFRESH=1:\n{gains}"
        );
    }
}
