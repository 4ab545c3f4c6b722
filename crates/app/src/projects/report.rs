//! Tells the maintainers of a broken file, in one issue that is kept up to date.

use super::Loaded;
use crate::identity::Identity;
use triage_engine::redact::Redactor;
use triage_github::model::Repository;
use triage_github::{Client, Error, Optional};

const MARKER: &str = "<!-- triage:files -->";
const MAX_FAULTS: usize = 20;
const MAX_FAULT: usize = 600;

pub async fn tell(
    identity: &Identity,
    client: &Client,
    repo: &Repository,
    loaded: &Loaded,
) -> Result<(), Error> {
    let open = client
        .open_issues(repo, identity.login.get().map(String::as_str))
        .await
        .optional()?;
    let mut open = open.into_iter().flatten();
    let report =
        open.find(|issue| issue.body.starts_with(MARKER) && identity.is_author(&issue.author));
    let (title, text) = words(loaded);
    let body = format!("{MARKER}\n{text}");
    match report {
        Some(report) if report.body != body => {
            client.edit_issue(repo, report.number, title, &body).await
        }
        None if !loaded.faults.is_empty() => client.open_issue(repo, title, &body).await,
        _ => Ok(()),
    }
}

fn words(loaded: &Loaded) -> (&'static str, String) {
    if loaded.faults.is_empty() {
        return (
            "triage can use its files in .github again",
            "The files are in order now. This issue can be closed.".into(),
        );
    }
    let faults: Vec<_> = loaded
        .faults
        .iter()
        .take(MAX_FAULTS)
        .map(|fault| Redactor::default().redact(fault))
        .collect();
    let faults: Vec<_> = faults
        .iter()
        .map(|fault| &fault[..fault.floor_char_boundary(MAX_FAULT)])
        .collect();
    // An indented block has no fence for a quoted line to close.
    let faults = textwrap::indent(&faults.join("\n").replace('\r', ""), "    ");
    let meanwhile = match loaded.project {
        Some(_) => "Until this is fixed, triage uses the last good version.",
        None => "There is no earlier good version, so triage stays silent until this is fixed.",
    };
    let text = format!(
        "These files on the default branch have faults:\n\n{faults}\n\n{meanwhile} It reads them again after each push."
    );
    ("triage cannot use its files in .github", text)
}
