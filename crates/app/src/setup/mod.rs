//! Getting the GitHub App going: `create` registers it, `check` says what is wrong with it, `health` asks its server.

mod browser;
pub mod check;
pub mod create;
mod folder;
pub mod health;
mod manifest;

use anyhow::{Context, Result};

/// For requests to our own server, which must answer in person: GitHub follows no redirect with a delivery.
fn direct_client(
    configure: fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder,
) -> Result<reqwest::Client> {
    configure(reqwest::Client::builder())
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .context("cannot set up HTTPS; are the system's CA certificates installed?")
}
