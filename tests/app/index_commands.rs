//! The index commands, on the data directory of a running server.

use serde_json::json;

use triage_testkit::app::*;
use triage_testkit::command::stderr;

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
