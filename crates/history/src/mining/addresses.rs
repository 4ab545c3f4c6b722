//! Finds the addresses in a text, and tells whether they all stay within the project.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use regex::Regex;
use url::{Host, Url};

use super::tokens::Repo;
use crate::word_list::is_listed;

/// Sites for reading, where a stranger can put no file. Their subdomains count too.
const MANUALS: &str = "cmake.org developer.mozilla.org doc.qt.io doc.rust-lang.org docs.amd.com \
    docs.docker.com docs.github.com docs.kernel.org docs.nvidia.com docs.oracle.com docs.python.org \
    clang.llvm.org man7.org wikipedia.org";
/// The pages of a repository that can be linked. Attachments and raw files are not among them.
const PAGES: &str = "issues pull pulls discussions commit commits blob blame tree releases tags \
    wiki assets actions labels milestone";
/// A dotted name with one of these endings is a host even with no path after it.
const DOMAINS: &str = "com net org io dev ai co me info biz xyz top site online club link click \
    live shop store cloud tech pro page pw tk ml ga cf gq gg ly tv us uk de fr nl eu ru su cn \
    jp kr br nz onion example invalid";
/// A dotted name before a slash is a host, unless it ends like a folder or a file.
const EXTENSIONS: &str = "cpp hpp cxx dir framework xcodeproj git txt log json toml yaml yml conf \
    cmake lock bin lib dll exe old bak egg mdb keys js";

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        // The target of a Markdown or HTML link, which may be relative.
        r#"(?:\]\( ?<?|\b(?:href|src) ?= ?["']?|\n \[[^\]\n]+\]: <?)(?<target>[^\s"'<>)]*/[^\s"'<>)]*)"#,
        r#"(?<url>\b[a-z][a-z0-9+]*:[/\\]{2}[^\s"'<>`)\]]*|\bhttps?:[^\s"'<>`)\]]+)"#,
        r"(?<share>(?:^|[\s`])\\\\[a-z0-9])",
        // GitHub links `owner/name#1`, `owner/name@0a1b2c3` and `owner@0a1b2c3`.
        r"\b(?<owner>[a-z0-9-]+)(?:/[\w.-]+#[0-9]+|(?:/[\w.-]+)?@[0-9a-f]{7,40})\b",
        r#"(?<name>[\w-]+(?:\.[\w-]+)+)(?<rest>(?::[0-9]+)?(?:/[^\s"'<>`)\]]*)?)"#,
    ];
    // ASCII classes compile much faster than Unicode ones.
    let pattern = kinds.join("|").replace(r"\b", r"(?-u:\b)");
    Regex::new(&pattern.replace(r"\w", "a-z0-9_")).expect("a valid pattern")
});

/// For each address in a normalized text, whether it is allowed.
pub fn check<'a>(text: &'a str, repo: &'a Repo) -> impl Iterator<Item = bool> + 'a {
    ADDRESS.captures_iter(text).filter_map(move |found| {
        if let Some(url) = found.name("target").or(found.name("url")) {
            return Some(is_allowed(url.as_str(), repo));
        }
        if let Some(owner) = found.name("owner") {
            return Some(repo.is_owned_by(owner.as_str()));
        }
        let Some(name) = found.name("name") else {
            return Some(false);
        };
        let (before, after) = (&text[..name.start()], &text[name.end()..]);
        let is_in_path = before.ends_with(['/', '.']) && !before.ends_with("//");
        let is_mailbox = before.ends_with('@') && !after.starts_with([':', '/']);
        // Git also takes `host:owner/name`.
        let path = match after
            .strip_prefix(':')
            .filter(|_| repo.is_on(name.as_str()))
        {
            Some(path) => format!("/{}", path.split([' ', '`', '"', '\'']).next()?),
            None => found["rest"].to_owned(),
        };
        let url = format!("https://{}{path}", name.as_str());
        (!is_in_path && !is_mailbox && is_host(name.as_str(), &found["rest"]))
            .then(|| is_allowed(&url, repo))
    })
}

/// Tells a host that is written with no scheme from a file, a module or a version.
fn is_host(name: &str, rest: &str) -> bool {
    if let Ok(address) = name.parse::<Ipv4Addr>() {
        return !rest.is_empty() && address.octets()[0] != 0;
    }
    let ending = name.rsplit('.').next().unwrap_or_default();
    let is_word = ending.len() > 1 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    name.starts_with("www.")
        || is_listed(DOMAINS, ending)
        || is_word && rest.contains('/') && !is_listed(EXTENSIONS, ending)
}

/// Whether a URL leads to the reader's own machine, a page of the project, a screenshot or a manual.
pub fn is_allowed(url: &str, repo: &Repo) -> bool {
    // Parsing resolves `..`, `user@host` and numeric hosts as a browser does.
    let Ok(url) = Url::parse(url.trim_end_matches(['.', ',', ';', ':', '!', '?', '*'])) else {
        return false;
    };
    let host = match url.host() {
        Some(Host::Domain(host)) => host.trim_start_matches("www."),
        Some(Host::Ipv4(address)) => return address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => return address.is_loopback(),
        None => return url.scheme() == "file",
    };
    if !repo.is_on(host) {
        let is_under = |site| {
            host.strip_suffix(site)
                .is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
        };
        return [
            "localhost",
            "127.0.0.1",
            "user-images.githubusercontent.com",
        ]
        .contains(&host)
            || MANUALS.split_whitespace().any(is_under);
    }
    let path: Vec<&str> = url
        .path()
        .split('/')
        .filter(|part| !part.is_empty())
        .collect();
    match path[..] {
        // Replies by e-mail end in a link to `notifications`. Assets are pictures and videos.
        [] | ["notifications", ..] | ["user-attachments", "assets", _] => true,
        [owner] | [owner, _] => repo.is_owned_by(owner),
        [owner, _, page, ..] => {
            // These give a file of any fork or pull request under the project's own name.
            let is_raw = url.query().is_some_and(|query| query.contains("raw"))
                || url.path().ends_with(".patch")
                || url.path().ends_with(".diff");
            repo.is_owned_by(owner) && is_listed(PAGES, page) && !is_raw
        }
    }
}
