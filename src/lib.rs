//! Finds the decisive error in a build log or an issue, and ranks its likely causes.
//!
//! ```
//! use triage::{Engine, History, Project, Report};
//!
//! let report = Report::log("build.log", &b"pack.c:4:10: fatal error: zlib.h: No such file or directory"[..]);
//! let diagnosis = Engine::new().diagnose(report, &Project::default(), &History::none())?;
//! assert_eq!(diagnosis.findings[0].signature.as_deref(), Some("missing-header"));
//! # Ok::<(), triage::Error>(())
//! ```
//!
//! Nothing here prints or uses the network, apart from [`main`], which is the `triage` command.

mod api;
mod builtin;
mod cli;
mod curate;
#[cfg(fuzzing)]
#[path = "../fuzz/targets.rs"]
mod fuzz;
#[cfg(unix)]
mod run;
mod terminal;

pub use api::{
    Cause, Confidence, Diagnosis, Engine, Error, Evidence, Finding, History, Project, Related,
    Report,
};
pub use cli::main;
