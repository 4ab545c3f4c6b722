//! Prepares the text that `triage` searches for.
//!
//! The build script does this for the built-in catalogue and the engine for a repository's own files. It is a crate
//! of its own so that the build script need not compile the engine.

pub mod pattern;
pub mod phrase;
