use serde_json::json;

use triage_testkit::tracker::*;

fn broken(number: u64) -> Issue {
    issue(number, 2, "Does not start", SYMBOL_ERROR)
}

/// Writes a maintainer's file about a thread, and returns the arguments that load it.
fn file(tracker: &Tracker, number: u64, keys: &str) -> [&'static str; 2] {
    tracker.write(
        &format!("own/{number}.toml"),
        format!("format = 1\nurl = \"{}\"\n{keys}", url(number)),
    );
    ["--resolutions", "own"]
}

fn explain(tracker: &Tracker, report: &str, files: [&str; 2]) -> serde_json::Value {
    tracker.json(&[
        "explain",
        &tracker.write("report.txt", report),
        files[0],
        files[1],
    ])
}

#[test]
fn a_chain_of_duplicates_leads_to_the_fix() {
    let tracker = Tracker::with([
        broken(1).fixed(3),
        broken(2).duplicates(4, 1),
        broken(3).duplicates(5, 2),
    ]);
    let (original, last) = (tracker.resolution(1, &[]), tracker.resolution(3, &[]));
    assert_eq!(
        (&last["status"], &last["via"]),
        (&json!("duplicate"), &json!(url(2)))
    );
    assert_eq!(
        (&last["summary"], &last["date"]),
        (&original["summary"], &original["date"])
    );
    assert!(last["url"].as_str().unwrap().starts_with(&url(3)));
}

#[test]
fn a_cycle_of_duplicates_ends_unsolved() {
    let tracker = Tracker::with([
        broken(1).duplicates(3, 2),
        broken(2).duplicates(3, 1),
        broken(3).duplicates(3, 3),
    ]);
    for number in 1..=3 {
        assert_eq!(tracker.resolution(number, &[])["solved"], false);
    }
}

#[test]
fn a_duplicate_does_not_quote_another_repository() {
    let tracker = Tracker::with([broken(1).closed(
        4,
        "duplicate_of",
        "https://github.com/example/secret/issues/5",
    )]);
    let secret = broken(5)
        .comment(3, "maintainer", "Fixed by setting `SECRET_FLAG=1`.")
        .fixed(3);
    succeeds(tracker.import("example/secret", [secret]));
    let resolution = tracker.resolution(1, &[]);
    assert_eq!(
        (&resolution["status"], &resolution["solved"]),
        (&json!("duplicate"), &json!(false))
    );
    assert!(!resolution.to_string().contains("SECRET_FLAG"));
}

#[test]
fn maintainers_reword_a_mined_resolution() {
    let tracker = Tracker::with([broken(1), broken(2).duplicates(4, 1)]);
    let files = file(&tracker, 1, "summary = 'Reinstall libtiles.'");
    assert_eq!(tracker.resolution(1, &files)["status"], "answered");
    assert_eq!(
        tracker.resolution(2, &files)["summary"],
        "Reinstall libtiles."
    );
    assert_eq!(
        explain(&tracker, SYMBOL_ERROR, files)["related"][0]["resolution"]["summary"],
        "Reinstall libtiles."
    );
}

#[test]
fn maintainers_exclude_a_thread() {
    let tracker = Tracker::with([broken(1).fixed(3), broken(2)]);
    assert_eq!(
        listed(&explain(
            &tracker,
            SYMBOL_ERROR,
            file(&tracker, 1, "exclude = true")
        )),
        [2]
    );
}

#[test]
fn maintainers_add_a_resolution_with_no_history() {
    let tracker = Tracker::empty();
    let files = file(
        &tracker,
        8,
        "title = 'Stale cache'\nsummary = 'Delete the cache.'\nphrases = ['tile cache is from \"another\" era']",
    );
    let result = explain(
        &tracker,
        "Blank window\n\nIt says: Tile cache is from\n‘another’ era",
        files,
    );
    assert_eq!(
        (shown(&result), &result["would_comment"]),
        (vec![8], &json!(true))
    );
    assert!(listed(&explain(&tracker, SYMBOL_ERROR, files)).is_empty());
}

#[test]
fn a_faulty_file_is_named_with_its_fault() {
    let tracker = Tracker::with([broken(1)]);
    for (keys, fault) in [
        ("sumary = 'x'", "sumary"),
        ("", "1.toml"),
        ("summary = 'x'\ntitle = 't'\nphrases = ['err']", "too short"),
        ("summary = 'x'\nvia = 'javascript:alert(1)'", "https"),
    ] {
        let files = file(&tracker, 1, keys);
        fails_with(
            tracker.run(&["index", "show", "1", "--repo", REPO, files[0], files[1]]),
            fault,
        );
    }
}

#[test]
fn only_a_reporter_on_an_older_version_is_told_to_upgrade() {
    let tracker = Tracker::with([broken(1).fixed(3)]);
    let files = file(
        &tracker,
        1,
        "summary = 'The symbol is exported again.'\nrelease = 'v1.10.0'",
    );
    for (version, upgrade) in [
        ("Version: 1.9.2", true),
        ("viewer 1.10.0", false),
        ("gcc 1.2", false),
    ] {
        let result = explain(
            &tracker,
            &format!("No start\n\n{version}\n\n{SYMBOL_ERROR}"),
            files,
        );
        let resolution = &result["related"][0]["resolution"];
        assert_eq!(
            (&resolution["release"], resolution["upgrade"] == true),
            (&json!("v1.10.0"), upgrade),
            "{version}"
        );
    }
}
