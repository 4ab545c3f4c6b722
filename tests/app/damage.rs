//! Databases that are cut short, overwritten or deleted.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use triage_testkit::app::*;
use triage_testkit::command::{stderr, stdout};
use triage_testkit::fake_github::{FakeGitHub, REPO};

const PAGE: u64 = 4096;

fn cut_short(path: &Path) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_len(2 * PAGE + 100).unwrap();
}

fn overwrite_page(path: &Path, page: u64) {
    let file = File::options().write(true).open(path).unwrap();
    file.write_all_at(&[0xa5; PAGE as usize], page * PAGE)
        .unwrap();
}

/// Moves the log into the database, so that damage to the file is damage to the data.
fn checkpoint(path: &Path) {
    let database = rusqlite::Connection::open(path).unwrap();
    let is_busy = database.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
    assert_eq!(is_busy, Ok(false));
}

#[test]
fn a_damaged_queue_is_not_ready() {
    let harms: [fn(&Path); 4] = [
        cut_short,
        |path| overwrite_page(path, 0),
        // The deliveries, and not the table that tests writing.
        |path| overwrite_page(path, 1),
        |path| fs::remove_file(path).unwrap(),
    ];
    for harm in harms {
        let app = App::start();
        app.open(NO_ERROR);
        assert_eq!(app.get("/readyz").0, 200);
        let queue = app.data_dir().join("queue.sqlite");
        checkpoint(&queue);
        harm(&queue);
        app.wait_until("it is not ready", || app.get("/readyz").0 == 503);
        assert!(app.get("/readyz").1.contains("queue.sqlite"));
        assert_eq!(app.get("/healthz").0, 200);
    }
}

#[test]
fn a_damaged_database_stops_the_start_with_advice_that_works() {
    let mut app = App::new(FakeGitHub::start(), &[]);
    let old = app
        .world()
        .add_issue(REPO, "pioneer", "The zorblax is slow", "");
    app.world().issue(old).updated_at -= chrono::TimeDelta::days(1);
    app.run();
    app.wait_until("it has synced", || !app.logged("synced").is_empty());
    type Harm = fn(&Path);
    let harms: [(&str, Harm); 4] = [
        ("history.sqlite", cut_short),
        ("history.sqlite", |path| overwrite_page(path, 0)),
        ("app.sqlite", cut_short),
        ("queue.sqlite", cut_short),
    ];
    for (name, harm) in harms {
        app.kill();
        let path = app.data_dir().join(name);
        checkpoint(&path);
        harm(&path);
        let output = app.triage(&["serve"]);
        let said = stderr(&output);
        assert_eq!(output.status.code(), Some(2), "{said}");
        for words in [
            &format!("{name} is damaged"),
            "triage backup restore",
            "delete this file",
        ] {
            assert!(said.contains(words), "{said}");
        }
        for ending in ["", "-wal", "-shm"] {
            fs::remove_file(app.data_dir().join(format!("{name}{ending}"))).ok();
        }
        app.run();
        app.wait_until("the history is back", || {
            stdout(&app.triage(&["search", "--repo", "acme/widget", "zorblax"]))
                .contains("acme/widget#1")
        });
    }
    app.comment(app.open(MISSING_HEADER));
}

#[test]
fn damage_deep_in_the_history_is_named_and_stops_no_comment() {
    let mut app = App::start();
    app.open(NO_ERROR);
    app.kill();
    let path = app.data_dir().join("history.sqlite");
    checkpoint(&path);
    let root = "SELECT rootpage FROM sqlite_schema WHERE name = 'threads'";
    let page: u32 = rusqlite::Connection::open(&path)
        .unwrap()
        .query_row(root, [], |row| row.get(0))
        .unwrap();
    overwrite_page(&path, u64::from(page) - 1);
    let shown = app.triage(&["index", "show", "1", "--repo", "acme/widget"]);
    assert!(stderr(&shown).contains("history.sqlite is damaged. Stop triage"));

    app.spawn(app.command(&["serve"]));
    let (key, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
    assert_eq!(app.offer(&event), 202);
    app.wait_until("it has a comment", || {
        !app.world().bot_comments(key).is_empty()
    });
}
