//! Duplicates that only a comment marks.

use crate::{assert_quotes, closed, mined, open};
use triage_testkit::tracker::{Tracker, url};

#[test]
fn a_duplicate_takes_the_remedy_at_the_end_of_its_chain() {
    let tracker = Tracker::with([
        closed(
            1,
            &[
                ("helper", "Reinstall libtiles."),
                ("reporter", "That worked."),
            ],
        ),
        closed(2, &[("maintainer", "Duplicate of #1")]),
        closed(
            3,
            &[("maintainer", &format!("Closing in favour of {}.", url(2)))],
        ),
        closed(4, &[("maintainer", "和 #3 重复了")]),
    ]);
    for number in 2..=4 {
        let resolution = tracker.resolution(number, &[]);
        assert_quotes(&resolution, "duplicate", 1, "Reinstall libtiles.");
        assert_eq!(resolution["via"], url(number - 1));
        assert_eq!(resolution["solved"], true);
    }
}

#[test]
fn a_cycle_or_a_missing_original_ends_unsolved() {
    let copy = |number, of: u64| closed(number, &[("maintainer", &format!("Dupe of #{of}"))]);
    let tracker = Tracker::with([copy(1, 2), copy(2, 1), copy(3, 1), copy(4, 55)]);
    for number in 1..=4 {
        let resolution = tracker.resolution(number, &[]);
        assert_quotes(&resolution, "duplicate", 1, "A duplicate of #");
        assert_eq!(resolution["solved"], false);
    }
}

#[test]
fn a_denial_or_a_guess_marks_no_duplicate() {
    for thread in [
        closed(1, &[("maintainer", "Not a duplicate of #7.")]),
        closed(1, &[("maintainer", "#7 is a duplicate of this one.")]),
        open(1, &[("maintainer", "Maybe a duplicate of #7?")]),
        open(1, &[("visitor", "Duplicate of #7")]),
    ] {
        assert_quotes(&mined(thread), "unresolved", 0, "");
    }
}

#[test]
fn a_duplicate_keeps_a_remedy_that_was_confirmed_in_it() {
    let talk = [
        ("helper", "Reinstall libtiles."),
        ("reporter", "That worked."),
    ];
    let resolution = mined(open(1, &talk).duplicates(5, 7));
    assert_quotes(&resolution, "duplicate", 1, "Reinstall libtiles.");
    assert_eq!(resolution["solved"], true);
}

#[test]
fn a_duplicate_symbol_or_key_marks_no_duplicate() {
    let comments = [
        "duplicate symbol _foo, see #7",
        "Duplicate key reported in the log of #7",
        "We had duplicate definitions in #7 too.",
        "The entry is duplicated in #7.",
        "符号重复定义 #7",
    ];
    let threads = comments.iter().zip(1..);
    let tracker = Tracker::with(threads.map(|(text, n)| closed(n, &[("maintainer", text)])));
    for (text, number) in comments.iter().zip(1..) {
        let resolution = tracker.resolution(number, &[]);
        assert_ne!(resolution["status"], "duplicate", "{text}");
    }
    let both = "The duplicate symbol makes this a duplicate of #7.";
    assert_eq!(mined(closed(1, &[("maintainer", both)]))["via"], url(7));
}
