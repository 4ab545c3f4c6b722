//! The index commands, on the data directory of a running server.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use triage_testkit::app::*;
use triage_testkit::command::{stderr, stdout};
use triage_testkit::fake_github::REPO;

#[test]
fn the_server_follows_an_import_a_rebuild_and_a_removal() {
    let app = App::start();
    let run = |args: &[&str]| {
        let output = app.triage(&[args, &["--repo", "acme/widget"]].concat());
        assert!(output.status.success(), "{args:?}: {}", stderr(&output));
    };
    let cites_import = || app.comment(app.open(MISSING_HEADER)).contains("issues/500");
    let thread = json!({
        "number": 500, "title": TITLE, "body": MISSING_HEADER, "created_at": "2020-01-01T00:00:00Z",
        "state": "closed", "closing_url": "https://github.com/acme/widget/pull/501",
    });
    let file = app.folder.path().join("threads.jsonl");
    std::fs::write(&file, thread.to_string()).unwrap();

    assert!(!cites_import());
    run(&["index", "import", file.to_str().unwrap()]);
    assert!(cites_import());
    run(&["index", "rebuild"]);
    run(&["index", "status"]);
    run(&["replay"]);
    assert!(cites_import());
    run(&["index", "remove"]);
    assert!(!cites_import());
}

#[test]
fn an_import_that_waits_on_its_pipe_holds_up_nothing() {
    let app = App::start();
    let mut import = app.command(&["index", "import", "--repo", "other/thing", "-"]);
    let import = import.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut import = import.spawn().unwrap();
    let mut pipe = import.stdin.take().unwrap();
    // More than a pipe holds, so the import has begun to read by the end of the loop.
    for number in 1..=100 {
        let body = "Words. ".repeat(1000);
        let thread = json!({"number": number, "title": TITLE, "body": body, "created_at": "2020-01-01T00:00:00Z"});
        writeln!(pipe, "{thread}").unwrap();
    }
    app.comment(app.open(MISSING_HEADER));
    assert!(app.logged("will try again").is_empty());
    drop(pipe);
    assert!(stdout(&import.wait_with_output().unwrap()).contains("Imported 100 issues"));
}

#[test]
fn comments_go_on_while_another_process_writes_the_history() {
    let app = App::start();
    let writer = rusqlite::Connection::open(app.data_dir().join("history.sqlite")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let (key, event) = app
        .world()
        .open(REPO, "The zorblax build fails", MISSING_HEADER);
    assert_eq!(app.offer(&event), 202);
    app.wait_until("it has a comment", || {
        !app.world().bot_comments(key).is_empty()
    });
    writer.execute_batch("COMMIT").unwrap();
    app.settle();
    let found = app.triage(&["search", "--repo", "acme/widget", "zorblax"]);
    assert!(stdout(&found).contains("acme/widget#1"));
    app.comment(key);
}
