//! Logs attached to an issue. They are fetched with no credentials, and only from GitHub's own hosts.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::error::{Error, root_cause};
use crate::host::Host;

/// GitHub's own limit for an upload.
const MAX_BYTES: u64 = 25 << 20;
const MAX_REDIRECTS: usize = 4;

static LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"https?://[^\s<>"'()\[\]`]+"#).expect("valid"));
static UPLOAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^/(user-attachments|[^/]+/[^/]+)/files/[0-9]+/[^/]+$").expect("valid")
});

pub struct Attachments<'a>(pub &'a Host);

impl Attachments<'_> {
    /// The attached logs that a text links to.
    pub fn linked_in(&self, text: &str) -> Vec<Url> {
        let web = self.0.web();
        let links = LINK
            .find_iter(text)
            .filter_map(|link| Url::parse(link.as_str().trim_end_matches(['.', ','])).ok());
        links
            .filter(|url| is_upload(&web, url) && is_log(url))
            .collect()
    }

    /// Downloads into a nameless file in `scratch`. `None` if it is private, too large, gone, or leads elsewhere.
    pub async fn download(&self, url: &Url, scratch: &Path) -> Result<Option<File>, Error> {
        let request = format!("GET {}", url.path());
        match tokio::time::timeout(self.0.timeout * 2, self.fetch(url.clone(), scratch)).await {
            Ok(Ok(file)) => Ok(file),
            Ok(Err(error)) => Err(Error::Failed {
                request,
                message: root_cause(error.as_ref()),
            }),
            Err(_) => Err(Error::NoAnswer {
                request,
                message: "timed out".into(),
            }),
        }
    }

    async fn fetch(&self, mut url: Url, scratch: &Path) -> anyhow::Result<Option<File>> {
        for _ in 0..=MAX_REDIRECTS {
            let mut response = self
                .0
                .http
                .get(url.clone())
                .send()
                .await
                .map_err(reqwest::Error::without_url)?;
            let status = response.status();
            if status.is_redirection() {
                let location = response
                    .headers()
                    .get("location")
                    .and_then(|to| url.join(to.to_str().ok()?).ok());
                match location.filter(|to| is_storage(&self.0.web(), to)) {
                    Some(to) => url = to,
                    None => break,
                }
                continue;
            }
            anyhow::ensure!(!status.is_server_error() && status != 429, "{status}");
            if !status.is_success() || response.content_length() > Some(MAX_BYTES) {
                break;
            }
            let (mut file, mut size) = (tempfile::tempfile_in(scratch)?, 0);
            while let Some(chunk) = response
                .chunk()
                .await
                .map_err(reqwest::Error::without_url)?
            {
                size += chunk.len() as u64;
                if size > MAX_BYTES {
                    return Ok(None);
                }
                file.write_all(&chunk)?;
            }
            file.rewind()?;
            return Ok(Some(file));
        }
        Ok(None)
    }
}

fn is_log(url: &Url) -> bool {
    let path = url.path().to_ascii_lowercase();
    [".txt", ".log", ".gz", ".tgz", ".zip"]
        .iter()
        .any(|ending| path.ends_with(ending))
}

fn is_upload(web: &Url, url: &Url) -> bool {
    url.origin() == web.origin() && url.username().is_empty() && UPLOAD.is_match(url.path())
}

/// Where an upload may redirect to.
fn is_storage(web: &Url, url: &Url) -> bool {
    let storage = match web.host_str() {
        Some("github.com") => "objects.githubusercontent.com".into(),
        host => format!("media.{}", host.unwrap_or_default()),
    };
    is_upload(web, url)
        || url.origin() == web.origin() && url.path().starts_with("/storage/")
        || url.scheme() == "https" && url.port().is_none() && url.host_str() == Some(&storage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_githubs_own_hosts_hold_attachments() {
        let web = Url::parse("https://github.com").unwrap();
        for (url, upload, storage) in [
            (
                "https://github.com/user-attachments/files/12/build.log",
                true,
                true,
            ),
            (
                "https://github.com/acme/widget/files/12/build.log",
                true,
                true,
            ),
            (
                "https://objects.githubusercontent.com/a/b?signature=1",
                false,
                true,
            ),
            (
                "https://github.com/acme/widget/raw/main/build.log",
                false,
                false,
            ),
            (
                "http://github.com/user-attachments/files/12/build.log",
                false,
                false,
            ),
            (
                "https://github.com.example/user-attachments/files/12/build.log",
                false,
                false,
            ),
            (
                "https://github.com@logs.example/user-attachments/files/12/build.log",
                false,
                false,
            ),
            ("https://objects.githubusercontent.com:8443/a", false, false),
        ] {
            let parsed = Url::parse(url).unwrap();
            assert_eq!(
                (is_upload(&web, &parsed), is_storage(&web, &parsed)),
                (upload, storage),
                "{url}"
            );
        }
    }
}
