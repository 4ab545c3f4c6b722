//! GitHub's API: authentication, paging, rate limits, and the few requests that we make.
//!
//! A [`Client`] acts with one credential: a plain token, an [`App`], or one of the App's installations.
//! It never repeats a write on its own, because GitHub has no idempotency keys.

mod attachments;
mod auth;
mod client;
mod error;
mod host;
mod limits;
pub mod model;
mod reply;
mod rest;
pub mod sync;

pub use attachments::Attachments;
pub use auth::App;
pub use client::Client;
pub use error::{Error, Optional};
pub use host::{Host, HostSettings, USER_AGENT};
