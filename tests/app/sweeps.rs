//! What leaves the server's history, and when a sweep counts as done.

use triage_testkit::app::*;
use triage_testkit::command::json;
use triage_testkit::fake_github::{Fault, REPO};

/// How many issues and comments the history holds.
fn stored(app: &App) -> (u64, u64) {
    let status = json(&app.triage(&["index", "status", "--format", "json"]));
    let count = |name: &str| status["repositories"][0][name].as_u64().unwrap();
    (count("issues"), count("comments"))
}

#[test]
fn a_hidden_comment_leaves_the_history_though_its_event_does_not_say_so() {
    let app = App::start();
    let key = app.open_in(REPO, "Where are the docs?", "I looked in the wiki.");
    let id = app.say(key, "visitor", "Try my download.");
    let late = app.world().comment_event(key, id, "created");
    assert_eq!(stored(&app), (1, 1));
    app.happen(|world| world.hide_comment(key, id, true));
    app.deliver(&late);
    assert_eq!(stored(&app), (1, 0));
}

#[test]
fn an_interrupted_sweep_stays_due() {
    let mut app = App::start();
    app.wait_until("it has synced", || !app.logged("synced").is_empty());
    let key = app.open_in(REPO, "Where are the docs?", "I looked in the wiki.");
    app.kill();
    let database = rusqlite::Connection::open(app.data_dir().join("app.sqlite")).unwrap();
    database
        .execute("UPDATE repositories SET swept_at = 0", [])
        .unwrap();
    let swept_at = || -> i64 {
        let sql = "SELECT swept_at FROM repositories";
        database.query_one(sql, [], |row| row.get(0)).unwrap()
    };
    app.world().issue(key).deleted = true;
    app.world()
        .fail("GET", "/issues/1", usize::MAX, Fault::Status(400));
    app.run();
    let stopped = "the sync stopped, and will go on later";
    app.wait_until("the sweep stops", || !app.logged(stopped).is_empty());
    assert_eq!((swept_at(), stored(&app)), (0, (1, 0)));

    app.world().faults.clear();
    app.restart();
    app.wait_until("the sweep ends", || swept_at() > 0);
    assert_eq!(stored(&app), (0, 0));
}

#[test]
fn an_event_while_issues_is_switched_off_is_no_deletion() {
    let app = App::start();
    let (key, opened) = app.world().open(REPO, TITLE, MISSING_HEADER);
    app.world().repo(REPO).issues_disabled = true;
    app.deliver(&opened);
    assert_eq!(stored(&app), (1, 0));
    app.world().repo(REPO).issues_disabled = false;
    app.happen(|world| world.edit(key, MISSING_HEADER));
    app.comment(key);
}
