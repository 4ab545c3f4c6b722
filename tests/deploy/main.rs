//! Setting the App up, the Action, and the scripts in deploy/.
#![cfg(unix)]

mod action_issues;
mod action_logs;
mod check;
mod create;
mod runner;
mod scripts;
