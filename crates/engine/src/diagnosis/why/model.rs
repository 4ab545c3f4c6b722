//! The reasons, as `--format json` prints them.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Default, Serialize)]
pub struct Reasons {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Why>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_not: Option<WhyNot>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Why {
    /// As the first finding sees them.
    pub facts: Vec<Fact>,
    pub scores: Vec<Scores>,
    /// Matches that made no finding of their own.
    pub set_aside: Vec<SetAside>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WhyNot {
    pub signature: String,
    pub reasons: Vec<String>,
    /// If it made a finding.
    pub scores: Option<Scores>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fact {
    pub name: String,
    pub value: String,
    pub line: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scores {
    pub signature: String,
    pub line: u64,
    pub causes: Vec<Score>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    pub cause: String,
    /// None if the cause is not offered.
    pub score: Option<i32>,
    /// The clues that hold, or what keeps the cause back.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SetAside {
    pub signature: String,
    pub line: u64,
    pub reason: String,
}
