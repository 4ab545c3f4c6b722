//! The real `triage serve` against the fake GitHub.

mod commands;
mod comments;
mod config;
mod faults;
mod history;
mod index_commands;
mod intake;
mod operations;
mod recovery;
mod sweeps;
mod updates;
