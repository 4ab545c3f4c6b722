//! Which release carries a fix, and whether the reporter runs an older one.

use triage_engine::diagnosis::{Resolution, Status};
use triage_engine::facts::project_version::{VERSION, reported_version};
use triage_engine::github_names::locate;

use crate::links;
use crate::thread::Release;

type Version = Vec<u64>;

/// The first release whose notes name the fix, or else the first feature release after it.
///
/// A patch release may come from a branch that lacks the fix, so its date alone proves nothing.
pub fn carrying(
    releases: &[Release],
    repo: &str,
    number: u64,
    resolution: &Resolution,
) -> Option<String> {
    let fixed = resolution.date?;
    let via = resolution
        .via
        .as_deref()
        .filter(|_| resolution.status != Status::Duplicate);
    let via = via.unwrap_or_default();
    let pull = locate(via)
        .filter(|(named, _)| named.eq_ignore_ascii_case(repo))
        .map(|(_, number)| number);
    let names = |release: &Release, number: Option<u64>| {
        let notes = release.notes.replace("/pull/", "/issues/");
        links::in_text(&notes, repo).any(|link| Some(link.number) == number)
    };
    let (earlier, later) =
        releases.split_at(releases.partition_point(|release| release.published_at < fixed));
    let series = |release: &Release| {
        parse(&release.tag).map(|version| (version[0], version.get(1).copied()))
    };
    let newest = earlier.iter().filter_map(series).max();
    let in_this_repo = via.is_empty()
        || via
            .to_lowercase()
            .contains(&format!("/{}/", repo.to_lowercase()));
    let by_date = || {
        later
            .iter()
            .find(|release| in_this_repo && series(release) > newest)
    };
    // A thread may point to a pull request long after its release.
    releases
        .iter()
        .find(|release| pull.is_some() && names(release, pull))
        .or_else(|| later.iter().find(|release| names(release, Some(number))))
        .or_else(by_date)
        .map(|release| release.tag.clone())
}

/// Whether the report says that it runs a version of the project older than `release`.
///
/// A version with no name beside it counts only in the project's own tracker.
pub fn is_behind(report: &str, repo: &str, at_home: bool, release: &str) -> bool {
    let project = repo.rsplit('/').next().unwrap_or(repo).to_owned();
    reported_version(report.lines().enumerate(), &[project], at_home)
        .and_then(|(_, version)| parse(version))
        .zip(parse(release))
        .is_some_and(|(reported, release)| reported < release)
}

/// Without trailing zeros, so that 1.2 equals 1.2.0.
fn parse(text: &str) -> Option<Version> {
    let mut version: Version = VERSION
        .find(text)?
        .as_str()
        .split('.')
        .map(|part| part.parse().ok())
        .collect::<Option<_>>()?;
    while version.len() > 2 && version.last() == Some(&0) {
        version.pop();
    }
    Some(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_carries_a_fix_by_its_notes_or_as_the_next_feature_release() {
        let day = |day: i64| chrono::DateTime::from_timestamp(day * 86_400, 0);
        let releases = [
            ("v1.0.0", 1, "#20"),
            ("v1.0.1", 3, "#21, #7"),
            ("v1.1.0", 4, ""),
        ]
        .map(|(tag, published, notes)| Release {
            tag: tag.into(),
            published_at: day(published).unwrap(),
            notes: notes.into(),
        });
        for (number, via, expected) in [
            (5, "a/b/pull/20", Some("v1.0.0")),
            (5, "a/b/pull/21", Some("v1.0.1")),
            (7, "a/b/pull/22", Some("v1.0.1")),
            (5, "a/b/commit/0a1b2c3", Some("v1.1.0")),
            (5, "a/bc/pull/21", None),
        ] {
            let resolution = Resolution {
                status: Status::Fixed,
                solved: true,
                summary: String::new(),
                author: None,
                url: String::new(),
                via: Some(format!("https://github.com/{via}")),
                date: day(2),
                release: None,
                upgrade: false,
                quoted_from: None,
                repeated_in: 0,
            };
            assert_eq!(
                carrying(&releases, "a/b", number, &resolution).as_deref(),
                expected,
                "{via}"
            );
        }
    }

    #[test]
    fn only_an_older_version_of_the_project_is_behind() {
        for (report, behind) in [
            ("viewer 1.9.3 crashes", true),
            ("I am using Viewer v1.9", true),
            ("### Version\n\n1.2.0", true),
            ("Version: 1.10", false),
            ("viewer==1.10.0", false),
            ("viewer 2.0 fails, though viewer 1.2 worked", false),
            ("Python version: 1.5\ncmake 1.1", false),
            ("it crashes after 1.5 seconds", false),
        ] {
            assert_eq!(
                is_behind(report, "example/viewer", true, "v1.10.0"),
                behind,
                "{report}"
            );
        }
        assert!(!is_behind(
            "Version: 1.2",
            "example/viewer",
            false,
            "v1.10.0"
        ));
    }
}
