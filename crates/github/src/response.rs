//! GitHub's answer to one request.

use bytes::Bytes;
use http::{HeaderMap, header};
use http_body_util::{BodyExt, Full};
use octocrab::{FromResponse, GitHubError, Page};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Error, Refusal, root_cause};

const RATE_LIMIT_PHRASES: [&str; 4] = [
    "rate limit",
    "rate_limit",
    "abuse detection",
    "submitted too quickly",
];

pub struct Response {
    pub(crate) request: String,
    pub status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    /// Where a redirect led.
    pub redirected_to: Option<String>,
}

impl Response {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_slice(&self.body).map_err(|error| self.unreadable(&error))
    }

    /// A page of a listing, whether that is an array or an object that holds one.
    pub(crate) async fn page<T: DeserializeOwned>(&self) -> Result<Page<T>, Error> {
        let body = Full::new(self.body.clone()).map_err(|never| match never {});
        let mut response = http::Response::new(body);
        response.headers_mut().clone_from(&self.headers);
        Page::from_response(response)
            .await
            .map_err(|error| self.unreadable(&error))
    }

    /// For a request that octocrab made on its own.
    pub(crate) fn from_refusal(request: &str, refusal: &GitHubError) -> Self {
        Self {
            request: request.into(),
            status: refusal.status_code.as_u16(),
            headers: refusal.headers.clone().unwrap_or_default(),
            body: json!({"message": refusal.message}).to_string().into(),
            redirected_to: None,
        }
    }

    /// A 403 may be a limit or a missing permission. GraphQL reports a limit with 200.
    pub(crate) fn is_rate_limit(&self) -> bool {
        let is_named = || {
            let message = self.message().to_ascii_lowercase();
            RATE_LIMIT_PHRASES
                .iter()
                .any(|phrase| message.contains(phrase))
        };
        match self.status {
            // No wait ends a quota of zero.
            _ if self.header("x-ratelimit-limit") == Some("0") => false,
            429 => true,
            403 => {
                self.headers.contains_key(header::RETRY_AFTER)
                    || self.header("x-ratelimit-remaining") == Some("0")
                    || is_named()
            }
            200 | 422 => is_named(),
            _ => false,
        }
    }

    pub(crate) fn header(&self, name: impl header::AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn unreadable(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        Error::Failed {
            request: self.request.clone(),
            message: format!("unexpected answer: {}", root_cause(error)),
        }
    }

    /// GitHub's own words for what is wrong.
    fn message(&self) -> String {
        let body: Value = self.json().unwrap_or_default();
        let details = body["errors"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|error| [&error["type"], &error["message"]]);
        let words: Vec<_> = [&body["message"]]
            .into_iter()
            .chain(details)
            .filter_map(Value::as_str)
            .collect();
        words.join(": ")
    }

    pub(crate) fn into_error(self) -> Error {
        let mut message = self.message();
        let kind = Refusal::classify(self.status, &message);
        if let Some(needed) = self
            .header("x-accepted-github-permissions")
            .filter(|_| self.status == 403)
        {
            message += &format!(" (needs {needed})");
        }
        let Self {
            request, status, ..
        } = self;
        let path = request
            .split_once(' ')
            .map_or("", |(_, path)| path)
            .to_owned();
        match status {
            404 => Error::NotFound(path),
            410 if kind != Refusal::IssuesDisabled => Error::Gone(path),
            500.. => Error::Failed {
                request,
                message: format!("{status} {message}"),
            },
            _ => Error::Refused {
                request,
                status,
                kind,
                message,
            },
        }
    }
}
