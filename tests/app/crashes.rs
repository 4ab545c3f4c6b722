//! A delivery that crashes the server is set aside, and no other is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;

use triage_testkit::app::*;
use triage_testkit::command::json;
use triage_testkit::fake_github::{Fault, IssueKey, REPO};

/// Keeps every job on an issue in hand, by not answering its first request.
struct Held {
    key: IssueKey,
    guid: String,
    path: String,
    holding: Arc<AtomicBool>,
}

impl Held {
    fn open(app: &App, repo: i64) -> Self {
        let (key, event) = app.world().open(repo, TITLE, MISSING_HEADER);
        let path = format!("/repos/{}/issues/{}", app.world().repos[&repo].name, key.1);
        let holding = Arc::new(AtomicBool::new(true));
        let (held_path, holds) = (path.clone(), holding.clone());
        app.world().faults.push(Box::new(move |request| {
            let hold = request.path == held_path && holds.load(Ordering::SeqCst);
            hold.then_some(Fault::SlowAnswer(Duration::from_secs(600)))
        }));
        assert_eq!(app.offer(&event), 202);
        let guid = event.guid;
        let held = Self {
            key,
            guid,
            path,
            holding,
        };
        held.wait_for_try(app, 1);
        held
    }

    fn tries(&self, app: &App) -> usize {
        let world = app.world();
        world
            .requests
            .iter()
            .filter(|request| request.path == self.path)
            .count()
    }

    fn wait_for_try(&self, app: &App, number: usize) {
        app.wait_until("it is in hand", || self.tries(app) >= number);
    }

    fn release(&self) {
        self.holding.store(false, Ordering::SeqCst);
    }
}

fn start() -> App {
    let app = App::start_with(&[("TRIAGE_GITHUB_TIMEOUT_MS", "600000")]);
    app.world().add_repo(200, "other/thing", Some(22));
    app
}

fn unfinished(app: &App) -> Vec<Value> {
    let listed = json(&app.triage(&["queue", "list", "--format", "json"]));
    listed.as_array().unwrap().clone()
}

#[test]
fn two_crashes_set_a_delivery_aside_and_spare_the_one_beside_it() {
    let mut app = start();
    let held = [Held::open(&app, REPO), Held::open(&app, 200)];
    app.crash();
    app.spawn(app.command(&["serve"]));
    app.wait_until("one is in hand again", || {
        held.iter().any(|one| one.tries(&app) == 2)
    });
    // Both are suspects, so only one is in hand at the second crash.
    app.wait_until("it has caught up", || {
        app.get("/metrics").1.contains("triage_catch_ups_total")
    });
    app.crash();
    let [guilty, innocent] = match &held {
        [first, second] if first.tries(&app) == 2 => [first, second],
        [first, second] => [second, first],
    };
    assert_eq!(innocent.tries(&app), 1);

    innocent.release();
    app.run();
    app.comment(innocent.key);
    // Neither catching up nor a restart brings it back.
    app.restart();
    assert_eq!(guilty.tries(&app), 2);
    let [listed] = &unfinished(&app)[..] else {
        panic!("not one delivery")
    };
    assert_eq!(listed["delivery"], *guilty.guid);
    assert_eq!(listed["state"], "failed");
    assert!(listed["error"].as_str().unwrap().contains("crashed twice"));
    app.comment(app.open_in(guilty.key.0, TITLE, MISSING_LIBRARY));

    guilty.release();
    assert!(app.triage(&["queue", "retry"]).status.success());
    app.settle();
    app.comment(guilty.key);
}

#[test]
fn kills_from_outside_are_not_crashes() {
    let mut app = start();
    let held = Held::open(&app, REPO);
    app.crash();
    for number in 2..=4 {
        app.spawn(app.command(&["serve"]));
        held.wait_for_try(&app, number);
        app.kill();
    }
    held.release();
    app.run();
    app.comment(held.key);
    assert!(unfinished(&app).is_empty());
}

#[test]
fn a_stalled_repository_holds_up_no_other_in_its_installation() {
    let app = start();
    app.world().add_repo(
        300,
        "acme/other",
        Some(triage_testkit::fake_github::INSTALLATION),
    );
    let _held = Held::open(&app, REPO);
    let (key, event) = app.world().open(300, TITLE, MISSING_HEADER);
    assert_eq!(app.offer(&event), 202);
    app.wait_until("the other has its comment", || {
        !app.world().bot_comments(key).is_empty()
    });
}
