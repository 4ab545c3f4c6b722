//! Finds the decisive error in a report and ranks its causes.
//!
//! [`Engine::diagnose`] takes a [`Report`] and a [`Project`], asks a [`Past`], and returns a [`Diagnosis`]. Inside,
//! `read` turns bytes into clean lines, `scan` matches the `catalogue` against them, `facts` evaluates conditions,
//! `diagnosis` ranks and decides, and `render` presents the result.
//!
//! This crate is internal to `triage`. The stable API is that of the `triage-bot` crate.

mod budget;
pub mod catalogue;
pub mod diagnosis;
mod engine;
mod error;
pub mod facts;
pub mod github_names;
mod past;
pub mod pattern;
pub mod printable;
pub mod project;
pub mod read;
pub mod redact;
pub mod render;
mod report;
pub mod scan;
pub mod symbol;
pub mod template;
#[cfg(test)]
mod tests;
pub mod version;

pub use budget::Budget;
pub use diagnosis::{Diagnosis, Options};
pub use engine::{Engine, Scanned};
pub use error::Error;
pub use past::{Asker, NoPast, Past, Query, Starter};
pub use project::Project;
pub use report::{Input, InputKind, Report};
