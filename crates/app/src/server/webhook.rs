//! `POST /webhook`: verify, store, acknowledge.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::{constant_time, hmac};
use axum::body::{Body, HttpBody};
use axum::extract::{Extension, State};
use http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use tempfile::SpooledTempFile;
use tokio::sync::{Notify, Semaphore, SemaphorePermit, mpsc, oneshot};

use super::listen::Signed;
use crate::digest::hex;
use crate::event::Event;
use crate::metrics::{self, Counter};
use crate::queue::{Delivery, Queue};

const MAX_BODY: usize = 25 << 20;
/// A larger body waits on disk until its signature is known to be good.
const HELD_IN_MEMORY: usize = 128 << 10;
const MAX_BODIES_ON_DISK: usize = 16;
/// Enterprise Server waits this long for an answer, and github.com less.
const BODY_TIME: Duration = Duration::from_secs(30);
const MAX_BATCH: usize = 256;

type Refusal = (StatusCode, String);
type Receipt = oneshot::Sender<Result<(), String>>;

pub struct Intake {
    key: hmac::Key,
    scratch: PathBuf,
    bodies_on_disk: Semaphore,
    large_parse: tokio::sync::Mutex<()>,
    writer: mpsc::UnboundedSender<(Delivery, Receipt)>,
}

struct Received<'a> {
    body: SpooledTempFile,
    signature: String,
    place_on_disk: Option<SemaphorePermit<'a>>,
}

pub async fn receive(
    State(intake): State<Arc<Intake>>,
    Extension(signed): Extension<Signed>,
    headers: HeaderMap,
    body: Body,
) -> (StatusCode, String) {
    let header = |name: &str| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .map(str::trim)
    };
    let guid = header("x-github-delivery").filter(|guid| (1..=100).contains(&guid.len()));
    let answer = match intake
        .accept(
            header("x-hub-signature-256"),
            header("x-github-event"),
            guid,
            &signed,
            body,
        )
        .await
    {
        Ok(true) => (StatusCode::ACCEPTED, "queued".into()),
        Ok(false) => (StatusCode::OK, "ignored".into()),
        Err((status, reason)) => {
            tracing::warn!(
                delivery = guid,
                status = status.as_u16(),
                reason,
                "refused a delivery"
            );
            (status, reason)
        }
    };
    metrics::count(Counter::Deliveries, answer.0.as_str());
    answer
}

impl Intake {
    /// Starts the thread that stores deliveries. Those that arrive together share one wait for the disk.
    pub fn start(secret: &str, scratch: PathBuf, queue: Arc<Queue>, stored: Arc<Notify>) -> Self {
        let (writer, mut arrivals) = mpsc::unbounded_channel::<(Delivery, Receipt)>();
        std::thread::spawn(move || {
            let mut batch = Vec::new();
            while arrivals.blocking_recv_many(&mut batch, MAX_BATCH) > 0 {
                let result = queue
                    .add(batch.iter().map(|(delivery, _)| delivery))
                    .map_err(|error| error.to_string());
                for (_, receipt) in batch.drain(..) {
                    receipt.send(result.clone()).ok();
                }
                stored.notify_one();
            }
        });
        Self {
            key: hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()),
            scratch,
            bodies_on_disk: Semaphore::new(MAX_BODIES_ON_DISK),
            large_parse: tokio::sync::Mutex::default(),
            writer,
        }
    }

    /// Whether it was queued.
    async fn accept(
        &self,
        claimed: Option<&str>,
        name: Option<&str>,
        guid: Option<&str>,
        signed: &Signed,
        body: Body,
    ) -> Result<bool, Refusal> {
        let unauthorized = |reason: &str| (StatusCode::UNAUTHORIZED, reason.to_owned());
        let claimed = claimed.ok_or_else(|| {
            unauthorized("no X-Hub-Signature-256; is the App's webhook secret set?")
        })?;
        let mut received = tokio::time::timeout(BODY_TIME, self.read(body))
            .await
            .map_err(|_| {
                (
                    StatusCode::REQUEST_TIMEOUT,
                    "the body came too slowly".to_owned(),
                )
            })??;
        constant_time::verify_slices_are_equal(
            claimed.to_ascii_lowercase().as_bytes(),
            received.signature.as_bytes(),
        )
        .map_err(|_| unauthorized("the signature does not match the webhook secret"))?;
        signed.0.set(()).ok();
        let name = name.ok_or((StatusCode::BAD_REQUEST, "no X-GitHub-Event".to_owned()))?;
        let event = if received.place_on_disk.is_some() {
            let _one_at_a_time = self.large_parse.lock().await;
            tokio::task::block_in_place(|| parse(name, &mut received.body))?
        } else {
            parse(name, &mut received.body)?
        };
        let Some(event) = event else { return Ok(false) };
        let (receipt, stored) = oneshot::channel();
        let delivery = Delivery {
            guid: guid.unwrap_or(&received.signature[..39]).into(),
            event,
        };
        self.writer
            .send((delivery, receipt))
            .map_err(cannot_store)?;
        stored.await.map_err(cannot_store)?.map_err(cannot_store)?;
        Ok(true)
    }

    async fn read(&self, mut body: Body) -> Result<Received<'_>, Refusal> {
        let mut spool = tempfile::spooled_tempfile_in(HELD_IN_MEMORY, &self.scratch);
        let (mut mac, mut size, mut place_on_disk) = (hmac::Context::with_key(&self.key), 0, None);
        loop {
            if body.size_hint().lower().saturating_add(size as u64) > MAX_BODY as u64 {
                return Err((
                    StatusCode::PAYLOAD_TOO_LARGE,
                    "the body is over 25 MB".into(),
                ));
            }
            let Some(frame) = body.frame().await else {
                break;
            };
            let chunk = frame
                .map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?
                .into_data()
                .unwrap_or_default();
            size += chunk.len();
            if size > HELD_IN_MEMORY && place_on_disk.is_none() {
                place_on_disk = Some(self.bodies_on_disk.acquire().await.map_err(cannot_store)?);
            }
            mac.update(&chunk);
            spool.write_all(&chunk).map_err(cannot_store)?;
        }
        Ok(Received {
            body: spool,
            signature: format!("sha256={}", hex(mac.sign().as_ref())),
            place_on_disk,
        })
    }
}

/// The body is JSON, or a form with the JSON in `payload`.
fn parse(name: &str, body: &mut SpooledTempFile) -> Result<Option<Event>, Refusal> {
    let mut bytes = Vec::new();
    body.rewind()
        .and_then(|()| body.read_to_end(&mut bytes))
        .map_err(cannot_store)?;
    let is_form = !bytes.trim_ascii_start().starts_with(b"{");
    let field = is_form
        .then(|| form_urlencoded::parse(&bytes).find(|(name, _)| name == "payload"))
        .flatten();
    Event::parse(
        name,
        field.as_ref().map_or(&bytes, |(_, json)| json.as_bytes()),
    )
    .map_err(|error| {
        (
            StatusCode::BAD_REQUEST,
            format!("the payload is not a valid {name} event: {error}"),
        )
    })
}

fn cannot_store(error: impl std::fmt::Display) -> Refusal {
    (
        StatusCode::SERVICE_UNAVAILABLE,
        format!("cannot store the delivery: {error}"),
    )
}
