use serde_json::json;

use triage_testkit::tracker::*;

#[test]
fn the_future_changes_nothing_in_an_earlier_result() {
    let first = issue(1, 2, "Does not start", SYMBOL_ERROR).comment(3, "visitor", "Same here.");
    let vague = issue(2, 4, "Nothing happens", "No window opens.");
    let repeat = issue(3, 5, "Fails at launch", SYMBOL_ERROR);
    let asking = issue(4, 10, "Symbol lookup error", SYMBOL_ERROR);
    let then =
        Tracker::with([first.clone(), vague.clone(), repeat.clone(), asking.clone()]).replayed(4);

    let mut first = first
        .comment(
            11,
            "maintainer",
            "Run `sudo ldconfig` after installing libtiles.",
        )
        .comment(12, "reporter1", "That fixed it, thanks!")
        .fixed(12);
    first.0["labels"] = json!([{"name": "wontfix"}]);
    first.0["state_reason"] = json!("not_planned");
    let now = Tracker::with([
        first,
        vague.comment(11, "reporter2", SYMBOL_ERROR),
        repeat
            .comment(11, "maintainer", "Duplicate of #2")
            .duplicates(11, 2),
        asking
            .comment(10, "maintainer", "Duplicate of #903")
            .duplicates(10, 903),
        issue(5, 11, "Symbol lookup error", SYMBOL_ERROR).fixed(12),
    ]);

    assert_eq!(listed(&then).len(), 2);
    // The weights of words come from the whole index, and move a chance a little.
    let without_chances = |mut result: serde_json::Value| {
        for related in result["related"].as_array_mut().unwrap() {
            related["chance"].take();
        }
        result
    };
    assert_eq!(without_chances(now.replayed(4)), without_chances(then));
    let later = now.replayed(5);
    assert!(listed(&later).contains(&4), "{later}");
    assert_eq!(now.resolution(1, &[])["solved"], true);
}

#[test]
fn what_was_solved_by_then_is_offered_as_solved() {
    let tracker = Tracker::with([
        issue(1, 2, "Does not start", SYMBOL_ERROR).fixed(3),
        issue(2, 4, "Crash", SYMBOL_ERROR),
    ]);
    let result = tracker.replayed(2);
    assert_eq!(
        (
            shown(&result),
            &result["related"][0]["resolution"]["status"]
        ),
        (vec![1], &json!("fixed"))
    );
    assert!(listed(&tracker.replayed(1)).is_empty());
}

#[test]
fn a_duplicate_mark_cannot_reach_a_later_issue() {
    let tracker = Tracker::with([
        issue(1, 2, "Does not start", SYMBOL_ERROR)
            .comment(3, "maintainer", "Duplicate of #3")
            .duplicates(3, 3),
        issue(2, 4, "Crash", SYMBOL_ERROR),
        issue(3, 5, "Crash at launch", SYMBOL_ERROR).fixed(6),
    ]);
    let result = tracker.replayed(2);
    assert_eq!(
        (
            listed(&result),
            &result["related"][0]["resolution"]["solved"]
        ),
        (vec![1], &json!(false))
    );
}

#[test]
fn the_summary_counts_comments_and_gives_examples() {
    let tracker = Tracker::with([
        issue(1, 2, "Does not start", SYMBOL_ERROR).fixed(3),
        issue(2, 4, "Crash", SYMBOL_ERROR),
    ]);
    let summary = succeeds(tracker.run(&["replay", "--repo", REPO]));
    assert!(
        summary.contains("commented on 2 of 6 issues") && summary.contains("solved before: #1"),
        "{summary}"
    );
}

#[test]
fn a_resolution_file_counts_from_the_day_after_its_date() {
    let tracker = Tracker::with([
        issue(1, 2, "Does not start", SYMBOL_ERROR),
        issue(2, 4, "Crash", SYMBOL_ERROR),
        issue(3, 9, "Crash at launch", SYMBOL_ERROR),
    ]);
    let solved = |keys: &str| {
        let file = format!("format = 1\nurl = '{}'\n{keys}", url(1));
        tracker.write("own/1.toml", file);
        [2, 3].map(|number| {
            let result = tracker.replayed_with(number, &["--resolutions", "own"]);
            let mut related = result["related"].as_array().unwrap().iter();
            let first = related.find(|related| related["number"] == 1)?;
            first["resolution"]["solved"].as_bool()
        })
    };
    let dated = "summary = 'Reinstall libtiles.'\ndate = 2024-01-04";
    assert_eq!(solved(dated), [Some(false), Some(true)]);
    assert_eq!(solved("summary = 'Reinstall.'"), [Some(false); 2]);
    assert_eq!(solved("exclude = true"), [None; 2]);
}

#[test]
fn issues_come_oldest_first_and_show_nothing_without_a_comment() {
    let tracker = Tracker::empty();
    let wish = "Feature request: support for animated WebP stickers";
    let body = "It would be nice if the viewer could play animated WebP stickers.";
    succeeds(tracker.import(REPO, [issue(1, 5, wish, body), issue(2, 3, wish, body)]));
    let output = succeeds(tracker.run(&["replay", "--repo", REPO, "--format", "json"]));
    let results: Vec<serde_json::Value> = output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!([&results[0]["number"], &results[1]["number"]], [2, 1]);
    assert_eq!(results[1]["would_comment"], false);
    assert_eq!((listed(&results[1]), shown(&results[1])), (vec![2], vec![]));
}
