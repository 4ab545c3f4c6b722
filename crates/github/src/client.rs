//! Sends a request under one credential's rate limits, follows its redirects, and turns its status into an error.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http::{Method, header};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::error::{Error, Refusal};
use crate::host::Host;
use crate::limits::{Budget, Limits};
use crate::response::Response;
use crate::retry::{Retry, RetryPolicy};
use crate::transport::{Credential, Transport};

const MAX_REDIRECTS: usize = 5;
/// What bulk reading leaves of an installation's hourly budget, so that comments never wait for it.
const SPARE_PERCENT: u64 = 20;
const BULK_RETRIES: RetryPolicy = RetryPolicy::backoffs(5);
/// GitHub may refuse a new token for a few seconds, while it replicates.
const NEW_TOKEN_RETRIES: RetryPolicy = RetryPolicy::backoffs(4);

type OnWait = Arc<dyn Fn(Duration) + Send + Sync>;

/// Clones share one token and one set of rate limits.
#[derive(Clone)]
pub struct Client {
    transport: Arc<Transport>,
    limits: Arc<Mutex<Limits>>,
    /// Set for bulk reading.
    on_wait: Option<OnWait>,
}

impl Client {
    pub(crate) fn new(host: Host, credential: Credential) -> Self {
        Self {
            transport: Arc::new(Transport { host, credential }),
            limits: Arc::default(),
            on_wait: None,
        }
    }

    /// With no token, only public data can be read.
    pub fn with_token(host: Host, token: Option<&str>) -> Self {
        let token = token.map(|token| Credential::Token(token.trim().into()));
        Self::new(host, token.unwrap_or(Credential::Anonymous))
    }

    /// A client for bulk reading. It waits out rate limits and repeats a failed `GET`, calling `on_wait` first.
    pub fn with_retries(&self, on_wait: impl Fn(Duration) + Send + Sync + 'static) -> Self {
        Self {
            on_wait: Some(Arc::new(on_wait)),
            ..self.clone()
        }
    }

    pub fn host(&self) -> &Host {
        &self.transport.host
    }

    /// `target` is a path such as `/repos/o/n`, or a whole URL that GitHub gave.
    pub async fn get<T: DeserializeOwned>(&self, target: &str) -> Result<T, Error> {
        self.request(Method::GET, target, None).await?.json()
    }

    /// Whether what is left of the hourly budget should be kept for comments.
    pub fn is_running_low(&self) -> bool {
        self.limits()
            .wait(Budget::Rest, SPARE_PERCENT, Instant::now())
            .is_some()
    }

    /// Waits for this credential's turn to create or change something.
    pub async fn pace_write(&self) -> Result<(), Error> {
        let wait = self
            .limits()
            .reserve_write(self.host().write_interval, Instant::now());
        tokio::time::sleep(wait.map_err(Error::RateLimited)?).await;
        Ok(())
    }

    /// Any request, unpaced. A status other than 2xx is an error.
    pub async fn request(
        &self,
        method: Method,
        target: &str,
        body: Option<&Value>,
    ) -> Result<Response, Error> {
        let budget = if target == self.host().graphql() {
            Budget::GraphQl
        } else {
            Budget::Rest
        };
        let attempt = || self.send_authorized(&method, target, body, budget);
        let Some(on_wait) = &self.on_wait else {
            return attempt().await;
        };
        // A failed write may have been done, and a failed query should be made smaller.
        let classify = |error: &Error| match error.retry() {
            Retry::Backoff if method != Method::GET => Retry::Never,
            retry => retry,
        };
        BULK_RETRIES
            .run(attempt, classify, |_, wait| on_wait(wait))
            .await
    }

    /// After a 401 octocrab uses a new token at once. If that fails too, this lets the next one age first.
    async fn send_authorized(
        &self,
        method: &Method,
        target: &str,
        body: Option<&Value>,
        budget: Budget,
    ) -> Result<Response, Error> {
        let is_token_refused = |error: &Error| {
            self.is_installation() && error.refusal() == Some(Refusal::BadCredentials)
        };
        let attempt = || async {
            let result = self.send(method, target, body, budget).await;
            if result.as_ref().is_err_and(is_token_refused) {
                self.transport.prefetch_token().await;
            }
            result
        };
        let classify = |error: &Error| {
            if is_token_refused(error) {
                Retry::Backoff
            } else {
                Retry::Never
            }
        };
        NEW_TOKEN_RETRIES.run(attempt, classify, |_, _| {}).await
    }

    async fn send(
        &self,
        method: &Method,
        target: &str,
        body: Option<&Value>,
        budget: Budget,
    ) -> Result<Response, Error> {
        let leaves_spare = self.on_wait.is_some() && self.is_installation();
        let spare_percent = if leaves_spare { SPARE_PERCENT } else { 0 };
        if let Some(wait) = self.limits().wait(budget, spare_percent, Instant::now()) {
            return Err(Error::RateLimited(wait));
        }
        let mut url = self.resolve(target)?;
        let mut response = self.transport.send(method, &url, body).await?;
        // octocrab follows a redirect only for a request with no body.
        for _ in 0..MAX_REDIRECTS {
            let (301 | 302 | 307 | 308, Some(location)) =
                (response.status, response.header(header::LOCATION))
            else {
                break;
            };
            url = self.resolve(url.join(location).as_ref().map_or(location, Url::as_str))?;
            response = self.transport.send(method, &url, body).await?;
        }
        self.check(response, budget)
    }

    fn check(&self, response: Response, budget: Budget) -> Result<Response, Error> {
        let (mut limits, now) = (self.limits(), Instant::now());
        limits.observe(budget, &response.headers, now);
        if (response.status >= 400 || budget == Budget::GraphQl) && response.is_rate_limit() {
            return Err(Error::RateLimited(limits.refused(
                budget,
                &response.headers,
                now,
            )));
        }
        if response.status >= 300 {
            return Err(response.into_error());
        }
        // A single read says nothing about the limit on writes, which is the one that names no time.
        if response.status == 201 || self.on_wait.is_some() {
            limits.accepted();
        }
        Ok(response)
    }

    fn resolve(&self, target: &str) -> Result<Url, Error> {
        self.host().resolve(target).ok_or_else(|| Error::Failed {
            request: target.into(),
            message: "the address is not under TRIAGE_GITHUB_API_URL".into(),
        })
    }

    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.transport.credential, Credential::Anonymous)
    }

    fn is_installation(&self) -> bool {
        matches!(self.transport.credential, Credential::Installation(_))
    }

    fn limits(&self) -> MutexGuard<'_, Limits> {
        self.limits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
