//! The options that say where GitHub is.

use std::time::Duration;

use triage_github::HostSettings;
use url::Url;

/// The settings of every command that talks to GitHub.
#[derive(Clone, Debug, clap::Args)]
pub struct HostArgs {
    /// GitHub's REST API; https://HOST/api/v3 for GitHub Enterprise Server
    #[arg(
        long,
        env = "TRIAGE_GITHUB_API_URL",
        value_name = "URL",
        default_value = "https://api.github.com"
    )]
    github_api_url: Url,
    /// How long one request to GitHub may take
    #[arg(
        long,
        env = "TRIAGE_GITHUB_TIMEOUT_MS",
        value_name = "MS",
        default_value_t = 15_000
    )]
    github_timeout_ms: u64,
    /// The least time between two writes by one installation; 0 turns pacing off
    #[arg(
        long,
        env = "TRIAGE_WRITE_INTERVAL_MS",
        value_name = "MS",
        default_value_t = 1_000
    )]
    write_interval_ms: u64,
}

impl HostArgs {
    pub fn settings(&self) -> HostSettings {
        HostSettings {
            api_url: self.github_api_url.clone(),
            timeout: Duration::from_millis(self.github_timeout_ms),
            write_interval: Duration::from_millis(self.write_interval_ms),
        }
    }
}
