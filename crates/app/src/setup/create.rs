//! Registers the App by GitHub's manifest flow, and saves its credentials.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use http::Method;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::browser::Pages;
use super::folder::{CONFIG, Folder, KEY, SETTINGS};
pub use super::manifest::{Manifest, webhook_url};
use crate::random_token;
use triage_engine::project::config;
use triage_github::{App, Client, Error, Host, HostSettings};

/// GitHub's limit for the whole flow.
const FLOW_TIME: Duration = Duration::from_secs(3600);

pub struct Registration {
    host: Host,
    api_url: Url,
    folder: Folder,
}

/// GitHub's answer also holds an OAuth secret, which triage has no use for and does not keep.
#[derive(Deserialize)]
struct Created {
    id: u64,
    name: String,
    html_url: String,
    pem: String,
    webhook_secret: Option<String>,
}

impl Registration {
    /// `config` is the text of the config that a repository should start with.
    pub fn prepare(host: Host, args: &HostSettings, dir: &Path, config: &str) -> Result<Self> {
        Ok(Self {
            host,
            api_url: args.api_url.clone(),
            folder: Folder::prepare(dir, config)?,
        })
    }

    /// `tell` gets what the user must do meanwhile. Returns the next steps.
    pub async fn in_browser(
        &self,
        manifest: &Manifest,
        organization: Option<&str>,
        port: u16,
        tell: impl Fn(&str),
    ) -> Result<String> {
        let mut pages = Pages::open(port, manifest, self.form_url(organization)?).await?;
        tell(&format!(
            "open this page in a browser that is signed in to GitHub:\n\n  {}\n",
            pages.start_url
        ));
        let deadline = tokio::time::Instant::now() + FLOW_TIME;
        loop {
            let back = tokio::time::timeout_at(deadline, pages.next_return()).await;
            let back =
                back.context("GitHub allows an hour for this, and it is over: start again")??;
            let created = match self.convert(&back.code).await {
                Ok(created) => created,
                Err(error) => {
                    tell(&format!("{error:#}; reload the page to try again"));
                    back.outcome.send(Err(format!("{error:#}"))).ok();
                    continue;
                }
            };
            let saved = self.save(&created).await;
            let outcome = saved
                .as_ref()
                .map(drop)
                .map_err(|error| format!("{error:#}"));
            back.outcome.send(outcome).ok();
            pages.close().await;
            return saved;
        }
    }

    /// Ends a flow whose browser could not come back. Returns the next steps.
    pub async fn with_code(&self, code: &str) -> Result<String> {
        self.save(&self.convert(code).await?).await
    }

    fn form_url(&self, organization: Option<&str>) -> Result<Url> {
        let owner = match organization {
            Some(name) if is_plain(name) => format!("organizations/{name}/"),
            Some(name) => bail!("{name:?} is not the name of an organization"),
            None => String::new(),
        };
        Ok(self.host.web().join(&format!("{owner}settings/apps/new"))?)
    }

    async fn convert(&self, code: &str) -> Result<Created> {
        ensure!(
            is_plain(code),
            "the code is the part of the address between `code=` and `&`"
        );
        let (client, path) = (
            Client::with_token(self.host.clone(), None),
            format!("/app-manifests/{code}/conversions"),
        );
        match client.request(Method::POST, &path, Some(&json!({}))).await {
            Err(Error::NotFound(_)) => {
                bail!("GitHub does not know this code: it works once, and for an hour")
            }
            response => Ok(response?.json()?),
        }
    }

    async fn save(&self, created: &Created) -> Result<String> {
        let given = created
            .webhook_secret
            .clone()
            .filter(|secret| is_plain(secret));
        let secret = given.clone().map_or_else(random_token, Ok)?;
        let settings = [
            ("TRIAGE_APP_ID", &*created.id.to_string()),
            ("TRIAGE_PRIVATE_KEY_PATH", KEY),
            ("TRIAGE_WEBHOOK_SECRET", &secret),
            (
                "TRIAGE_GITHUB_API_URL",
                self.api_url.as_str().trim_end_matches('/'),
            ),
        ];
        self.folder.save(&created.pem, &settings).with_context(|| {
            format!("{} is registered, but needs a new key and webhook secret from its settings on GitHub", created.html_url)
        })?;
        if given.is_none() {
            self.set_secret(created.id, &secret).await.with_context(|| {
                let file = self.folder.path(SETTINGS);
                format!("the credentials are saved, but copy the webhook secret from {} to the App's settings on GitHub", file.display())
            })?;
        }
        Ok(self.next_steps(created))
    }

    async fn set_secret(&self, id: u64, secret: &str) -> Result<()> {
        let app = App::new(self.host.clone(), id, &self.folder.path(KEY))?;
        app.client
            .request(
                Method::PATCH,
                "/app/hook/config",
                Some(&json!({"secret": secret})),
            )
            .await?;
        Ok(())
    }

    fn next_steps(
        &self,
        Created {
            id, name, html_url, ..
        }: &Created,
    ) -> String {
        let [key, settings, shadow] =
            [KEY, SETTINGS, CONFIG].map(|name| self.folder.path(name).display().to_string());
        format!(
            "Registered {name} (App {id}). Only you can read its credentials:
  {key}
  {settings}

Next:
  1. Start the server with Compose or systemd, or in that folder:
       set -a; . ./{SETTINGS}; triage serve
  2. To start in shadow mode, which records comments and posts none, commit
     {shadow} to each repository as {}.
     A repository without that file gets comments at once.
  3. Install the App: {html_url}/installations/new
  4. Run `triage app check` with the server's settings.
",
            config::PATH
        )
    }
}

/// Needs no escaping in a URL's path or in a settings file.
fn is_plain(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
