//! The App's key, its tokens, and their hourly budget.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::Engine;
use chrono::{TimeDelta, Utc};
use octocrab::jsonwebtoken::{self, Algorithm, DecodingKey, EncodingKey, Validation};
use serde_json::Value;

use super::{Request, Response, World};

pub const APP_ID: u64 = 4242;
pub const BOT: &str = "triage[bot]";
const TOKEN_LIFE: TimeDelta = TimeDelta::hours(1);

static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).unwrap());

/// In PKCS#1, as GitHub hands it out.
pub fn private_key_pem() -> String {
    const PKCS8_HEADER: usize = 26;
    let encoded =
        base64::prelude::BASE64_STANDARD.encode(&KEY.as_der().unwrap().as_ref()[PKCS8_HEADER..]);
    let label = "RSA PRIVATE KEY";
    format!(
        "-----BEGIN {label}-----\n{}\n-----END {label}-----\n",
        textwrap::fill(&encoded, 64)
    )
}

pub fn jwt() -> String {
    let key = EncodingKey::from_rsa_pem(private_key_pem().as_bytes()).unwrap();
    octocrab::auth::create_jwt(APP_ID.into(), &key).unwrap()
}

pub fn is_app(request: &Request) -> bool {
    let key = DecodingKey::from_rsa_der(KEY.public_key().as_ref());
    let token = request.bearer().unwrap_or("");
    jsonwebtoken::decode::<Value>(token, &key, &Validation::new(Algorithm::RS256)).is_ok_and(
        |token| {
            token.claims["iss"] == APP_ID
                && token.claims["exp"].as_i64() <= Some(Utc::now().timestamp() + 600)
        },
    )
}

impl World {
    pub fn issue_token(&mut self, installation: i64) -> String {
        let token = format!("ghs_{APP_ID}_{}", self.next_id());
        self.tokens
            .insert(token.clone(), (installation, Utc::now() + TOKEN_LIFE));
        token
    }

    /// The installation that a request acts for, or `None` if it is anonymous.
    pub(super) fn caller(&self, request: &Request) -> Result<Option<i64>, Response> {
        let Some(token) = request.bearer() else {
            return Ok(None);
        };
        let valid_for = TimeDelta::zero()..=TOKEN_LIFE - self.token_lag;
        match self.tokens.get(token) {
            Some((installation, expiry)) if valid_for.contains(&(*expiry - Utc::now())) => {
                Ok(Some(*installation))
            }
            _ => Err(Response::error(401, "Bad credentials")),
        }
    }

    /// Counts a write against the secondary limits, or says how long until they allow it.
    fn reserve_write(&mut self, caller: Option<i64>) -> Option<Duration> {
        let written = self.written.entry(caller).or_default();
        let waits = self.write_limits.iter().filter_map(|(most, span)| {
            span.checked_sub(written.iter().nth_back(most - 1)?.elapsed())
        });
        let wait = waits.max();
        written.extend(wait.is_none().then(Instant::now));
        wait
    }

    /// Counts a request against the limits, and adds the headers that report the primary one.
    pub(super) fn metered(
        &mut self,
        caller: Option<i64>,
        request: &Request,
        work: impl FnOnce(&mut Self) -> Response,
    ) -> Response {
        if request.writes()
            && let Some(wait) = self.reserve_write(caller)
        {
            return super::faults::secondary_limit(wait.as_secs() + 1);
        }
        let (now, (limit, seconds)) = (Utc::now().timestamp(), self.primary_limit);
        let resource = if request.path.ends_with("/graphql") {
            "graphql"
        } else {
            "core"
        };
        let window = self.spent.entry((caller, resource)).or_default();
        if window.1 <= now {
            *window = (0, now + seconds);
        }
        if window.0 >= limit {
            return super::faults::primary_limit(request, window.1);
        }
        window.0 += 1;
        let (used, reset) = *window;
        work(self)
            .with("x-ratelimit-limit", limit)
            .with("x-ratelimit-used", used)
            .with("x-ratelimit-remaining", limit - used)
            .with("x-ratelimit-reset", reset)
            .with("x-ratelimit-resource", resource)
    }
}
