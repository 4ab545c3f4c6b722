//! The signature file, format 1. `docs/signatures.md` is its manual.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{self, value::MapAccessDeserializer};

use super::condition::Condition;
use super::knowledge::{Fact, Row};
use crate::pattern::Pattern;

/// The newest format that this release reads.
pub const FORMAT: u32 = 1;

/// An error, its causes, and the examples that prove them.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    /// The version of the file format: 1.
    #[serde(rename = "format")]
    _format: u32,
    /// Lower-case words joined by `-`, unique in the catalogue.
    pub id: String,
    /// The ids of signatures that were merged into this one. They still name it.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// What went wrong, in a line.
    pub title: String,
    #[serde(default)]
    pub kind: SignatureKind,
    #[serde(default)]
    pub rank: Rank,
    /// The tool calls this failure a warning, so that word does not lower it.
    #[serde(default)]
    pub printed_as_warning: bool,
    /// It says only how the program ended, so the program's own last message ranks above it.
    #[serde(default)]
    pub exit_status: bool,
    /// The names that stand before the project's version in a report, for the fact `project_version`.
    #[serde(default)]
    pub project: Vec<String>,
    /// The id of a signature whose patterns this one has too, ahead of its own.
    pub patterns_from: Option<String>,
    /// Any of these finds the error.
    #[serde(default)]
    pub patterns: Vec<Pattern>,
    /// For an `aside`: the line before which it ends.
    pub until: Option<Pattern>,
    /// Conditions that must all be true, or the match is dropped.
    #[serde(default)]
    pub needs: Vec<Condition>,
    /// Conditions of which any true one drops the match.
    #[serde(default)]
    pub excludes: Vec<Condition>,
    /// Ids of signatures whose matches nearby fold into this one.
    #[serde(default)]
    pub supersedes: Vec<String>,
    /// Facts of the project's own, by name. All its signatures can use them.
    #[serde(default)]
    pub facts: BTreeMap<String, Fact>,
    /// The rows of tables that those facts look up, by the table's name.
    #[serde(default)]
    pub tables: BTreeMap<String, Vec<Row>>,
    /// Commonest first.
    #[serde(default)]
    pub causes: Vec<CauseEntry>,
    /// Texts for which this signature must give the first finding.
    #[serde(default)]
    pub examples: Vec<Example>,
    /// Texts that come close and must not match.
    #[serde(default)]
    pub counterexamples: Vec<Counterexample>,
}

impl Signature {
    /// Whether this is its id, or once was.
    pub fn is_named(&self, id: &str) -> bool {
        self.id == id || self.aliases.iter().any(|alias| alias == id)
    }

    /// Adds the patterns of the signature that `patterns_from` names.
    pub(super) fn inherit<'a>(&mut self, sources: impl IntoIterator<Item = &'a str>) {
        let inherited = sources.into_iter().map(Pattern::new);
        self.patterns.splice(..0, inherited);
    }

    /// Those that find the error, and those of every condition.
    pub fn all_patterns(&self) -> impl Iterator<Item = &Pattern> {
        let conditions = self.conditions().flat_map(Condition::flatten);
        self.patterns
            .iter()
            .chain(&self.until)
            .chain(conditions.flat_map(Condition::patterns))
    }

    /// Its own, and those of its causes and facts.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let of_causes = self.causes.iter().flat_map(CauseEntry::conditions);
        let rules = self.facts.values().flat_map(|fact| &fact.rules);
        let own = self.needs.iter().chain(&self.excludes);
        own.chain(of_causes)
            .chain(rules.map(|rule| &rule.condition))
    }
}

/// How much a match says about the failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Kind")]
pub enum SignatureKind {
    /// Narrows the failure to a few known causes.
    #[default]
    Error,
    /// A real failure that says little by itself. Posted only if a clue confirms its first cause.
    Symptom,
    /// Facts that cannot work together. It has `needs` and no pattern, and speaks only on a report of a failure.
    Combination,
    /// A question that the project is often asked. Its cause is the answer.
    Question,
    /// Looks like an error and usually is none.
    Harmless,
    /// Only says that something earlier failed.
    FollowOn,
    /// Locates an error without explaining it.
    Unknown,
    /// A CI service's word that a step failed. Errors outside that step rank last.
    StepFailed,
    /// A CI service's word that a step begins, or ended well.
    StepBoundary,
    /// Begins a part of a report whose errors are beside the point: an environment dump, a clean-up step.
    Aside,
}

impl SignatureKind {
    /// Whether it only reports that something earlier failed.
    pub fn is_consequence(self) -> bool {
        matches!(self, Self::FollowOn | Self::StepFailed)
    }
}

/// Its place among findings of the same kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Rank {
    Lower,
    #[default]
    Usual,
    Higher,
}

/// One possible cause of the error.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CauseEntry {
    /// The id of a shared cause, instead of `id` and the texts.
    #[serde(rename = "use")]
    pub shared: Option<String>,
    /// Unique in the signature.
    #[serde(default)]
    pub id: String,
    /// The cause, in a sentence or two.
    #[serde(default)]
    pub summary: String,
    /// A command or step that tells it from the other causes.
    pub check: Option<String>,
    /// Steps, in order.
    #[serde(default)]
    pub fix: Vec<Step>,
    /// Links to documentation.
    #[serde(default)]
    pub references: Vec<String>,
    /// The fault is in the project's code, not on the reporter's machine.
    #[serde(default)]
    pub own_bug: bool,
    /// An estimate, from 1 to 99: of the reports in which it comes first, the percentage in which it is the answer.
    pub percent_true: Option<u8>,
    /// The release of the project that mends it. The cause is not offered to that release or a later one.
    pub fixed_in: Option<String>,
    /// Conditions that must all be true for the cause to be offered.
    #[serde(default)]
    pub needs: Vec<Condition>,
    /// Any true one removes the cause.
    #[serde(default)]
    pub excludes: Vec<Condition>,
    /// Clues that single the cause out.
    #[serde(default)]
    pub confirms: Vec<Condition>,
    /// Clues that make it likelier.
    #[serde(default)]
    pub raises: Vec<Condition>,
    /// Clues that make it less likely.
    #[serde(default)]
    pub lowers: Vec<Condition>,
    /// What inspection must see for the cause to be marked as confirmed.
    #[serde(default)]
    pub proves: Vec<Condition>,
    /// What inspection must see for the cause to be marked as ruled out.
    #[serde(default)]
    pub rules_out: Vec<Condition>,
}

impl CauseEntry {
    pub fn id(&self) -> &str {
        self.shared.as_deref().unwrap_or(&self.id)
    }

    /// A draft's cause is not, so it is never offered.
    pub fn is_written(&self, kind: SignatureKind) -> bool {
        self.shared.is_some() || !self.summary.trim().is_empty() && self.has_remedy(kind)
    }

    /// Steps to take; for a question, a link will do.
    pub fn has_remedy(&self, kind: SignatureKind) -> bool {
        self.fix.iter().any(|step| !step.text.trim().is_empty())
            || self.fixed_in.is_some()
            || kind == SignatureKind::Question && !self.references.is_empty()
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let clues = [
            &self.needs,
            &self.excludes,
            &self.confirms,
            &self.raises,
            &self.lowers,
            &self.proves,
            &self.rules_out,
        ];
        let steps = self
            .fix
            .iter()
            .flat_map(|step| step.when.iter().chain(&step.unless));
        clues.into_iter().flatten().chain(steps)
    }

    pub fn texts(&self) -> impl Iterator<Item = &String> {
        [&self.summary]
            .into_iter()
            .chain(&self.check)
            .chain(self.fix.iter().map(|step| &step.text))
    }
}

/// A step of a fix, written as a text or as a table with a condition.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(extend("type" = ["string", "object"]))]
pub struct Step {
    pub text: String,
    /// The step is shown only if this is true.
    pub when: Option<Condition>,
    /// The step is shown unless this is true.
    pub unless: Option<Condition>,
}

// `untagged` would hide which key of the table is wrong.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrTable;
        impl<'de> de::Visitor<'de> for TextOrTable {
            type Value = Step;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("a text, or a table with `text` and `when` or `unless`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Step, E> {
                Ok(Step {
                    text: text.to_owned(),
                    when: None,
                    unless: None,
                })
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Step, M::Error> {
                Step::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(TextOrTable)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// The id of the cause expected first.
    pub cause: Option<String>,
    pub text: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Counterexample {
    pub text: String,
}
