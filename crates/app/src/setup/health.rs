//! Asks the server on this machine whether it is ready, for images that have no other HTTP client.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

const PATIENCE: Duration = Duration::from_secs(4);

/// `listen` is the server's own setting.
pub async fn ask(listen: &str) -> Result<()> {
    let url = format!("http://{}/readyz", reachable(listen));
    let client = super::direct_client(reqwest::ClientBuilder::no_proxy)?;
    let response = client.get(&url).timeout(PATIENCE).send().await;
    let response = response
        .map_err(reqwest::Error::without_url)
        .with_context(|| format!("no answer from {url}"))?;
    let (status, reason) = (response.status(), response.text().await?);
    ensure!(
        status.is_success(),
        "{url} answers {status}: {}",
        reason.trim()
    );
    Ok(())
}

/// A server that listens on every address is reached by loopback.
fn reachable(listen: &str) -> String {
    match listen.parse() {
        Ok(SocketAddr::V4(any)) if any.ip().is_unspecified() => {
            format!("{}:{}", Ipv4Addr::LOCALHOST, any.port())
        }
        Ok(SocketAddr::V6(any)) if any.ip().is_unspecified() => {
            format!("[{}]:{}", Ipv6Addr::LOCALHOST, any.port())
        }
        _ => listen.into(),
    }
}
