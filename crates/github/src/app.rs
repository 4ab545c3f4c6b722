//! A GitHub App: its own requests, and a client for each of its installations.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::Context;
use http::Method;
use octocrab::{EncodingKey, Octocrab};
use serde_json::json;

use crate::client::Client;
use crate::error::{Error, Optional};
use crate::host::Host;
use crate::model::{AppProfile, Id, Installation};
use crate::transport::Credential;

pub struct App {
    pub id: u64,
    /// Signs as the App itself, for `/app/**`.
    pub client: Client,
    octocrab: Octocrab,
    installations: Mutex<HashMap<Id, Client>>,
}

impl App {
    /// Must be called inside a tokio runtime.
    pub fn new(host: Host, id: u64, key_path: &Path) -> anyhow::Result<Self> {
        let pem = std::fs::read(key_path)
            .with_context(|| format!("cannot read the App's private key {}", key_path.display()))?;
        // A public key parses too, and fails only at signing.
        let key = EncodingKey::from_rsa_pem(&pem)
            .and_then(|key| octocrab::auth::create_jwt(id.into(), &key).map(|_| key))
            .with_context(|| {
                format!(
                    "{} is not an RSA private key in PEM form",
                    key_path.display()
                )
            })?;
        let octocrab = host.app_octocrab(id, key)?;
        Ok(Self {
            id,
            client: Client::new(host, Credential::App(octocrab.clone())),
            octocrab,
            installations: Mutex::default(),
        })
    }

    /// The one client of an installation, so that all its users share a token and its limits.
    pub fn installation(&self, id: Id) -> Client {
        let mut clients = self
            .installations
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let new = || {
            let octocrab = self.octocrab.installation(id.into());
            let octocrab = octocrab.expect("it was built with an App's key");
            Client::new(
                self.client.host().clone(),
                Credential::Installation(octocrab),
            )
        };
        clients.entry(id).or_insert_with(new).clone()
    }

    pub async fn profile(&self) -> Result<AppProfile, Error> {
        self.client.get("/app").await
    }

    pub async fn installations(&self) -> Result<Vec<Installation>, Error> {
        self.client.all("/app/installations?per_page=100").await
    }

    /// GitHub gives no token for an installation that was deleted.
    pub async fn is_installed(&self, id: Id) -> Result<bool, Error> {
        let path = format!("/app/installations/{id}/access_tokens");
        let response = self
            .client
            .request(Method::POST, &path, Some(&json!({})))
            .await;
        Ok(response.optional()?.is_some())
    }

    pub async fn installation_of(&self, full_name: &str) -> Result<Installation, Error> {
        self.client
            .get(&format!("/repos/{full_name}/installation"))
            .await
    }
}
