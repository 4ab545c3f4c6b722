//! Whether deliveries reach the server, and whether it believes them.

use anyhow::Result;
use aws_lc_rs::hmac;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::Report;
use crate::hex;
use crate::setup::manifest::{is_local, webhook_url};
use triage_github::{App, Optional};

const TOPIC: &str = "webhook";
const PING: &str = r#"{"zen":"Sent by triage app check."}"#;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hook {
    url: Option<String>,
    /// Masked, and absent if there is none.
    secret: Option<String>,
    /// A string or a number.
    insecure_ssl: Value,
}

#[derive(Deserialize)]
struct Delivery {
    status: String,
    status_code: u16,
    delivered_at: String,
}

/// `page` is the App's settings on GitHub.
pub async fn check(app: &App, secret: Option<&str>, page: &str, report: &mut Report) -> Result<()> {
    let hook: Hook = match app.client.get("/app/hook/config").await.optional() {
        Ok(hook) => hook.unwrap_or_default(),
        Err(error) => {
            report.unanswered(TOPIC, &error);
            return Ok(());
        }
    };
    let set_url =
        format!("Turn the webhook on and set its URL to https://YOUR-SERVER/webhook at {page}");
    let Some(given) = hook.url.filter(|url| !url.is_empty()) else {
        report.fault(TOPIC, "the App has no webhook URL", set_url);
        return Ok(());
    };
    if let Err(error) = webhook_url(&given, &app.client.host().web()) {
        report.fault(TOPIC, error.to_string(), set_url);
        return Ok(());
    }
    let url = Url::parse(&given)?;
    if hook.secret.is_none_or(|secret| secret.is_empty()) {
        let fix = format!("Enter the value of TRIAGE_WEBHOOK_SECRET at {page}");
        report.fault(
            TOPIC,
            "the App has no webhook secret, so the server refuses every delivery",
            fix,
        );
    }
    if url.scheme() == "http" && !is_local(&url) {
        report.warning(
            TOPIC,
            "deliveries are not encrypted",
            format!("Use an https:// URL at {page}"),
        );
    } else if hook.insecure_ssl == "1" || hook.insecure_ssl == 1 {
        report.warning(
            TOPIC,
            "GitHub does not verify the server's certificate",
            format!("Enable SSL verification at {page}"),
        );
    }
    if let Some(secret) = secret {
        ping(app, &url, secret, report).await?;
    }
    check_last_delivery(app, page, report).await;
    Ok(())
}

async fn ping(app: &App, url: &Url, secret: &str, report: &mut Report) -> Result<()> {
    let signature = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()),
        PING.as_bytes(),
    );
    let request = crate::setup::direct_client(std::convert::identity)?
        .post(url.clone())
        .timeout(app.client.host().timeout)
        .header("content-type", "application/json")
        .header("x-github-event", "ping")
        .header("x-github-delivery", "triage-app-check")
        .header(
            "x-hub-signature-256",
            format!("sha256={}", hex(signature.as_ref())),
        )
        .body(PING);
    let response = match request.send().await {
        Ok(response) => response,
        Err(error) => {
            let found = format!(
                "no answer from {url}: {}",
                anyhow::Error::new(error).root_cause()
            );
            report.fault(
                TOPIC,
                found,
                "Start the server, and check the name, certificate and proxy in front of it.",
            );
            return Ok(());
        }
    };
    let (status, text) = (response.status(), response.text().await.unwrap_or_default());
    let fix = match status.as_u16() {
        200 if text == "ignored" => {
            report.good(TOPIC, format!("{url} accepts a signed ping"));
            return Ok(());
        }
        401 => {
            "Restart the server with this TRIAGE_WEBHOOK_SECRET, and let the proxy pass the body and headers unchanged."
        }
        300..=399 => "Give GitHub the final address: it follows no redirect.",
        500.. => "Start the server, and check that the proxy forwards to its TRIAGE_LISTEN.",
        _ => "That is not triage's answer. Make the URL lead to the server's /webhook.",
    };
    report.fault(
        TOPIC,
        format!("{url} answers a signed ping with {status}"),
        fix,
    );
    Ok(())
}

/// Only a real delivery shows that GitHub can reach the server and has the same secret.
async fn check_last_delivery(app: &App, page: &str, report: &mut Report) {
    let deliveries: Vec<Delivery> = match app.client.get("/app/hook/deliveries?per_page=1").await {
        Ok(deliveries) => deliveries,
        Err(error) => return report.unanswered(TOPIC, &error),
    };
    let Some(Delivery {
        status,
        status_code,
        delivered_at,
    }) = deliveries.first()
    else {
        return;
    };
    let last = format!("GitHub's last delivery, at {delivered_at},");
    let redeliver = format!("redeliver it at {page}/advanced");
    match status_code {
        200..300 => report.good(TOPIC, format!("{last} was accepted")),
        401 => report.fault(
            TOPIC,
            format!("{last} had a signature that the server refused"),
            format!("Enter the value of TRIAGE_WEBHOOK_SECRET at {page} and {redeliver}"),
        ),
        _ => report.warning(
            TOPIC,
            format!("{last} failed: {status}"),
            format!("If the server was up by then, check the firewall, and {redeliver}"),
        ),
    }
}
