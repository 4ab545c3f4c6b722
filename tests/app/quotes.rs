//! Our comments stop quoting what has been deleted or hidden.

use triage_testkit::app::*;
use triage_testkit::fake_github::{FakeGitHub, IssueKey, REPO};

const SUBJECT: &str = "Cannot build the zorblax plugin: zlib.h is missing";
const REMEDY: &str = "Set the frobnication level to nine; that should fix it.";
const QUOTED: &str = "frobnication level";

/// A running App whose history has a solved thread, and the id of the comment that solved it.
fn with_remedy(repo: i64, body: &str) -> (App, IssueKey, i64) {
    let mut app = App::new(FakeGitHub::start(), &[]);
    let mut world = app.world();
    world.add_repo(200, "other/thing", Some(22));
    world.push(REPO, CONFIG, "search = ['other/thing']");
    let source = world.add_issue(repo, "pioneer", SUBJECT, body);
    let remedy = world.add_comment(source, "maintainer", REMEDY);
    world.add_comment(source, "pioneer", "Thanks, that fixed it!");
    world.close(source);
    drop(world);
    app.run();
    app.wait_until("both have synced", || app.logged("synced").len() == 2);
    (app, source, remedy)
}

fn quoting(app: &App, body: &str) -> IssueKey {
    let key = app.open_in(REPO, SUBJECT, body);
    assert!(app.comment(key).contains(QUOTED), "{}", app.comment(key));
    key
}

fn wait_until_unquoted(app: &App, key: IssueKey) {
    app.wait_until("the quote is gone", || !app.comment(key).contains(QUOTED));
    app.settle();
}

#[test]
fn a_deleted_comment_leaves_ours_in_any_repository_even_under_triage_off() {
    for repo in [REPO, 200] {
        let (app, source, remedy) = with_remedy(repo, MISSING_HEADER);
        let key = quoting(&app, MISSING_HEADER);
        app.say(key, "reporter", "/triage off");
        let aside = app.say(source, "visitor", "Same here.");
        app.happen(|world| world.delete_comment(source, aside));
        assert!(app.logged("comment edited").is_empty());

        app.happen(|world| world.delete_comment(source, remedy));
        wait_until_unquoted(&app, key);
        assert!(app.comment(key).contains("zlib.h"));
        let writes = app.world().writes().len();
        app.happen(|world| world.issue_event(key, "edited"));
        assert_eq!(app.world().writes().len(), writes);
    }
}

#[test]
fn a_deleted_issue_withdraws_a_comment_that_rested_on_it() {
    let unknown = "```\nerror: zorblax plugin registry rejected manifest quuxle_frame_table\n```\n";
    let (app, source, _) = with_remedy(REPO, unknown);
    let key = quoting(&app, unknown);
    app.happen(|world| world.change(source, "deleted", |issue| issue.deleted = true));
    wait_until_unquoted(&app, key);
    assert!(app.comment(key).contains("what it quoted was removed"));
}

#[test]
fn a_deletion_whose_event_was_lost_is_found_by_the_sync() {
    let (mut app, source, remedy) = with_remedy(REPO, MISSING_HEADER);
    let key = quoting(&app, MISSING_HEADER);
    app.world().delete_comment(source, remedy);
    app.restart();
    wait_until_unquoted(&app, key);
}

#[test]
fn a_quote_reached_through_a_duplicate_goes_too() {
    let (app, source, remedy) = with_remedy(200, NO_ERROR);
    app.happen(|world| {
        world.change(source, "edited", |issue| {
            issue.title = "Nothing happens".into()
        })
    });
    let duplicate = app
        .world()
        .add_issue(200, "second", SUBJECT, MISSING_HEADER);
    app.say(duplicate, "maintainer", "Duplicate of #1");
    app.happen(|world| world.close(duplicate));
    let key = quoting(&app, MISSING_HEADER);
    assert!(!app.comment(key).contains(&remedy.to_string()));
    app.happen(|world| world.delete_comment(source, remedy));
    wait_until_unquoted(&app, key);
}
