//! An App's signed requests, and the tokens of its installations.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Context;
use chrono::{DateTime, Utc};
use http::Method;
use octocrab::EncodingKey;
use serde::Deserialize;

use super::model::{AppProfile, Id, Installation};
use super::{Client, Error, Host, Optional};

/// How long a new token may be refused while GitHub spreads it.
const REPLICATION: Duration = Duration::from_secs(5);

pub struct App {
    pub id: u64,
    /// Signs as the App itself, for `/app/**`.
    pub client: Client,
    installations: Mutex<HashMap<Id, Client>>,
}

impl App {
    pub fn new(host: Host, id: u64, key_path: &Path) -> anyhow::Result<Self> {
        let pem = std::fs::read(key_path)
            .with_context(|| format!("cannot read the App's private key {}", key_path.display()))?;
        let key = EncodingKey::from_rsa_pem(&pem)
            .and_then(|key| octocrab::auth::create_jwt(id.into(), &key).map(|_| key))
            .with_context(|| {
                format!(
                    "{} is not an RSA private key in PEM form",
                    key_path.display()
                )
            })?;
        Ok(Self {
            id,
            client: Client::new(host, Credential::App { id, key }),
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
            let credential = Credential::Installation {
                app: self.client.clone(),
                id,
                token: Arc::default(),
            };
            Client::new(self.client.host().clone(), credential)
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
        let reply = self
            .client
            .request_boxed(Method::POST, token_path(id))
            .await;
        Ok(reply.optional()?.is_some())
    }

    pub async fn installation_of(&self, full_name: &str) -> Result<Installation, Error> {
        self.client
            .get(&format!("/repos/{full_name}/installation"))
            .await
    }
}

fn token_path(installation: Id) -> String {
    format!("/app/installations/{installation}/access_tokens")
}

pub enum Credential {
    Anonymous,
    Token(String),
    App {
        id: u64,
        key: EncodingKey,
    },
    Installation {
        app: Client,
        id: Id,
        token: Arc<tokio::sync::Mutex<Option<Token>>>,
    },
}

#[derive(Deserialize)]
pub struct Token {
    token: String,
    expires_at: DateTime<Utc>,
    #[serde(skip, default = "Instant::now")]
    issued: Instant,
}

impl Credential {
    pub async fn bearer(&self) -> Result<Option<String>, Error> {
        match self {
            Self::Anonymous => Ok(None),
            Self::Token(token) => Ok(Some(token.clone())),
            Self::App { id, key } => octocrab::auth::create_jwt((*id).into(), key)
                .map(Some)
                .map_err(|error| Error::Failed {
                    request: "signing as the App".into(),
                    message: error.to_string(),
                }),
            Self::Installation { app, id, token } => {
                let mut token = token.lock().await;
                let soon = Utc::now() + Duration::from_secs(60);
                if token.as_ref().is_none_or(|token| token.expires_at < soon) {
                    let path = token_path(*id);
                    *token = Some(app.request_boxed(Method::POST, path).await?.json()?);
                }
                Ok(token.as_ref().map(|token| token.token.clone()))
            }
        }
    }

    /// Prepares another try after a 401, if one could help.
    pub async fn recover(&self, tries: u32) -> bool {
        let Self::Installation { token, .. } = self else {
            return false;
        };
        let mut token = token.lock().await;
        if tries == 0
            || token
                .as_ref()
                .is_none_or(|token| token.issued.elapsed() > REPLICATION)
        {
            *token = None;
        } else {
            tokio::time::sleep(Duration::from_millis(500) * tries).await;
        }
        tries < 4
    }
}
