//! The GitHub App.
//!
//! `server` stores each delivery in the `queue` and hands it to the `handler`, which needs no server and works with
//! any token. That writes the event into the history (`ingest`), loads the repository's own files (`projects`), and
//! brings our comment on the `issue` up to date. `bot` holds what they share.

pub mod action;
pub mod backup;
mod bot;
mod budget;
mod comment;
mod digest;
mod event;
mod handler;
mod identity;
mod ingest;
mod issue;
mod lock;
mod metrics;
mod projects;
pub mod queue;
mod quotes;
pub mod server;
pub mod setup;
mod slots;
mod state;
mod store;
mod sync;

use bot::Bot;
pub use digest::{hex, random_token};
pub use store::{Recorded, recorded};
