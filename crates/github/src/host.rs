//! Where GitHub is, and the connection to it.

use std::time::Duration;

use anyhow::{Context, ensure};
use octocrab::service::middleware::retry::RetryConfig;
use octocrab::{
    DefaultOctocrabBuilderConfig, EncodingKey, NoAuth, NoSvc, NotLayerReady, Octocrab,
    OctocrabBuilder,
};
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
    /// Has no credentials.
    pub(crate) octocrab: Octocrab,
    pub(crate) http: reqwest::Client,
    pub timeout: Duration,
    pub(crate) write_interval: Duration,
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
        // With no path in its base, it reaches both REST and GraphQL on an Enterprise Server.
        let octocrab = octocrab_builder()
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

    /// Its base has the API's path, because octocrab asks for installation tokens under the base.
    pub(crate) fn app_octocrab(&self, id: u64, key: EncodingKey) -> octocrab::Result<Octocrab> {
        octocrab_builder()
            .app(id.into(), key)
            .base_uri(self.api.as_str())?
            .build_with_reqwest(self.http.clone())
    }

    pub(crate) fn is_under_api(&self, url: &Url) -> bool {
        url.path().starts_with(self.api.path())
    }

    /// The address of the site that people visit.
    pub fn web(&self) -> Url {
        web_url(&self.api)
    }

    /// Completes a path. A whole URL, as in `Link` and `Location`, must be GitHub's own, since it gets our token.
    pub(crate) fn resolve(&self, target: &str) -> Option<Url> {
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

    pub(crate) fn graphql(&self) -> String {
        let api = self.api.as_str().trim_end_matches('/');
        format!("{}/graphql", api.strip_suffix("/v3").unwrap_or(api))
    }
}

/// octocrab's own retries are off, because they would repeat a POST.
fn octocrab_builder() -> OctocrabBuilder<NoSvc, DefaultOctocrabBuilderConfig, NoAuth, NotLayerReady>
{
    Octocrab::builder()
        .add_retry_config(RetryConfig::None)
        .add_header(http::header::USER_AGENT, USER_AGENT.into())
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
