//! How GitHub names repositories and threads.

use anyhow::{Result, ensure};

pub fn check_name(name: &str) -> Result<()> {
    let is_part = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    ensure!(
        name.split_once('/')
            .is_some_and(|(owner, name)| is_part(owner) && is_part(name)),
        "{name:?} is not a repository's name: write it as OWNER/NAME"
    );
    Ok(())
}

/// The `owner/name` and number in the URL of an issue, a pull request or a discussion.
pub fn locate(url: &str) -> Option<(String, u64)> {
    let path = url
        .strip_prefix("https://")
        .or_else(|| url.strip_prefix("http://"))?;
    let parts: Vec<&str> = path.split(['#', '?']).next()?.split('/').collect();
    match parts[..] {
        [
            _host,
            owner,
            name,
            "issues" | "pull" | "discussions",
            number,
            ..,
        ] => Some((format!("{owner}/{name}"), number.parse().ok()?)),
        _ => None,
    }
}
