//! Our one comment follows the report.

use triage_testkit::app::*;
use triage_testkit::fake_github::{Event, REPO};

#[test]
fn it_is_edited_only_when_the_diagnosis_changes() {
    let app = App::start();
    let key = app.open(&format!("Ubuntu 22.04, gcc 11.4.\n{MISSING_HEADER}"));
    app.happen(|world| {
        world.edit(
            key,
            &format!("Hello all.\n\nUbuntu 22.04, gcc 11.4.\n{MISSING_HEADER}"),
        )
    });
    let quote: String = app
        .comment(key)
        .lines()
        .skip(1)
        .map(|line| format!("> {line}\n"))
        .collect();
    app.say(key, "reporter", &format!("{quote}\nI will try that."));
    assert_eq!(app.world().writes().len(), 1);

    app.happen(|world| world.edit(key, MISSING_LIBRARY));
    let comment = app.comment(key);
    assert!(
        comment.contains("-lssl") && !comment.contains("zlib"),
        "{comment}"
    );
    app.happen(|world| world.issue_event(key, "edited"));
    assert_eq!(app.world().writes().len(), 2);
}

#[test]
fn it_is_withdrawn_and_comes_back_in_the_same_place() {
    let app = App::start();
    let key = app.open(MISSING_HEADER);
    let id = app.world().bot_comments(key)[0].id;
    app.happen(|world| world.edit(key, NO_ERROR));
    let comment = app.comment(key);
    assert!(
        comment.contains("withdrawn") && !comment.contains("zlib"),
        "{comment}"
    );
    app.happen(|world| world.edit(key, MISSING_LIBRARY));
    assert!(app.comment(key).contains("-lssl"));
    assert_eq!(app.world().bot_comments(key)[0].id, id);
}

#[test]
fn removed_text_goes_even_after_a_maintainer_answered_and_closed() {
    let app = App::start();
    let key = app.open(&MISSING_HEADER.replace("src/", "/home/jo-private/"));
    assert!(app.comment(key).contains("jo-private"));
    app.say(key, "maintainer", "That is it.");
    app.happen(|world| world.close(key));
    app.happen(|world| world.edit(key, MISSING_HEADER));
    let comment = app.comment(key);
    assert!(
        comment.contains("zlib.h") && !comment.contains("jo-private"),
        "{comment}"
    );
}

#[test]
fn it_stays_when_the_issue_is_marked_solved() {
    let app = App::start();
    let key = app.open(MISSING_HEADER);
    app.happen(|world| {
        world.change(key, "edited", |issue| {
            issue.title.insert_str(0, "[Solved] ")
        })
    });
    assert!(app.comment(key).contains("zlib.h"));
}

#[test]
fn a_log_counts_in_the_reporters_comments_only() {
    let app = App::start();
    let key = app.open(NO_ERROR);
    app.say(key, "stranger", MISSING_LIBRARY);
    app.assert_silent(key, "no_error");
    let reply = app.say(key, "reporter", MISSING_HEADER);
    assert!(app.comment(key).contains("zlib.h"));
    app.happen(|world| world.edit_comment(key, reply, MISSING_LIBRARY));
    assert!(app.comment(key).contains("-lssl"));
    app.happen(|world| world.delete_comment(key, reply));
    assert!(app.comment(key).contains("withdrawn"));
}

#[test]
fn a_deleted_comment_stays_deleted_whether_or_not_we_hear_of_it() {
    let mut app = App::start();
    for heard in [true, false] {
        let key = app.open(MISSING_HEADER);
        let id = app.world().bot_comments(key)[0].id;
        let deleted = app.world().delete_comment(key, id);
        if heard {
            app.deliver(&deleted);
        }
        app.restart();
        app.happen(|world| world.edit(key, MISSING_LIBRARY));
        app.assert_silent(key, "deleted");
    }
}

#[test]
fn late_events_do_not_bring_back_old_text() {
    let app = App::start();
    let (key, opened) = app.world().open(REPO, TITLE, MISSING_HEADER);
    app.happen(|world| world.edit(key, MISSING_LIBRARY));
    app.deliver(&opened);
    assert!(app.comment(key).contains("-lssl"));
    assert_eq!(app.world().writes().len(), 1);
}

#[test]
fn a_rename_is_followed_even_before_its_event() {
    let app = App::start();
    let (key, opened) = app.world().open(REPO, TITLE, MISSING_HEADER);
    let renamed = app.world().rename(REPO, "acme/gadget");
    app.deliver(&opened);
    app.comment(key);
    app.deliver(&renamed);
    app.happen(|world| world.edit(key, MISSING_LIBRARY));
    assert!(app.comment(key).contains("-lssl"));
}

#[test]
fn a_transferred_issue_gets_no_comment_in_either_place() {
    let app = App::start();
    app.world().add_repo(
        200,
        "acme/other",
        Some(triage_testkit::fake_github::INSTALLATION),
    );
    let (key, opened) = app.world().open(REPO, TITLE, MISSING_HEADER);
    let (moved, transferred) = app.world().transfer(key, 200);
    let mut arrived = app.world().issue_event(moved, "opened").payload;
    arrived["changes"] = serde_json::json!({"old_repository": opened.payload["repository"]});
    for event in [opened, transferred, Event::new("issues", arrived)] {
        app.deliver(&event);
    }
    app.assert_silent(key, "gone");
    app.assert_silent(moved, "backlog");
}
