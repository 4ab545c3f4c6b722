//! Each way in which GitHub or the machine can fail, one at a time.

use std::time::Duration;

use triage_testkit::app::*;
use triage_testkit::command::{json, stdout};
use triage_testkit::fake_github::{FakeGitHub, Fault, REPO};

const SECOND: Duration = Duration::from_secs(1);

fn posts(app: &App) -> Vec<std::time::Instant> {
    app.world()
        .requests
        .iter()
        .filter(|request| request.writes() && request.method == "POST")
        .map(|request| request.at)
        .collect()
}

#[test]
fn a_write_with_an_unknown_outcome_is_looked_for_before_it_is_repeated() {
    let app = App::start_with(&[("TRIAGE_GITHUB_TIMEOUT_MS", "2000")]);
    let faults = [
        Fault::StatusAfterWork(502),
        Fault::Status(500),
        Fault::SlowAnswer(SECOND * 3),
        Fault::SlowWork(SECOND * 3),
    ];
    let keys = faults.map(|fault| {
        let (key, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
        app.world()
            .fail("POST", &format!("/issues/{}/comments", key.1), 1, fault);
        assert_eq!(app.offer(&event), 202);
        key
    });
    app.settle();
    assert!(keys.iter().all(|key| app.comment(*key).contains("zlib.h")));
    assert_eq!(app.world().writes().len(), 5);
}

#[test]
fn a_crash_in_mid_write_gives_one_comment() {
    let mut app = App::start_with(&[("TRIAGE_GITHUB_TIMEOUT_MS", "3000")]);
    let (key, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
    app.world()
        .fail("POST", "/comments", 1, Fault::SlowWork(SECOND * 2));
    assert_eq!(app.offer(&event), 202);
    app.wait_until("the write has begun", || !posts(&app).is_empty());
    app.restart();
    app.comment(key);
    assert_eq!(posts(&app).len(), 1);
}

#[test]
fn a_double_is_cleared_away() {
    let app = App::start();
    let key = app.open(MISSING_HEADER);
    let first = app.world().bot_comments(key).remove(0);
    app.world().add_comment(key, &first.author, &first.body);
    app.happen(|world| world.issue_event(key, "edited"));
    assert_eq!(
        app.world()
            .bot_comments(key)
            .iter()
            .map(|comment| comment.id)
            .collect::<Vec<_>>(),
        [first.id]
    );
}

#[test]
fn what_happened_while_we_were_away_is_caught_up_but_not_the_backlog() {
    let mut app = App::new(FakeGitHub::start(), &[]);
    let old = app.world().open(REPO, TITLE, MISSING_HEADER).0;
    app.run();
    let edited = app.open(MISSING_HEADER);
    app.kill();
    let missed = open_unheard(&mut app.world(), MISSING_HEADER);
    app.world().edit(edited, MISSING_LIBRARY);
    app.run();
    app.comment(missed);
    assert!(app.comment(edited).contains("-lssl"));
    app.happen(|world| world.edit(old, MISSING_LIBRARY));
    app.assert_silent(old, "backlog");
}

#[test]
fn a_dropped_delivery_is_noticed_while_running() {
    let app = App::start_with(&[("TRIAGE_CATCH_UP_SECONDS", "1")]);
    let key = open_unheard(&mut app.world(), MISSING_HEADER);
    app.wait_until("it has a comment", || {
        !app.world().bot_comments(key).is_empty()
    });
}

#[test]
fn an_expired_token_is_replaced() {
    let app = App::start();
    app.open(MISSING_HEADER);
    app.world().tokens.clear();
    app.comment(app.open(MISSING_LIBRARY));
}

#[test]
fn only_a_refusal_for_a_lock_is_taken_for_one() {
    let app = App::start_with(&[("TRIAGE_MAX_ATTEMPTS", "1")]);
    let refuse = |message| {
        app.world()
            .fail("POST", "/comments", 1, Fault::Refusal(403, message))
    };
    refuse("Unable to create comment because issue is locked.");
    app.assert_silent(app.open(MISSING_HEADER), "locked");
    refuse("You are blocked from commenting on this issue");
    app.open(MISSING_HEADER);
    assert!(stdout(&app.triage(&["queue", "list"])).contains("You are blocked"));
}

#[test]
fn rate_limits_are_waited_out() {
    for fault in [Fault::SecondaryLimit(2), Fault::PrimaryLimit(3)] {
        let app = App::start_with(&[("TRIAGE_MAX_ATTEMPTS", "1")]);
        app.world().fail("POST", "/comments", 1, fault);
        app.comment(app.open(MISSING_HEADER));
        let posts = posts(&app);
        assert!(
            posts.len() == 2 && posts[1] - posts[0] >= SECOND * 2,
            "{fault:?}: {posts:?}"
        );
    }
}

#[test]
fn writes_are_paced() {
    let app = App::start_with(&[("TRIAGE_WRITE_INTERVAL_MS", "500")]);
    let started = std::time::Instant::now();
    for _ in 0..4 {
        app.open(MISSING_HEADER);
    }
    assert!(posts(&app)[3] - started >= SECOND * 3 / 2);
}

#[test]
fn one_installation_cannot_starve_another() {
    let app = App::start();
    app.world().add_repo(200, "other/thing", Some(22));
    app.world()
        .fail("POST", "/acme/widget/", 1, Fault::SecondaryLimit(3000));
    let limited = [(); 5].map(|()| app.world().open(REPO, TITLE, MISSING_HEADER));
    assert!(limited.iter().all(|(_, event)| app.offer(event) == 202));
    app.wait_until("the limit is hit", || !posts(&app).is_empty());
    let (key, event) = app.world().open(200, TITLE, MISSING_HEADER);
    assert_eq!(app.offer(&event), 202);
    app.wait_until("the other has its comment", || {
        !app.world().bot_comments(key).is_empty()
    });
    assert_eq!(posts(&app).len(), 2);
}

#[test]
fn an_event_that_keeps_failing_is_set_aside_listed_and_retried() {
    let app = App::start_with(&[("TRIAGE_MAX_ATTEMPTS", "2")]);
    app.world().fail("GET", "/issues/1", 2, Fault::Status(500));
    let (failing, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
    app.deliver(&event);
    app.comment(app.open(MISSING_LIBRARY));
    let listed = &json(&app.triage(&["queue", "list", "--format", "json"]))[0];
    assert_eq!(
        (&listed["state"], &listed["subject"]),
        (&"failed".into(), &"acme/widget#1".into())
    );
    assert!(stdout(&app.triage(&["queue", "list"])).contains("500 Injected fault"));
    assert_eq!(
        app.triage(&["queue", "retry", "unknown"]).status.code(),
        Some(2)
    );
    assert!(
        app.triage(&["queue", "retry", &event.guid])
            .status
            .success()
    );
    app.settle();
    app.comment(failing);
}

#[test]
fn a_failed_download_does_not_withdraw_the_comment() {
    let app = App::start();
    let link = app.world().attach("build.log", MISSING_HEADER);
    let key = app.open(&link);
    app.world().fail("GET", "/storage/", 1, Fault::Status(503));
    app.happen(|world| world.edit(key, &format!("The log: {link}")));
    assert_eq!(app.world().writes().len(), 1);
}

#[test]
fn events_alone_are_enough_when_github_shows_nothing() {
    let mut app = App::new(FakeGitHub::start(), &[]);
    app.world().fail("GET", "/", usize::MAX, Fault::Status(404));
    app.run();
    let key = app.world().open(REPO, TITLE, NO_ERROR).0;
    app.happen(|world| {
        world.change(key, "opened", |issue| {
            issue.created_at -= chrono::TimeDelta::days(2000)
        })
    });
    app.say(key, "reporter", MISSING_HEADER);
    assert!(app.comment(key).contains("zlib.h"));
    app.restart();
    app.happen(|world| world.issue_event(key, "opened"));
    assert_eq!(app.world().writes().len(), 1);
    app.happen(|world| world.edit(key, MISSING_LIBRARY));
    assert!(app.comment(key).contains("-lssl"));
}

#[test]
fn a_burst_beyond_the_secondary_limit_is_finished_later() {
    let app = App::start();
    app.world().write_limits = vec![(2, SECOND * 2)];
    let issues = [(); 5].map(|()| app.world().open(REPO, TITLE, MISSING_HEADER));
    assert!(issues.iter().all(|(_, event)| app.offer(event) == 202));
    app.settle();
    assert!(
        issues
            .iter()
            .all(|(key, _)| app.comment(*key).contains("zlib.h"))
    );
}

#[test]
fn a_repository_added_while_we_were_away_keeps_its_backlog() {
    let mut app = App::new(FakeGitHub::start(), &[]);
    app.world().repo(REPO).installation = None;
    app.run();
    app.kill();
    let old = app.world().open(REPO, TITLE, MISSING_HEADER).0;
    std::thread::sleep(SECOND);
    let newer = app.world().open(REPO, TITLE, MISSING_HEADER).0;
    app.world().repo(REPO).installation = Some(triage_testkit::fake_github::INSTALLATION);
    app.run();
    assert!(app.world().bot_comments(old).is_empty() && app.world().bot_comments(newer).is_empty());
}
