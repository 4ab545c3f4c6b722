//! Takes personal details and secrets out of text that is to be committed as an example.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use triage_engine::redact::Redactor;

static HOME: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?i)(?<root>[/\\](?:home|Users|media|Documents and Settings)[/\\]+)(?<name>[^/\\\s"'`:]+(?: \w+[/\\])?)"#,
    )
});
static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\b(?<name>[\w.+-]+)@[A-Za-z][\w-]*(?:\.[\w-]+)*"));

/// Each keeps its form, so that the pattern is generalised as it would be from the original.
static STAND_INS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"://(?:\[redacted\]@|[^/\s@]+@)?[A-Za-z][\w-]*(?:\.[\w-]+)+", "://example.com"),
        (r"(?i)\b(?:[\w-]+\.)+(?:com|org|net|edu|io|cloud|local|lan|internal|corp|onion)(?<end>:\d|[\s,;)'\x22]|$)", "example.com${end}"),
        // Those that begin with 0 or 127 are nobody's, and may be a version.
        (r"\b(?:[1-9]\d?|1[013-9]\d|12[0-689]|2\d\d)(?:\.\d{1,3}){3}\b", "192.0.2.1"),
        (r"(?i)\[[0-9a-f]{1,4}:[0-9a-f:]*:[0-9a-f]*:[0-9a-f:]+\]", "[2001:db8::1]"),
        (r"(?i)\b(?:[0-9a-f]{1,4}:){2,}(?::[0-9a-f]{1,4})+\b|\b(?:[0-9a-f]{1,4}:){5,7}[0-9a-f]{1,4}\b", "[redacted]"),
    ]
    .map(|(pattern, stand_in)| (regex(pattern), stand_in))
    .into()
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// `report` is all the text around the line: a user name that it gives away goes wherever it stands.
pub fn scrub(line: &str, report: &str) -> String {
    static LONG_RUN: LazyLock<Regex> = LazyLock::new(|| regex(r"\b[0-9A-Za-z]{32,}\b"));
    let mut text = Redactor::default().redact(line);
    text = STAND_INS.iter().fold(text, |text, (regex, stand_in)| {
        regex.replace_all(&text, *stand_in).into_owned()
    });
    let home = |groups: &Captures<'_>| {
        let name = &groups["name"];
        format!(
            "{}user{}",
            &groups["root"],
            &name[name.trim_end_matches(['/', '\\']).len()..]
        )
    };
    text = HOME.replace_all(&text, home).into_owned();
    let login = |groups: &Captures<'_>| {
        if groups[0].contains("@GLIBC") {
            groups[0].to_owned()
        } else {
            "user@example.com".to_owned()
        }
    };
    text = LOGIN.replace_all(&text, login).into_owned();
    // Keys, hashes and account addresses.
    let run = |groups: &Captures<'_>| match groups[0].contains(|c: char| c.is_ascii_digit()) {
        true => "0123456789abcdef".repeat(2),
        false => groups[0].to_owned(),
    };
    text = LONG_RUN.replace_all(&text, run).into_owned();
    user_names(report).iter().fold(text, |text, name| {
        let word = regex(&format!(r"\b{}\b", regex::escape(name)));
        word.replace_all(&text, "[redacted]").into_owned()
    })
}

fn user_names(report: &str) -> Vec<&str> {
    const NOBODY: [&str; 12] = [
        "user", "root", "admin", "runner", "build", "builder", "ubuntu", "git", "test", "dev",
        "app", "node",
    ];
    let named = HOME.captures_iter(report).chain(
        LOGIN
            .captures_iter(report)
            .filter(|groups| !groups[0].contains("@GLIBC")),
    );
    let names = named
        .filter_map(|groups| Some(groups.name("name")?.as_str().trim_end_matches(['/', '\\'])));
    let mut names: Vec<_> = names
        .filter(|name| (3..40).contains(&name.len()) && !NOBODY.contains(name))
        .collect();
    names.sort_unstable();
    names.dedup();
    names.truncate(50);
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_and_their_machines_are_not_named() {
        for (line, scrubbed) in [
            ("v0.17.0.1 on 127.0.0.1:80", "v0.17.0.1 on 127.0.0.1:80"),
            (
                "no lock in /home/jdoe/x for jdoe",
                "no lock in /home/user/x for [redacted]",
            ),
            (
                r"cannot read C:\Users\J Doe\a.txt now",
                r"cannot read C:\Users\user\a.txt now",
            ),
            (
                "mail j.doe@firm.example from 10.1.2.3:25",
                "mail user@example.com from 192.0.2.1:25",
            ),
            (
                "GET https://me:pw@ci.firm.example/a on db1.firm.internal:5432",
                "GET https://example.com/a on example.com:5432",
            ),
            (
                "token=abcd1234 for std::vector at 10:11:12",
                "token=[redacted] for std::vector at 10:11:12",
            ),
        ] {
            assert_eq!(scrub(line, line), scrubbed);
        }
    }
}
