//! The real `triage serve` against the fake GitHub.

mod commands;
mod comments;
mod config;
mod crashes;
mod damage;
mod faults;
mod history;
mod index_commands;
mod intake;
mod operations;
mod quotes;
mod recovery;
mod sweeps;
mod updates;
mod upgrade;
