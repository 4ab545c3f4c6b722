//! The GitHub App.
//!
//! `server` stores each delivery in the `queue` and hands it to the [`Bot`], which needs no server and works with any
//! token. The bot keeps history current (`knowledge`), loads the repository's `rules`, and attends to the `issue`.

pub mod action;
pub mod backup;
mod bot;
mod event;
mod identity;
mod issue;
mod knowledge;
mod lock;
mod metrics;
mod past;
pub mod queue;
mod rules;
pub mod server;
pub mod setup;
mod store;

use aws_lc_rs::digest::{SHA256, digest};

use bot::Bot;
pub use store::{Recorded, recorded};

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A secret that needs no escaping anywhere.
pub fn random_token() -> anyhow::Result<String> {
    let mut bytes = [0; 20];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| anyhow::anyhow!("the system gives no random numbers"))?;
    Ok(hex(&bytes))
}

/// A short name for a text, to tell later whether it has changed.
fn fingerprint(text: &str) -> String {
    hex(&digest(&SHA256, text.as_bytes()).as_ref()[..8])
}
