//! `/triage` and `/triage off`.

use triage_testkit::app::*;
use triage_testkit::fake_github::REPO;

#[test]
fn the_reporter_and_maintainers_may_ask_about_an_old_issue() {
    let app = App::start();
    app.world()
        .repo(REPO)
        .roles
        .extend([("guest".into(), "read"), ("sorter".into(), "triage")]);
    for (author, allowed) in [
        ("stranger", false),
        ("guest", false),
        ("reporter", true),
        ("sorter", true),
        ("maintainer", true),
    ] {
        let key = app.world().open(REPO, TITLE, MISSING_HEADER).0;
        app.world().issue(key).created_at -= chrono::TimeDelta::days(30);
        let command = app.say(key, author, "/triage");
        assert_eq!(
            app.world().bot_comments(key).len(),
            usize::from(allowed),
            "{author}"
        );
        assert_eq!(
            app.world().comment(key, command).reactions == ["+1"],
            allowed,
            "{author}"
        );
    }
}

#[test]
fn a_command_with_nothing_to_say_is_answered_by_a_reaction() {
    let app = App::start();
    let key = app.open(NO_ERROR);
    let command = app.say(key, "reporter", "/triage");
    app.assert_silent(key, "no_error");
    assert_eq!(app.world().comment(key, command).reactions, ["confused"]);
}

#[test]
fn off_holds_until_someone_of_equal_standing_lifts_it() {
    let app = App::start();
    let key = app.open(MISSING_HEADER);
    app.say(key, "stranger", "/triage off");
    app.happen(|world| world.edit(key, MISSING_LIBRARY));
    app.say(key, "maintainer", "/triage off");
    app.happen(|world| world.edit(key, MISSING_HEADER));
    app.say(key, "reporter", "/triage");
    assert!(app.comment(key).contains("-lssl"));
    app.say(key, "maintainer", "/triage");
    assert!(app.comment(key).contains("zlib.h"));
}

#[test]
fn only_a_maintainer_can_bring_back_a_deleted_comment() {
    let app = App::start();
    let key = app.open(MISSING_HEADER);
    let id = app.world().bot_comments(key)[0].id;
    app.happen(|world| world.delete_comment(key, id));
    app.say(key, "reporter", "/triage");
    app.assert_silent(key, "deleted");
    app.say(key, "maintainer", "/triage");
    let id = app.world().bot_comments(key)[0].id;

    // The command is spent.
    app.happen(|world| world.delete_comment(key, id));
    app.happen(|world| world.edit(key, MISSING_LIBRARY));
    app.assert_silent(key, "deleted");
}
