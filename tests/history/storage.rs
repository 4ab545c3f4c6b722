use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::json;

use triage_testkit::command;
use triage_testkit::tracker::*;

fn leak() -> Issue {
    issue(
        1,
        2,
        "Memory grows during a slideshow",
        "After an hour it has taken 4 GB.",
    )
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn import_takes_gzip_and_what_github_leaves_null() {
    let tracker = Tracker::empty();
    let sparse = json!({
        "number": 5, "title": "Zoom is jerky", "body": null, "user": null, "labels": ["bug", {"name": "ui"}],
        "created_at": "2024-01-01T00:00:00Z", "comments": 3,
    });
    let mut pull = leak();
    pull.0["pull_request"] = json!({});
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    write!(gzip, "\u{feff}{sparse}\r\n\r\n{}", pull.0).unwrap();
    let file = tracker.write("threads.gz", gzip.finish().unwrap());

    let said = succeeds(tracker.run(&["index", "import", "--repo", REPO, &file]));
    assert_eq!(
        said,
        "Imported 1 issue and 0 comments into example/viewer.\nPassed over 1 pull request.\n"
    );
    assert_eq!(tracker.json(&["index", "show", "5"])["url"], url(5));
}

#[test]
fn a_bad_line_is_named_and_changes_nothing() {
    let tracker = Tracker::with([leak()]);
    let before = tracker.json(&["index", "status"]);
    let good = lines([issue(1, 2, "Reworded", ""), issue(2, 3, "New", "")]);
    for (bad, cause) in [
        ("{\"number\": 3", "line 3"),
        ("{\"number\": 3, \"title\": \"x\"}", "created_at"),
        ("[]", "line 3"),
    ] {
        let file = tracker.write("bad.jsonl", format!("{good}{bad}\n"));
        fails_with(
            tracker.run(&["index", "import", "--repo", REPO, &file]),
            cause,
        );
        fails_with(
            tracker.run(&["index", "import", "--repo", "example/new", &file]),
            cause,
        );
    }
    assert_eq!(
        command::json(&tracker.run(&["index", "status", "--format", "json"])),
        before
    );
    assert_eq!(
        tracker.json(&["index", "show", "1"])["title"],
        leak().0["title"]
    );
}

#[test]
fn mistakes_get_a_message_that_names_them() {
    let tracker = Tracker::with([]);
    fails_with(
        tracker.run(&["index", "import", "--repo", REPO, "absent.jsonl"]),
        "absent.jsonl",
    );
    fails_with(tracker.import("viewer", [leak()]), "OWNER/NAME");
    fails_with(
        tracker.run(&["index", "show", "7", "--repo", REPO]),
        "example/viewer#7 is not stored",
    );
    fails_with(
        tracker.run(&["replay", "--repo", "example/other"]),
        "no history of example/other",
    );
    fails_with(tracker.run(&["replay"]), "--repo");
}

#[test]
fn importing_again_replaces_a_thread() {
    let tracker =
        Tracker::with([leak().comment(3, "visitor", "The heap profile blames the prefetcher.")]);
    assert_eq!(tracker.search("prefetcher"), [1]);
    succeeds(tracker.import(
        "Example/Viewer",
        [issue(1, 2, "Stutter between pictures", "")],
    ));
    assert_eq!(tracker.search("stutter"), [1]);
    assert!(tracker.search("prefetcher slideshow").is_empty());
}

#[test]
fn a_missing_damaged_or_outdated_index_is_rebuilt() {
    let tracker = Tracker::with([leak()]);
    let folder = tracker.data_dir().join("search/1");
    let recovers = |harm: &str| {
        assert_ne!(
            tracker.json(&["index", "status"])["repositories"][0]["index"],
            "current",
            "{harm}"
        );
        assert_eq!(tracker.search("slideshow"), [1], "{harm}");
        assert_eq!(
            tracker.json(&["index", "status"])["repositories"][0]["index"],
            "current",
            "{harm}"
        );
    };
    fs::remove_dir_all(&folder).unwrap();
    recovers("missing");

    let meta = fs::read_to_string(folder.join("meta.json")).unwrap();
    fs::write(
        folder.join("meta.json"),
        meta.replace(r#"{\"format\":"#, r#"{\"format\":99"#),
    )
    .unwrap();
    recovers("another format");

    for extension in ["idx", "term", "store", "fast", "bin"] {
        for cut in [false, true] {
            let file = files(&folder)
                .into_iter()
                .find(|file| file.extension().is_some_and(|found| found == extension))
                .unwrap();
            let mut bytes = fs::read(&file).unwrap();
            bytes[8] ^= 0xff;
            fs::write(file, if cut { &bytes[..9] } else { &bytes }).unwrap();
            recovers(extension);
        }
    }
}

#[test]
fn commands_work_side_by_side() {
    let tracker = Tracker::empty();
    let spawn = |args: &[&str]| {
        tracker
            .command(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let import = |number: u64| {
        let file = tracker.write(
            &format!("{number}.jsonl"),
            lines([issue(number, 2, "Slideshow stalls", "")]),
        );
        spawn(&["index", "import", "--repo", REPO, &file])
    };
    for child in [import(1), import(2), import(3)] {
        succeeds(child.wait_with_output().unwrap());
    }
    let (rebuild, search) = (
        ["index", "rebuild"],
        ["search", "slideshow", "--repo", REPO],
    );
    for child in [
        spawn(&rebuild),
        import(4),
        spawn(&search),
        spawn(&rebuild),
        spawn(&search),
    ] {
        succeeds(child.wait_with_output().unwrap());
    }
    assert_eq!(tracker.search("slideshow").len(), 4);
}

#[test]
fn removing_leaves_no_text_and_spares_other_repositories() {
    let tracker = Tracker::with([leak()]);
    succeeds(tracker.import("example/other", [issue(1, 2, "Kept", "")]));
    succeeds(tracker.run(&["index", "remove", "--repo", REPO]));
    let status = succeeds(tracker.run(&["index", "status"]));
    assert!(
        status.contains("example/other") && !status.contains(REPO),
        "{status}"
    );
    assert!(!tracker.data_dir().join("search/1").exists());
    let database = fs::read(tracker.data_dir().join("history.sqlite")).unwrap();
    assert!(!String::from_utf8_lossy(&database).contains("slideshow"));
}

#[test]
fn a_database_from_a_later_release_is_left_alone() {
    let tracker = Tracker::with([]);
    let database = rusqlite::Connection::open(tracker.data_dir().join("history.sqlite")).unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();
    fails_with(tracker.import(REPO, [leak()]), "upgrade triage");
}

#[test]
fn search_works_where_no_index_can_be_written() {
    let tracker = Tracker::with([leak()]);
    fs::remove_dir_all(tracker.data_dir().join("search")).unwrap();
    tracker.write("data/search", "a file in the folder's place");
    assert_eq!(tracker.search("slideshow"), [1]);
}

#[test]
fn explain_creates_no_data_directory() {
    let tracker = Tracker::empty();
    assert!(tracker.explain(SYMBOL_ERROR)["findings"][0].is_object());
    assert!(!tracker.data_dir().exists());
}

#[test]
fn a_checkout_names_its_repository() {
    let tracker = Tracker::with([issue(1, 2, "Does not start", SYMBOL_ERROR).fixed(3)]);
    for args in [
        &["init", "-q"][..],
        &[
            "remote",
            "add",
            "origin",
            "git@github.com:reporter/viewer.git",
        ],
        &[
            "remote",
            "add",
            "project",
            "https://github.com/example/viewer",
        ],
    ] {
        succeeds(
            Command::new("git")
                .args(args)
                .current_dir(tracker.home.path())
                .output()
                .unwrap(),
        );
    }
    let result = command::json(&tracker.run(&[
        "explain",
        "--format",
        "json",
        &tracker.write("log.txt", SYMBOL_ERROR),
    ]));
    assert_eq!(shown(&result), [1]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_data_directory_is_the_platforms() {
    let tracker = Tracker::empty();
    let (home, file) = (
        tracker.home.path(),
        tracker.write("t.jsonl", lines([leak()])),
    );
    for (xdg, folder) in [(None, ".local/share/triage"), (Some("xdg"), "xdg/triage")] {
        let mut import = tracker.command(&["index", "import", "--repo", REPO, &file]);
        import
            .env_remove("TRIAGE_DATA_DIR")
            .env_remove("XDG_DATA_HOME")
            .env("HOME", home);
        import.envs(xdg.map(|xdg| ("XDG_DATA_HOME", home.join(xdg))));
        succeeds(import.output().unwrap());
        assert!(home.join(folder).join("history.sqlite").is_file());
    }
}

#[test]
fn import_reads_a_pipe() {
    let tracker = Tracker::empty();
    let mut import = tracker.command(&["index", "import", "--repo", REPO, "-"]);
    succeeds(command::run_with_input(
        &mut import,
        lines([leak()]).as_bytes(),
    ));
    assert_eq!(tracker.search("slideshow"), [1]);
}

#[test]
fn a_damaged_database_is_named_and_does_not_stop_explain() {
    let tracker = Tracker::empty();
    tracker.write("data/history.sqlite", "not a database ".repeat(100));
    fails_with(tracker.run(&["index", "status"]), "history.sqlite");
    assert!(tracker.explain(SYMBOL_ERROR)["findings"][0].is_object());
}
