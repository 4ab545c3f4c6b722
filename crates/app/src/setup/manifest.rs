//! What the App asks of GitHub.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use url::{Host, Url};

/// Each with its level and what it is for.
pub const PERMISSIONS: [(&str, &str, &str); 3] = [
    ("issues", "write", "to read issues, comment and add labels"),
    ("contents", "read", "to read its own files in .github"),
    ("metadata", "read", "to tell who is a maintainer"),
];
/// Asked for too, but everything else works without it.
pub const OPTIONAL_PERMISSION: (&str, &str, &str) = (
    "pull_requests",
    "read",
    "to see which pull request closed an issue of a private repository",
);
pub const EVENTS: [&str; 4] = ["issues", "issue_comment", "push", "repository"];

const ROUTE: &str = "/webhook";

pub struct Manifest {
    pub name: Option<String>,
    pub webhook_url: Url,
    pub public: bool,
}

pub fn all_permissions() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    PERMISSIONS.into_iter().chain([OPTIONAL_PERMISSION])
}

impl Manifest {
    pub fn json(&self, redirect_url: &str) -> Value {
        let permissions: BTreeMap<_, _> = all_permissions()
            .map(|(name, level, _)| (name, level))
            .collect();
        let mut manifest = json!({
            "description": "Finds the decisive error in an issue, and suggests its likely causes and a fix.",
            "url": self.webhook_url.origin().ascii_serialization(),
            "hook_attributes": {"url": self.webhook_url.as_str(), "active": true},
            "redirect_url": redirect_url,
            "public": self.public,
            "default_permissions": permissions,
            "default_events": EVENTS,
        });
        if let Some(name) = &self.name {
            manifest["name"] = name.as_str().into();
        }
        manifest
    }
}

/// An address that the GitHub at `web` can deliver to. One with no path gets the server's route.
pub fn webhook_url(given: &str, web: &Url) -> Result<Url> {
    let url = Url::parse(given)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url =
        url.with_context(|| format!("the webhook URL {given:?} must start with https://"))?;
    ensure!(
        !is_local(&url) || is_local(web),
        "GitHub cannot reach {url}: the webhook needs the server's public address"
    );
    if url.path() == "/" {
        url.set_path(ROUTE);
    }
    Ok(url)
}

pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_webhook_url_is_one_that_github_can_reach() {
        let web = Url::parse("https://github.com").unwrap();
        for (given, taken) in [
            ("https://bot.example", Some("https://bot.example/webhook")),
            (
                "https://bot.example/triage/in",
                Some("https://bot.example/triage/in"),
            ),
            ("bot.example:8080", None),
            ("http://localhost:8080/webhook", None),
            ("http://0.0.0.0:8080", None),
            ("http://[::1]/webhook", None),
        ] {
            let url = webhook_url(given, &web).ok();
            assert_eq!(url.as_ref().map(Url::as_str), taken, "{given}");
        }
    }
}
