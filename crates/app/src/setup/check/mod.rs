//! Checks an App's set-up from end to end. It changes nothing, and one fault does not hide the next.

mod disk;
mod registration;
mod webhook;

use std::path::PathBuf;

use triage_github::{App, Host};

/// The server's settings, any of which may be missing.
pub struct Settings {
    pub app_id: Option<String>,
    pub private_key_path: Option<PathBuf>,
    pub webhook_secret: Option<String>,
    pub data_dir: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Grade {
    Good,
    /// It works, but not as well or as safely as it could.
    Warning,
    Fault,
}

pub struct Observation {
    pub grade: Grade,
    pub topic: &'static str,
    pub found: String,
    pub fix: Option<String>,
}

#[derive(Default)]
struct Report(Vec<Observation>);

impl Report {
    fn good(&mut self, topic: &'static str, found: impl Into<String>) {
        self.add(Grade::Good, topic, found.into(), None);
    }

    fn warning(&mut self, topic: &'static str, found: impl Into<String>, fix: impl Into<String>) {
        self.add(Grade::Warning, topic, found.into(), Some(fix.into()));
    }

    fn fault(&mut self, topic: &'static str, found: impl Into<String>, fix: impl Into<String>) {
        self.add(Grade::Fault, topic, found.into(), Some(fix.into()));
    }

    fn add(&mut self, grade: Grade, topic: &'static str, found: String, fix: Option<String>) {
        self.0.push(Observation {
            grade,
            topic,
            found,
            fix,
        });
    }

    fn unanswered(&mut self, topic: &'static str, error: &triage_github::Error) {
        self.fault(
            topic,
            error.to_string(),
            "Check TRIAGE_GITHUB_API_URL, HTTPS_PROXY and the network, and try again.",
        );
    }
}

pub async fn check(settings: &Settings, host: Host) -> anyhow::Result<Vec<Observation>> {
    let mut report = Report::default();
    let app = sign_in(settings, host, &mut report);
    if let Some(app) = &app
        && let Some(page) = registration::check(app, &mut report).await
    {
        webhook::check(app, settings.webhook_secret.as_deref(), &page, &mut report).await?;
    }
    disk::check_data_dir(&settings.data_dir, &mut report);
    Ok(report.0)
}

fn sign_in(settings: &Settings, host: Host, report: &mut Report) -> Option<App> {
    for (name, is_set) in [
        ("TRIAGE_APP_ID", settings.app_id.is_some()),
        (
            "TRIAGE_PRIVATE_KEY_PATH",
            settings.private_key_path.is_some(),
        ),
        ("TRIAGE_WEBHOOK_SECRET", settings.webhook_secret.is_some()),
    ] {
        if !is_set {
            let fix = "Load the file that `triage app create` wrote: set -a; . ./triage.env";
            report.fault("settings", format!("{name} is not set"), fix);
        }
    }
    let (id, key) = (
        settings.app_id.as_ref()?,
        settings.private_key_path.as_ref()?,
    );
    let Ok(id) = id.trim().parse() else {
        let fix = "Use the App ID from the App's settings on GitHub, not its client ID.";
        report.fault(
            "settings",
            format!("TRIAGE_APP_ID is {id:?}, which is not a number"),
            fix,
        );
        return None;
    };
    let app = App::new(host, id, key).inspect_err(|error| {
        let fix = match error.downcast_ref::<std::io::Error>().map(std::io::Error::kind) {
            Some(std::io::ErrorKind::PermissionDenied) => "Make the user that runs the server the key's owner, with chown.",
            Some(_) => "Correct TRIAGE_PRIVATE_KEY_PATH. A relative path starts at the working directory.",
            None => "Generate a private key in the App's settings on GitHub, and use that file unchanged.",
        };
        report.fault("key", format!("{error:#}"), fix);
    });
    disk::check_private("key", key, "600", report);
    app.ok()
}
