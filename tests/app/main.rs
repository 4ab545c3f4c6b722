//! The real `triage serve` against the fake GitHub.

mod commands;
mod comments;
mod config;
mod faults;
mod index_commands;
mod intake;
mod knowledge;
mod operations;
mod recovery;
mod updates;
