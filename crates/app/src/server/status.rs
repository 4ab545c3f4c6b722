//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use http::{StatusCode, header};

use super::Service;
use crate::metrics;
use crate::queue::Queue;

const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";

pub fn routes(service: Arc<Service>) -> Router {
    // GitHub being down is no reason to refuse deliveries, so only the disk counts.
    let ready = |State(service)| ask(service, |queue| queue.probe().map(|()| "ready\n".into()));
    let metrics = |State(service)| async {
        let page = ask(service, |queue| {
            Ok(metrics::render(
                queue.count("waiting")?,
                queue.count("failed")?,
            ))
        });
        ([(header::CONTENT_TYPE, PROMETHEUS)], page.await)
    };
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(service)
}

async fn ask(
    service: Arc<Service>,
    question: fn(&Queue) -> Result<String>,
) -> Result<String, (StatusCode, String)> {
    let answer = question(&service.queue);
    answer.map_err(|error| {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            format!("cannot use the queue: {error}\n"),
        )
    })
}
