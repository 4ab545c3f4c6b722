//! Requests and responses as plain data.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::{HeaderMap, Method, Uri};
use bytes::Bytes;
use serde_json::{Value, json};

use super::World;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub at: Instant,
}

impl Request {
    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn bearer(&self) -> Option<&str> {
        Some(
            self.headers
                .get("authorization")?
                .to_str()
                .ok()?
                .split_once(' ')?
                .1,
        )
    }

    /// Whether it changes something in a repository.
    pub fn writes(&self) -> bool {
        self.method != "GET" && self.path.contains("/repos")
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub delay: Duration,
}

impl Response {
    pub fn bytes(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            delay: Duration::ZERO,
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, body.to_string()).with("content-type", "application/json")
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(
            status,
            json!({"message": message, "documentation_url": "https://docs.github.com/rest", "status": status.to_string()}),
        )
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn redirect(status: u16, to: &str) -> Self {
        Self::json(status, json!({"message": "Moved Permanently", "url": to})).with("location", to)
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }
}

pub async fn serve(
    State(world): State<Arc<Mutex<World>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> axum::response::Response {
    let query = form_urlencoded::parse(uri.query().unwrap_or("").as_bytes())
        .into_owned()
        .collect();
    let request = Request {
        method: method.to_string(),
        path: uri.path().into(),
        query,
        headers,
        body,
        at: Instant::now(),
    };
    // Spawned, so that a request goes on when its sender has gone.
    let response = tokio::spawn(super::faults::answer(world, request))
        .await
        .unwrap();
    tokio::time::sleep(response.delay).await;
    let builder = axum::response::Response::builder().status(response.status);
    let builder = response
        .headers
        .iter()
        .fold(builder, |builder, (name, value)| {
            builder.header(*name, value)
        });
    builder.body(response.body.into()).unwrap()
}
