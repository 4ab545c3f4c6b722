//! What GitHub has on record: the key, the permissions and events, and the installations.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Report;
use crate::setup::manifest::{EVENTS, OPTIONAL_PERMISSION, PERMISSIONS, all_permissions};
use triage_github::{App, Error, Refusal};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Account {
    login: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Profile {
    slug: String,
    html_url: String,
    owner: Option<Account>,
    #[serde(flatten)]
    grants: Grants,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Installation {
    account: Option<Account>,
    html_url: String,
    suspended_at: Value,
    #[serde(flatten)]
    grants: Grants,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Grants {
    permissions: BTreeMap<String, String>,
    events: Vec<String>,
}

/// Returns the address of the App's settings, if GitHub accepts the key.
pub async fn check(app: &App, report: &mut Report) -> Option<String> {
    let profile: Profile = match app.client.get("/app").await {
        Ok(profile) => profile,
        Err(error) => {
            refused(&error, report);
            return None;
        }
    };
    report.good(
        "key",
        format!("GitHub accepts it for {} (App {})", profile.slug, app.id),
    );
    let organization = profile
        .owner
        .as_ref()
        .filter(|owner| owner.kind == "Organization");
    let owner = organization.map(|owner| format!("organizations/{}/", owner.login));
    let page = format!(
        "{}{}settings/apps/{}",
        app.client.host().web(),
        owner.unwrap_or_default(),
        profile.slug
    );
    check_grants(&profile.grants, &format!("{page}/permissions"), report);
    match app.client.all("/app/installations?per_page=100").await {
        Ok(installations) => check_installations(&profile, &installations, report),
        Err(error) => report.unanswered("installations", &error),
    }
    Some(page)
}

fn refused(error: &Error, report: &mut Report) {
    let fix = match error {
        Error::Refused {
            kind: Refusal::ClockSkew,
            ..
        } => "Set this machine's clock right.",
        Error::Refused {
            kind: Refusal::BadCredentials,
            ..
        }
        | Error::NotFound(_) => {
            "Check that TRIAGE_APP_ID, the key and TRIAGE_GITHUB_API_URL belong to one App, and that the key was not deleted."
        }
        _ => return report.unanswered("key", error),
    };
    report.fault("key", error.to_string(), fix);
}

fn check_grants(grants: &Grants, page: &str, report: &mut Report) {
    let lacking = grants.lacking();
    if lacking.is_empty() {
        report.good(
            "permissions",
            "the App has the permissions and events that it needs",
        );
    } else {
        report.fault(
            "permissions",
            format!("the App lacks {}", lacking.join(", ")),
            format!("Add them at {page}"),
        );
    }
    if let Some(optional) = grants.lacking_optional() {
        report.warning(
            "permissions",
            format!("the App lacks {optional}"),
            format!("Add it at {page}"),
        );
    }
    let needed = |name: &str| {
        all_permissions()
            .find(|needed| needed.0 == name)
            .map_or(0, |needed| rank(needed.1))
    };
    let surplus = grants
        .permissions
        .iter()
        .filter(|(name, level)| rank(level) > needed(name));
    let surplus: Vec<_> = surplus
        .map(|(name, level)| format!("{name}: {level}"))
        .collect();
    if !surplus.is_empty() {
        report.warning(
            "permissions",
            format!("triage does not need {}", surplus.join(", ")),
            format!("Lower them at {page}"),
        );
    }
}

fn check_installations(profile: &Profile, installations: &[Installation], report: &mut Report) {
    const TOPIC: &str = "installations";
    let mut working = 0;
    for installation in installations {
        let owner = installation
            .account
            .as_ref()
            .map_or("an account", |account| &account.login);
        let (page, mut lacking) = (&installation.html_url, installation.grants.lacking());
        lacking.retain(|grant| !profile.grants.lacking().contains(grant));
        if !installation.suspended_at.is_null() {
            report.warning(
                TOPIC,
                format!("the App is suspended for {owner}"),
                format!("Unsuspend it at {page}"),
            );
        } else if !lacking.is_empty() {
            let found = format!("{owner} has not accepted {}", lacking.join(", "));
            report.fault(
                TOPIC,
                found,
                format!("An owner must review the request at {page}"),
            );
        } else {
            working += 1;
            if let (Some(optional), None) = (
                installation.grants.lacking_optional(),
                profile.grants.lacking_optional(),
            ) {
                report.warning(
                    TOPIC,
                    format!("{owner} has not accepted {optional}"),
                    format!("An owner can review the request at {page}"),
                );
            }
        }
    }
    if installations.is_empty() {
        report.warning(
            TOPIC,
            "the App is installed nowhere",
            format!("Install it at {}/installations/new", profile.html_url),
        );
    } else if working > 0 {
        report.good(TOPIC, format!("{working} active"));
    }
}

impl Grants {
    fn rank_of(&self, permission: &str) -> u8 {
        self.permissions
            .get(permission)
            .map_or(0, |level| rank(level))
    }

    fn lacking_optional(&self) -> Option<String> {
        let (name, level, purpose) = OPTIONAL_PERMISSION;
        (self.rank_of(name) < rank(level))
            .then(|| format!("{name}: {level}, which it needs only {purpose}"))
    }

    fn lacking(&self) -> Vec<String> {
        let permissions = PERMISSIONS
            .iter()
            .filter(|(name, level, _)| self.rank_of(name) < rank(level));
        let events = EVENTS
            .iter()
            .filter(|event| !self.events.iter().any(|held| held == *event));
        permissions
            .map(|(name, level, _)| format!("{name}: {level}"))
            .chain(events.map(|event| format!("the event {event}")))
            .collect()
    }
}

fn rank(level: &str) -> u8 {
    match level {
        "read" => 1,
        "write" => 2,
        "admin" => 3,
        _ => 0,
    }
}
