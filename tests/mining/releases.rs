//! The release that a thread names, and who is told to upgrade to it.

use crate::closed;
use triage_testkit::tracker::{SYMBOL_ERROR, Tracker};

#[test]
fn only_a_release_of_the_project_that_carries_the_fix_is_named() {
    let cases = [
        ("maintainer", "This was released in v1.4.0.", Some("v1.4.0")),
        ("maintainer", "Viewer 1.4 contains the fix.", Some("1.4")),
        ("maintainer", "已在1.4.0版本修复", Some("1.4.0")),
        (
            "releases[bot]",
            "This issue has been resolved in version 1.4.0",
            Some("1.4.0"),
        ),
        ("visitor", "Will it be included in 1.4.0?", None),
        ("maintainer", "It is not included in 1.4.0.", None),
        ("maintainer", "The fix is not in 1.4.0.", None),
        ("maintainer", "The warning was fixed in GCC 9.2.", None),
    ];
    let threads = cases.iter().zip(1..).map(|((login, body, _), number)| {
        closed(number, &[("maintainer", "Fixed by #15."), (login, body)])
    });
    let tracker = Tracker::with(threads);
    for ((_, body, release), number) in cases.iter().zip(1..) {
        assert_eq!(
            tracker.resolution(number, &[])["release"].as_str(),
            *release,
            "{body}"
        );
    }
}

#[test]
fn upgrading_is_advice_only_for_an_older_version() {
    let tracker = Tracker::with([closed(1, &[("maintainer", "Fixed in v1.10.0.")])]);
    for (version, upgrade) in [
        ("viewer 1.9.2", true),
        ("viewer 1.10.0", false),
        ("", false),
    ] {
        let result = tracker.explain(&format!("No start\n\n{version}\n\n{SYMBOL_ERROR}"));
        let resolution = &result["related"][0]["resolution"];
        assert_eq!(resolution["release"], "v1.10.0");
        assert_eq!(resolution["upgrade"] == true, upgrade, "{version}");
    }
}
