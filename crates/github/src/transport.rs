//! One HTTP exchange through octocrab, which signs as the App and fetches, caches and renews installation tokens.

use std::error::Error as StdError;

use http::{Method, header};
use http_body_util::{BodyExt, Limited};
use octocrab::Octocrab;
use serde_json::Value;
use tower_http::follow_redirect::RequestUri;
use url::Url;

use crate::error::{Error, Refusal, root_cause};
use crate::host::Host;
use crate::response::Response;

const MAX_RESPONSE_BYTES: usize = 64 << 20;

type BoxError = Box<dyn StdError + Send + Sync>;

pub enum Credential {
    Anonymous,
    Token(String),
    App(Octocrab),
    /// Holds the cached token, so it must be shared and not cloned.
    Installation(Octocrab),
}

pub struct Transport {
    pub host: Host,
    pub credential: Credential,
}

impl Transport {
    /// Any status is a response. So is the refusal of an installation's token.
    pub async fn send(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Response, Error> {
        let request = format!("{method} {}", url.path());
        let exchange = self.exchange(request.clone(), method, url, body);
        let message = match tokio::time::timeout(self.host.timeout, exchange).await {
            Ok(Ok(response)) => return Ok(response),
            Ok(Err(error)) => match error.downcast_ref() {
                Some(octocrab::Error::GitHub { source, .. }) => {
                    let request = "POST /app/installations/ID/access_tokens";
                    return Ok(Response::from_refusal(request, source));
                }
                Some(octocrab::Error::Http { source, .. })
                    if source.is::<header::InvalidHeaderValue>() =>
                {
                    return Err(Error::Refused {
                        request,
                        status: 401,
                        kind: Refusal::BadCredentials,
                        message: "the token holds a control character".into(),
                    });
                }
                _ => root_cause(&*error),
            },
            Err(_) => format!("timed out after {:?}", self.host.timeout),
        };
        Err(Error::NoAnswer { request, message })
    }

    /// Fetches an installation's token if none is cached. If that fails, so will the next request, with the cause.
    pub async fn prefetch_token(&self) {
        if let Credential::Installation(octocrab) = &self.credential {
            tokio::time::timeout(self.host.timeout, octocrab.installation_token())
                .await
                .ok();
        }
    }

    async fn exchange(
        &self,
        request: String,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Response, BoxError> {
        let anonymous = &self.host.octocrab;
        let octocrab = match &self.credential {
            Credential::Anonymous => anonymous,
            Credential::Token(token) => &anonymous.user_access_token(token.as_str())?,
            // An installation's client would put an Enterprise Server's `/api/v3` before `/api/graphql`.
            Credential::Installation(octocrab) if !self.host.is_under_api(url) => {
                &anonymous.user_access_token(octocrab.installation_token().await?)?
            }
            Credential::App(octocrab) | Credential::Installation(octocrab) => octocrab,
        };
        let builder = http::Request::builder()
            .method(method)
            .uri(url.as_str())
            .header(header::ACCEPT, "application/vnd.github+json");
        let response = octocrab
            .execute(octocrab.build_request(builder, body)?)
            .await?;
        let (head, body) = response.into_parts();
        let final_path = head.extensions.get::<RequestUri>().map(|uri| uri.0.path());
        Ok(Response {
            request,
            status: head.status.as_u16(),
            redirected_to: final_path
                .filter(|path| *path != url.path())
                .map(Into::into),
            headers: head.headers,
            body: Limited::new(body, MAX_RESPONSE_BYTES)
                .collect()
                .await?
                .to_bytes(),
        })
    }
}
