//! Where GitHub is, and the connection to it.

use std::time::Duration;

use anyhow::{Context, ensure};
use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use url::Url;

pub const USER_AGENT: &str = concat!("triage/", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Debug)]
pub struct HostSettings {
    /// The REST API.
    pub api_url: Url,
    /// For one request.
    pub timeout: Duration,
    /// The least time between two writes by one installation.
    pub write_interval: Duration,
}

/// github.com or an Enterprise Server. Clones share their connections.
#[derive(Clone)]
pub struct Host {
    api: Url,
    pub(super) octocrab: Octocrab,
    pub(super) http: reqwest::Client,
    pub timeout: Duration,
    pub(super) write_interval: Duration,
}

impl Host {
    /// Must be called inside a tokio runtime. Honours `HTTPS_PROXY` and `NO_PROXY`.
    pub fn new(settings: &HostSettings) -> anyhow::Result<Self> {
        let api = settings.api_url.clone();
        ensure!(
            matches!(api.scheme(), "http" | "https"),
            "TRIAGE_GITHUB_API_URL must start with https://, but is {api}"
        );
        let http = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .context("cannot set up HTTPS; are the system's CA certificates installed?")?;
        // octocrab's own retries repeat a POST, and a base with a path would be put before GraphQL's.
        let octocrab = Octocrab::builder()
            .add_retry_config(RetryConfig::None)
            .add_header(http::header::USER_AGENT, USER_AGENT.into())
            .base_uri(api.origin().ascii_serialization())?
            .build_with_reqwest(http.clone())?;
        Ok(Self {
            api,
            octocrab,
            http,
            timeout: settings.timeout,
            write_interval: settings.write_interval,
        })
    }

    /// The address of the site that people visit.
    pub fn web(&self) -> Url {
        web_url(&self.api)
    }

    /// Completes a path. A whole URL, as in `Link` and `Location`, must be GitHub's own, since it gets our token.
    pub(super) fn resolve(&self, target: &str) -> Option<Url> {
        let url = if target.starts_with('/') {
            Url::parse(&format!(
                "{}{target}",
                self.api.as_str().trim_end_matches('/')
            ))
        } else {
            Url::parse(target)
        };
        url.ok().filter(|url| url.origin() == self.api.origin())
    }

    pub(super) fn graphql(&self) -> String {
        let api = self.api.as_str().trim_end_matches('/');
        format!("{}/graphql", api.strip_suffix("/v3").unwrap_or(api))
    }
}

fn web_url(api: &Url) -> Url {
    let mut web = api.clone();
    web.set_path("/");
    if let Some(site) = api.domain().and_then(|domain| domain.strip_prefix("api."))
        && api.path() == "/"
    {
        web.set_host(Some(site)).ok();
    }
    web
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_site_is_found_from_the_api() {
        for (api, web) in [
            ("https://api.github.com", "https://github.com/"),
            ("https://api.acme.ghe.com/", "https://acme.ghe.com/"),
            ("https://git.example/api/v3", "https://git.example/"),
            ("https://api.example/api/v3", "https://api.example/"),
        ] {
            assert_eq!(web_url(&api.parse().unwrap()).as_str(), web);
        }
    }
}
