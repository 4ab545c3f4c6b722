//! Sweeps, and what is deleted, hidden or only out of sight.

use serde_json::json;

use crate::{Setup, assert_says, run};
use triage_testkit::fake_github::{Fault, REPO, REPO_NAME, Response};

fn synced(issues: i64, comments: usize) -> Setup {
    let setup = Setup::new();
    setup.fill(issues, comments);
    setup.sync();
    setup
}

fn sweep(setup: &Setup, code: i32) -> String {
    run(setup.command().arg("--full"), code)
}

fn comment_id(setup: &Setup, place: usize) -> i64 {
    setup.github.world().issue((REPO, 1)).comments[place].id
}

#[test]
fn a_sweep_while_issues_is_switched_off_keeps_the_history() {
    let setup = synced(3, 1);
    setup.github.world().repo(REPO).issues_disabled = true;
    assert_says(&sweep(&setup, 0), "Issues is switched off");
    assert_eq!(setup.stored(), (3, 3));

    // As if it were switched off just after the repository was read.
    let repo = json!({"id": REPO, "full_name": REPO_NAME, "has_issues": true});
    let path = format!("/repos/{REPO_NAME}");
    setup
        .github
        .world()
        .downloads
        .insert(path, Response::json(200, repo));
    assert_says(&sweep(&setup, 0), "Issues is switched off");
    assert_eq!(setup.stored(), (3, 3));
}

#[test]
fn a_sweep_that_loses_access_deletes_nothing() {
    let setup = synced(3, 1);
    let mut is_listed = false;
    setup.github.world().repo(REPO).issues.clear();
    setup.github.world().faults.push(Box::new(move |request| {
        let fault = is_listed.then_some(Fault::Status(404));
        is_listed |= request.path.ends_with("/issues");
        fault
    }));
    sweep(&setup, 2);
    assert_eq!(setup.stored(), (3, 3));
}

#[test]
fn an_issue_that_is_back_is_stored_again_with_its_comments() {
    let setup = synced(3, 2);
    let issues = setup.github.world().repo(REPO).issues.split_off(&2);
    assert_says(&sweep(&setup, 0), "2 removed");
    setup.github.world().repo(REPO).issues.extend(issues);
    setup.sync();
    assert_eq!(setup.stored(), (3, 6));
}

#[test]
fn a_listing_that_lags_does_not_bring_back_a_deleted_issue() {
    let setup = synced(2, 0);
    let listed = setup
        .github
        .world()
        .issue_event((REPO, 2), "opened")
        .payload["issue"]
        .take();
    setup.github.world().issue((REPO, 2)).deleted = true;
    sweep(&setup, 0);
    let path = format!("/repos/{REPO_NAME}/issues");
    setup
        .github
        .world()
        .downloads
        .insert(path, Response::json(200, json!([listed])));
    setup.sync();
    assert_eq!(setup.stored(), (1, 0));
}

#[test]
fn the_next_sync_finishes_an_interrupted_sweep() {
    let setup = synced(250, 0);
    setup.github.world().issue((REPO, 5)).deleted = true;
    setup.github.world().faults.push(Box::new(|request| {
        (request.param("page") == Some("3")).then_some(Fault::Status(400))
    }));
    sweep(&setup, 2);
    setup.github.world().faults.clear();
    setup.requests();
    assert_says(&setup.sync(), "1 removed");
    let mut requests = setup.requests();
    requests.retain(|path| path.contains("/issues") && !path.ends_with("/comments"));
    assert_eq!(
        requests,
        ["issues", "issues/5"].map(|rest| format!("/repos/{REPO_NAME}/{rest}"))
    );
}

#[test]
fn a_hidden_comment_is_left_out_until_it_is_shown_again() {
    let setup = synced(1, 2);
    for (hidden, stored) in [(true, 1), (false, 2), (true, 1)] {
        let id = comment_id(&setup, 0);
        setup.github.world().hide_comment((REPO, 1), id, hidden);
        setup.sync();
        assert_eq!(setup.stored(), (1, stored));
    }
    // GitHub's count is now 1, and so is the number stored.
    let id = comment_id(&setup, 1);
    setup.github.world().delete_comment((REPO, 1), id);
    setup.sync();
    assert_eq!(setup.stored(), (1, 0));
}

#[test]
fn a_sweep_finds_a_comment_that_was_hidden_with_no_change_of_time() {
    let setup = synced(3, 1);
    setup.github.world().issue((REPO, 1)).comments[0].hidden = true;
    sweep(&setup, 0);
    assert_eq!(setup.stored(), (3, 2));
}

#[test]
fn an_import_leaves_out_hidden_comments() {
    let (setup, time) = (Setup::new(), "2026-01-01T00:00:00Z");
    let issue = json!({"number": 1, "title": "Fails", "created_at": time, "comments": [
        {"id": 1, "created_at": time, "minimized": {"reason": null}},
        {"id": 2, "created_at": time, "minimized": null},
    ]});
    let file = setup.data.path().join("threads.jsonl");
    std::fs::write(&file, issue.to_string()).unwrap();
    run(setup.index(&["import", "--repo", REPO_NAME]).arg(file), 0);
    assert_eq!(setup.stored(), (1, 1));
}
