//! GitHub's API: authentication, paging, rate limits, and the few requests that we make.
//!
//! A [`Client`] acts with one credential: a plain token, an [`App`], or one of the App's installations.
//! It never repeats a write on its own, because GitHub has no idempotency keys.

mod app;
mod attachments;
mod client;
mod error;
mod graphql;
mod host;
mod limits;
pub mod model;
mod pages;
mod response;
mod rest;
mod retry;
pub mod sync;
mod transport;

pub use app::App;
pub use attachments::Attachments;
pub use client::Client;
pub use error::{Error, Optional, Refusal};
pub use host::{Host, HostSettings, USER_AGENT};
pub use pages::Pages;
pub use retry::{Retry, RetryPolicy};
