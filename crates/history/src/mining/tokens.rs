//! Reduces a sentence to the plain words and placeholders that cues are written in, and reads its links.

use std::sync::LazyLock;

use regex::Regex;
use triage_engine::github_names::locate;
use url::Url;

use crate::duplicate;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"`[^`]+`",
        r"https?://[!#-'*-;=?-_a-z~]*[0-9A-Za-z/_=-]",
        r"(?:[0-9A-Za-z_.-]+/[0-9A-Za-z_.-]+)?#[0-9]+",
        r"[0-9A-Za-z_.-]+/[0-9A-Za-z_.-]+@[0-9a-f]{7,}",
        r"(?:--?|[@/])?[0-9A-Za-z_]+(?:[-'’./=][0-9A-Za-z_]+)*",
        r"[,:，：；;]",
        r"[\u{3400}-\u{9fff}]+",
    ];
    Regex::new(&kinds.join("|")).expect("a valid pattern")
});

/// The repository that a thread is in, which short links are relative to.
pub struct Repo<'a> {
    /// Such as `https://github.com`.
    site: &'a str,
    name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Change,
    Issue,
    /// `#12`.
    Either,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub target: Target,
    url: String,
    /// Where its placeholder is among the words.
    pub at: usize,
}

#[derive(Default)]
pub struct Tokens {
    pub words: String,
    pub links: Vec<Link>,
    /// Each with the place of its placeholder.
    pub versions: Vec<(usize, String)>,
    pub mentions: Vec<String>,
}

impl<'a> Repo<'a> {
    pub fn of(thread_url: &'a str) -> Self {
        let repo = locate(thread_url).unwrap_or_default().0;
        let site = thread_url
            .split_once(&format!("/{repo}/"))
            .unwrap_or_default()
            .0;
        Self { site, name: repo }
    }

    pub fn is_on(&self, host: &str) -> bool {
        Url::parse(self.site).is_ok_and(|site| site.host_str() == Some(host))
    }

    pub fn is_owned_by(&self, owner: &str) -> bool {
        self.name
            .split_once('/')
            .is_some_and(|(own, _)| own.eq_ignore_ascii_case(owner))
    }

    pub fn is_project(&self, word: &str) -> bool {
        self.name
            .rsplit('/')
            .next()
            .is_some_and(|name| name.eq_ignore_ascii_case(word))
    }

    fn link(&self, token: &str) -> Option<(Target, String)> {
        let url = |repo: &str, kind: &str, id: &str| {
            let repo = if repo.is_empty() { &self.name } else { repo };
            format!("{}/{repo}/{kind}/{id}", self.site)
        };
        if token.contains("://") {
            let is_change = ["/pull/", "/commit/", "/merge_requests/"]
                .iter()
                .any(|part| token.contains(part));
            let target = if is_change {
                Target::Change
            } else {
                locate(token).map(|_| Target::Issue)?
            };
            return Some((target, token.split('#').next()?.into()));
        }
        if let Some((repo, number)) = token.split_once('#') {
            return Some((Target::Either, url(repo, "issues", number)));
        }
        let (repo, hash) = token.split_once('@').unwrap_or(("", token));
        let is_hash = (7..=40).contains(&hash.len())
            && hash
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
            && hash.contains(char::is_alphabetic)
            && hash.contains(char::is_numeric);
        is_hash.then(|| (Target::Change, url(repo, "commit", hash)))
    }
}

impl Link {
    pub fn is_commit(&self) -> bool {
        self.url.contains("/commit/")
    }

    pub fn as_issue(&self) -> Option<String> {
        (self.target != Target::Change).then(|| self.url.clone())
    }

    pub fn as_change(&self) -> Option<String> {
        match self.target {
            Target::Change => Some(self.url.clone()),
            Target::Either => Some(self.url.replace("/issues/", "/pull/")),
            Target::Issue => None,
        }
    }
}

pub fn read(sentence: &str, home: &Repo) -> Tokens {
    let mut tokens = Tokens::default();
    let mut previous = "";
    let sentence = duplicate::mask_other_senses(sentence);
    for found in TOKEN.find_iter(&sentence) {
        let token = found.as_str();
        let is_pull_number = matches!(previous, "PR" | "pr") && token.parse::<u32>().is_ok();
        let is_fix_number = matches!(previous, "in" | "by") && is_bare_fix(&tokens.words, token);
        if is_pull_number || is_fix_number {
            tokens.add(&format!("#{token}"), previous, home);
        } else {
            tokens.add(token, previous, home);
        }
        previous = token;
    }
    tokens
}

/// "Fixed in 5277", but not "fixed in 2019".
fn is_bare_fix(words: &str, token: &str) -> bool {
    let is_number = token
        .parse::<u32>()
        .is_ok_and(|number| number > 99 && !(1990..2040).contains(&number));
    is_number && (words.ends_with("fixed in") || words.ends_with("fixed by"))
}

fn is_version(token: &str) -> bool {
    let rest = token.strip_prefix(['v', 'V']).unwrap_or(token);
    rest.split_once('.').is_some_and(|(major, minor)| {
        major.parse::<u32>().is_ok() && minor.starts_with(|c: char| c.is_ascii_digit())
    })
}

impl Tokens {
    fn add(&mut self, token: &str, previous: &str, home: &Repo) {
        let bare = token.trim_matches('`');
        let is_named = is_version(bare) && home.is_project(previous);
        if is_named {
            self.words.truncate(self.words.rfind(' ').unwrap_or(0));
        }
        if !self.words.is_empty() {
            self.words.push(' ');
        }
        let at = self.words.len();
        let is_one_word = !bare.contains([' ', '#']) || bare == token;
        if let Some((target, url)) = home.link(bare).filter(|_| is_one_word) {
            self.links.push(Link { target, url, at });
            self.words += match target {
                Target::Change => "CHANGE",
                Target::Issue => "ISSUE",
                Target::Either => "REF",
            };
        } else if is_one_word && is_version(bare) {
            self.versions.push((at, bare.into()));
            let is_own = is_named || bare.starts_with(['v', 'V']);
            self.words += if is_own { "RELEASE" } else { "VERSION" };
        } else if let Some(login) = token.strip_prefix('@') {
            let possessive = login.split_once(['\'', '’']);
            self.mentions
                .push(possessive.map_or(login, |(login, _)| login).to_lowercase());
            self.words += if possessive.is_some() {
                "USER s"
            } else {
                "USER"
            };
        } else {
            self.words += &plain(token);
        }
    }
}

fn plain(token: &str) -> String {
    let lower = token.to_lowercase().replace(['\'', '’'], "");
    match lower.as_str() {
        "，" | "；" | ";" => ",".into(),
        "：" => ":".into(),
        "cant" | "cannot" => "can not".into(),
        "wont" => "will not".into(),
        "dont" | "doesnt" | "didnt" | "isnt" | "arent" | "wasnt" | "werent" | "hasnt"
        | "havent" | "couldnt" | "shouldnt" | "wouldnt" => {
            format!("{} not", &lower[..lower.len() - 2])
        }
        "`master`" | "`main`" | "`develop`" => lower.replace('`', ""),
        _ if token.starts_with("http") && token.contains("://") => "LINK".into(),
        _ if token.starts_with(['`', '-']) || token.contains(['_', '/', '=', '.']) => "CODE".into(),
        _ => lower.replace('-', " "),
    }
}
