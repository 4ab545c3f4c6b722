//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::Router;
use axum::routing::get;
use http::{StatusCode, header};
use tokio::sync::Mutex;

use super::Service;
use crate::metrics;
use crate::queue::Queue;

const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";
/// A check for damage that takes longer than this is not repeated for every request.
const QUICK_CHECK: Duration = Duration::from_millis(100);
const SLOW_CHECK_INTERVAL: Duration = Duration::from_secs(60);

type Answer = Result<String, (StatusCode, String)>;

pub fn routes(service: Arc<Service>) -> Router {
    let (queue, next_check) = (service.queue.clone(), Arc::new(Mutex::new(Instant::now())));
    let ready = move || async move { answer(ready(&queue, &mut *next_check.lock().await)) };
    let metrics = move || async move {
        (
            [(header::CONTENT_TYPE, PROMETHEUS)],
            answer(render_metrics(&service.queue)),
        )
    };
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
}

/// GitHub being down is no reason to refuse deliveries, so only the queue counts.
fn ready(queue: &Queue, next_check: &mut Instant) -> Result<String> {
    let started = Instant::now();
    if started >= *next_check {
        queue.check()?;
        if started.elapsed() > QUICK_CHECK {
            *next_check = Instant::now() + SLOW_CHECK_INTERVAL.min(started.elapsed() * 20);
        }
    }
    queue.probe()?;
    Ok("ready\n".into())
}

fn render_metrics(queue: &Queue) -> Result<String> {
    Ok(metrics::render(
        queue.count("waiting")?,
        queue.count("failed")?,
    ))
}

fn answer(result: Result<String>) -> Answer {
    result.map_err(|error| {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            format!("cannot use the queue: {error:#}\n"),
        )
    })
}
