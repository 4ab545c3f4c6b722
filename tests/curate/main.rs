//! The curation commands, through the real binary.

mod backtest;
mod browse;
mod browser;
mod checkout;
mod drafts;
mod generated;
mod project;
mod questions;
mod report;
mod suggest;
mod walk;
mod why;
