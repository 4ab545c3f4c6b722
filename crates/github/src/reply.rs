//! GitHub's answer to one request.

use bytes::Bytes;
use http::{HeaderMap, header};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Error;

pub struct Reply {
    pub(super) request: String,
    pub status: u16,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
    /// Where a redirect led.
    pub redirected_to: Option<String>,
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_slice(&self.body).map_err(|error| self.unreadable(&error))
    }

    /// The `rel="next"` link.
    pub fn next(&self) -> Option<String> {
        let link = self
            .header(header::LINK)?
            .split('<')
            .find(|link| link.contains("rel=\"next\""))?;
        Some(link.split_once('>')?.0.into())
    }

    pub(super) fn header(&self, name: impl header::AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn unreadable(&self, error: &serde_json::Error) -> Error {
        Error::Failed {
            request: self.request.clone(),
            message: format!("unexpected answer: {error}"),
        }
    }

    /// GitHub's own words for what is wrong.
    pub(super) fn message(&self) -> String {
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

    pub(super) fn into_error(self) -> Error {
        let mut message = self.message();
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
            410 => Error::Gone(path),
            500.. => Error::Failed {
                request,
                message: format!("{status} {message}"),
            },
            _ => Error::Refused {
                request,
                status,
                message,
            },
        }
    }
}
