//! The browser's part of the manifest flow: a page that posts the manifest to GitHub, and one that GitHub returns to.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Query, State};
use axum::response::Html;
use axum::routing::get;
use html_escape::{encode_double_quoted_attribute, encode_text};
use http::StatusCode;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use url::Url;

use super::manifest::{Manifest, all_permissions};

const GOODBYE_TIME: Duration = Duration::from_secs(2);

pub struct Pages {
    /// Holds the flow's secret, so that no other site or user can learn it from the page.
    pub start_url: String,
    returns: mpsc::Receiver<Return>,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<std::io::Result<()>>,
}

/// The browser is back from GitHub, and waits to hear how it ended.
pub struct Return {
    pub code: String,
    pub outcome: oneshot::Sender<Result<(), String>>,
}

struct Flow {
    state: String,
    returns: mpsc::Sender<Return>,
}

#[derive(Deserialize)]
struct Redirect {
    code: String,
    state: String,
}

impl Pages {
    /// `form_url` is GitHub's page for a new App.
    pub async fn open(port: u16, manifest: &Manifest, mut form_url: Url) -> Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
        let (origin, state) = (
            format!("http://{}", listener.local_addr()?),
            crate::random_token()?,
        );
        form_url.query_pairs_mut().append_pair("state", &state);
        let form = form(manifest, &format!("{origin}/created"), &form_url);
        let (sender, returns) = mpsc::channel(1);
        let start_url = format!("{origin}/{state}");
        let router = Router::new()
            .route(&format!("/{state}"), get(form))
            .route("/created", get(created))
            .with_state(Arc::new(Flow {
                state,
                returns: sender,
            }));
        let (stop, stopped) = oneshot::channel();
        let server = axum::serve(listener, router)
            .with_graceful_shutdown(async { stopped.await.unwrap_or(()) });
        Ok(Self {
            start_url,
            returns,
            stop,
            serving: tokio::spawn(server.into_future()),
        })
    }

    pub async fn next_return(&mut self) -> Result<Return> {
        self.returns
            .recv()
            .await
            .context("the local page has stopped")
    }

    /// Lets the last page reach the browser.
    pub async fn close(self) {
        self.stop.send(()).ok();
        tokio::time::timeout(GOODBYE_TIME, self.serving).await.ok();
    }
}

async fn created(
    State(flow): State<Arc<Flow>>,
    Query(redirect): Query<Redirect>,
) -> (StatusCode, Html<String>) {
    if redirect.state != flow.state {
        let text = "<p>This link belongs to another run of <code>triage app create</code>.</p>";
        return (StatusCode::FORBIDDEN, page("Wrong link", text));
    }
    let (outcome, told) = oneshot::channel();
    flow.returns
        .send(Return {
            code: redirect.code,
            outcome,
        })
        .await
        .ok();
    match told
        .await
        .unwrap_or_else(|_| Err("the command has ended".into()))
    {
        Ok(()) => {
            let text = "<p>Its credentials are saved. The terminal shows the next steps.</p>";
            (StatusCode::OK, page("The App is registered", text))
        }
        Err(error) => {
            let text = format!(
                "<p>{}</p><p>Reload this page to try again.</p>",
                encode_text(&error)
            );
            (
                StatusCode::BAD_GATEWAY,
                page("The credentials are not saved", &text),
            )
        }
    }
}

fn form(manifest: &Manifest, redirect_url: &str, form_url: &Url) -> Html<String> {
    let permissions = all_permissions()
        .map(|(name, level, purpose)| format!("<li><b>{name}: {level}</b>, {purpose}</li>"));
    let body = format!(
        r#"<p>GitHub will send its events to <code>{}</code>. The App asks for:</p>
<ul>{}</ul>
<form method="post" action="{}">
<input type="hidden" name="manifest" value="{}">
<button autofocus>Continue on GitHub</button>
</form>"#,
        encode_text(manifest.webhook_url.as_str()),
        permissions.collect::<String>(),
        encode_double_quoted_attribute(form_url.as_str()),
        encode_double_quoted_attribute(&manifest.json(redirect_url).to_string()),
    );
    page("Register triage as a GitHub App", &body)
}

fn page(title: &str, body: &str) -> Html<String> {
    Html(format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>body {{ font: 1rem/1.5 system-ui; max-width: 38rem; margin: 4rem auto; padding: 0 1rem }} button {{ font: inherit; padding: .5rem 1rem }}</style>
<h1>{title}</h1>
{body}
</html>
"#
    ))
}
