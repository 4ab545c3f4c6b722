//! Sends one request: credentials, deadline, redirects, limits, and what the status means.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::{Method, header};
use http_body_util::{BodyExt, Limited};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_http::follow_redirect::RequestUri;
use url::Url;

use super::auth::Credential;
use super::limits::{self, Budget, Limits};
use super::reply::Reply;
use super::{Error, Host};

const MAX_REPLY: usize = 64 << 20;
/// What bulk reading leaves of an installation's hourly budget, so that comments never wait for it.
const SPARE_PERCENT: u64 = 20;

type OnWait = Arc<dyn Fn(Duration) + Send + Sync>;

/// Clones share one token and one standing with the rate limits.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    on_wait: Option<OnWait>,
}

struct Shared {
    host: Host,
    credential: Credential,
    limits: Mutex<Limits>,
}

pub struct Page<T> {
    pub items: Vec<T>,
    /// To be requested unchanged: counting pages fails on large repositories.
    pub next: Option<String>,
}

impl Client {
    pub(super) fn new(host: Host, credential: Credential) -> Self {
        Self {
            shared: Arc::new(Shared {
                host,
                credential,
                limits: Mutex::default(),
            }),
            on_wait: None,
        }
    }

    /// With no token, only public data can be read.
    pub fn with_token(host: Host, token: Option<&str>) -> Self {
        Self::new(
            host,
            token.map_or(Credential::Anonymous, |token| {
                Credential::Token(token.trim().into())
            }),
        )
    }

    /// A client for bulk reading. It waits out rate limits and repeats failed reads, telling `on_wait` first.
    pub fn patient(&self, on_wait: impl Fn(Duration) + Send + Sync + 'static) -> Self {
        Self {
            shared: self.shared.clone(),
            on_wait: Some(Arc::new(on_wait)),
        }
    }

    pub fn host(&self) -> &Host {
        &self.shared.host
    }

    /// `target` is a path such as `/repos/o/n`, or a whole URL that GitHub gave.
    pub async fn get<T: DeserializeOwned>(&self, target: &str) -> Result<T, Error> {
        self.request(Method::GET, target, None).await?.json()
    }

    pub async fn page<T: DeserializeOwned>(&self, target: &str) -> Result<Page<T>, Error> {
        let reply = self.request(Method::GET, target, None).await?;
        Ok(Page {
            items: reply.json()?,
            next: reply.next(),
        })
    }

    /// Every page of a list that is known to be short.
    pub async fn all<T: DeserializeOwned>(&self, target: &str) -> Result<Vec<T>, Error> {
        let mut all = self.page(target).await?;
        while let Some(next) = all.next {
            let page = self.page(&next).await?;
            all.items.extend(page.items);
            all.next = page.next.filter(|after| *after != next);
        }
        Ok(all.items)
    }

    /// Returns `data`, even if it is partial. Errors that come with no data are [`Error::Refused`].
    pub async fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
    ) -> Result<T, Error> {
        let body = json!({"query": query, "variables": variables});
        let reply = self
            .request(Method::POST, &self.host().graphql(), Some(&body))
            .await?;
        match reply.json::<Value>()?["data"].take() {
            Value::Null => Err(reply.into_error()),
            data => serde_json::from_value(data).map_err(|error| reply.unreadable(&error)),
        }
    }

    /// Whether what is left of the hourly budget should be kept for comments.
    pub fn is_running_low(&self) -> bool {
        self.limits()
            .wait(Budget::Rest, SPARE_PERCENT, Instant::now())
            .is_some()
    }

    /// Waits for this credential's turn to create or change something.
    pub async fn pace_write(&self) -> Result<(), Error> {
        let turn = self
            .limits()
            .book_write(self.host().write_interval, Instant::now());
        tokio::time::sleep(turn.map_err(Error::RateLimited)?).await;
        Ok(())
    }

    /// Any request, unpaced. A status other than 2xx is an error.
    pub async fn request(
        &self,
        method: Method,
        target: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Error> {
        let budget = if target == self.host().graphql() {
            Budget::GraphQl
        } else {
            Budget::Rest
        };
        let reads = method == Method::GET || budget == Budget::GraphQl;
        let mut failures = 0;
        loop {
            let result = self.attempt(&method, target, body, budget).await;
            let Some(on_wait) = &self.on_wait else {
                return result;
            };
            let wait = match result {
                Err(Error::RateLimited(wait)) if failures < 12 => wait,
                Err(error) if error.is_uncertain() && reads && failures < 5 => {
                    Duration::from_millis(500 << failures)
                }
                other => return other,
            };
            failures += 1;
            on_wait(wait);
            tokio::time::sleep(wait).await;
        }
    }

    /// Boxed because asking for a token is a request inside a request.
    pub(super) fn request_boxed(
        &self,
        method: Method,
        path: String,
    ) -> BoxFuture<'_, Result<Reply, Error>> {
        async move { self.request(method, &path, Some(&json!({}))).await }.boxed()
    }

    async fn attempt(
        &self,
        method: &Method,
        target: &str,
        body: Option<&Value>,
        budget: Budget,
    ) -> Result<Reply, Error> {
        let shares = self.on_wait.is_some()
            && matches!(self.shared.credential, Credential::Installation { .. });
        let wait = self.limits().wait(
            budget,
            if shares { SPARE_PERCENT } else { 0 },
            Instant::now(),
        );
        if let Some(wait) = wait {
            return Err(Error::RateLimited(wait));
        }
        let mut url = self.resolve(target)?;
        let (mut redirects, mut unauthorized) = (0, 0);
        let reply = loop {
            let reply = self.exchange(method, &url, body).await?;
            match (reply.status, reply.header(header::LOCATION)) {
                // octocrab follows a redirect only for a request with no body.
                (301 | 302 | 307 | 308, Some(location)) if redirects < 5 => {
                    url =
                        self.resolve(url.join(location).as_ref().map_or(location, Url::as_str))?;
                    redirects += 1;
                }
                (401, _) if self.shared.credential.recover(unauthorized).await => unauthorized += 1,
                _ => break reply,
            }
        };
        self.judge(reply, budget)
    }

    fn judge(&self, reply: Reply, budget: Budget) -> Result<Reply, Error> {
        let (mut limits, now) = (self.limits(), Instant::now());
        limits.observe(budget, &reply.headers, now);
        let limited = match reply.status {
            200 => budget == Budget::GraphQl && limits::mentions_limit(&reply.message()),
            422 => limits::mentions_limit(&reply.message()),
            status => status >= 400 && limits::is_limit(status, &reply.headers, &reply.message()),
        };
        if limited {
            return Err(Error::RateLimited(limits.refused(
                budget,
                &reply.headers,
                now,
            )));
        }
        if reply.status >= 300 {
            return Err(reply.into_error());
        }
        // A read says nothing about the limit on writes, which is the one that names no time.
        if reply.status == 201 || self.on_wait.is_some() {
            limits.accepted();
        }
        Ok(reply)
    }

    async fn exchange(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Reply, Error> {
        let request = format!("{method} {}", url.path());
        let mut builder = http::Request::builder()
            .method(method)
            .uri(url.as_str())
            .header(header::ACCEPT, "application/vnd.github+json");
        if let Some(token) = self.shared.credential.bearer().await? {
            let Ok(mut value) = header::HeaderValue::try_from(format!("Bearer {token}")) else {
                return Err(Error::Refused {
                    request,
                    status: 401,
                    message: "the token holds a control character".into(),
                });
            };
            value.set_sensitive(true);
            builder = builder.header(header::AUTHORIZATION, value);
        }
        let octocrab = &self.host().octocrab;
        let exchange = async {
            let (head, body) = octocrab
                .execute(octocrab.build_request(builder, body)?)
                .await?
                .into_parts();
            let body = Limited::new(body, MAX_REPLY).collect().await?.to_bytes();
            Ok::<_, axum::BoxError>((head, body))
        };
        let message = match tokio::time::timeout(self.host().timeout, exchange).await {
            Ok(Ok((head, body))) => {
                let reached = head
                    .extensions
                    .get::<RequestUri>()
                    .map(|uri| uri.0.path().to_owned());
                let redirected_to = reached.filter(|path| path != url.path());
                return Ok(Reply {
                    request,
                    status: head.status.as_u16(),
                    headers: head.headers,
                    body,
                    redirected_to,
                });
            }
            Ok(Err(error)) => root_cause(&*error),
            Err(_) => format!("timed out after {:?}", self.host().timeout),
        };
        Err(Error::NoAnswer { request, message })
    }

    fn resolve(&self, target: &str) -> Result<Url, Error> {
        self.host().resolve(target).ok_or_else(|| Error::Failed {
            request: target.into(),
            message: "the address is not under TRIAGE_GITHUB_API_URL".into(),
        })
    }

    fn limits(&self) -> MutexGuard<'_, Limits> {
        self.shared
            .limits
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// octocrab's own messages hold a backtrace and hide the cause.
pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}
