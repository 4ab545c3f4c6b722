//! Credentials, and servers that give less than github.com does.

use serde_json::json;

use crate::{Setup, assert_says, run};
use triage_testkit::fake_github::{
    self, APP_ID, Closer, FakeGitHub, Fault, REPO, REPO_NAME, Response,
};

#[test]
fn an_app_reads_a_private_repository_on_an_enterprise_server() {
    let setup = Setup::with(FakeGitHub::start_enterprise());
    setup.fill(1, 1);
    setup.github.world().repo(REPO).private = true;
    setup.github.world().issue((REPO, 1)).closer = Some(Closer::PullRequest(2));
    setup.github.world().close((REPO, 1));
    let mut command = setup.index(&["sync", REPO_NAME]);
    assert_says(&run(&mut command, 2), "a private one needs a GITHUB_TOKEN");
    command.env("TRIAGE_APP_ID", APP_ID.to_string());
    assert_says(&run(&mut command, 2), "TRIAGE_PRIVATE_KEY_PATH");

    let key = setup.data.path().join("key.pem");
    std::fs::write(&key, fake_github::private_key_pem()).unwrap();
    run(command.env("TRIAGE_PRIVATE_KEY_PATH", key), 0);
    assert_eq!(setup.resolution(1)["status"], "fixed");
    assert_eq!(setup.json(&["status"])["repositories"][0]["public"], false);
}

#[test]
fn a_public_repository_needs_no_token() {
    let setup = Setup::new();
    setup.fill(2, 1);
    assert_says(
        &run(&mut setup.index(&["sync", REPO_NAME]), 0),
        "GITHUB_TOKEN is not set",
    );
    assert_eq!(setup.stored(), (2, 2));
}

#[test]
fn a_bad_name_or_token_is_named_and_stores_nothing() {
    let setup = Setup::new();
    assert_says(&run(&mut setup.index(&["sync", "widget"]), 2), "OWNER/NAME");
    assert!(setup.requests().is_empty());
    let printed = run(setup.command().env("GITHUB_TOKEN", "expired"), 2);
    assert_says(&printed, "is GITHUB_TOKEN valid?");
    assert_eq!(setup.data.path().read_dir().unwrap().count(), 0);
}

#[test]
fn what_a_server_withholds_is_named_and_read_when_it_can_be() {
    let setup = Setup::new();
    setup.fill(2, 1);
    {
        let mut world = setup.github.world();
        world.issue((REPO, 1)).closer = Some(Closer::PullRequest(3));
        world.close((REPO, 1));
        world.fail("POST", "/graphql", 1, Fault::Status(404));
        world.fail("GET", "/releases", 1, Fault::Status(403));
    }
    let printed = setup.sync();
    assert_says(&printed, "duplicate marks were not read");
    assert_says(&printed, "releases were not read");
    assert_eq!(setup.stored(), (2, 2));
    assert!(!setup.sync().contains("not read"));
    assert_eq!(setup.resolution(1)["status"], "fixed");
}

#[test]
fn a_field_that_the_server_lacks_is_left_out_of_the_query() {
    let setup = Setup::new();
    setup.fill(1, 0);
    let error = json!({"message": "Field 'duplicateOf' doesn't exist on type 'Issue'"});
    let refusal = Response::json(200, json!({"errors": [error]}));
    setup
        .github
        .world()
        .downloads
        .insert("/graphql".into(), refusal);
    setup.sync();
    let world = setup.github.world();
    let queries = world
        .requests
        .iter()
        .filter(|request| request.path == "/graphql");
    let asks_for_it: Vec<_> = queries
        .map(|request| request.json()["query"].to_string().contains("duplicateOf"))
        .collect();
    assert_eq!(asks_for_it, [true, false]);
}

#[test]
fn without_the_repository_wide_listing_comments_are_read_by_issue() {
    let setup = Setup::new();
    setup.fill(3, 2);
    setup
        .github
        .world()
        .fail("GET", "/issues/comments", 1, Fault::Status(404));
    assert_says(&setup.sync(), "read issue by issue");
    assert_eq!(setup.stored(), (3, 6));
}

#[test]
fn a_server_that_lists_the_newest_first_is_still_read_whole() {
    let setup = Setup::new();
    let page = |numbers: [u64; 2]| {
        numbers.map(|number| json!({"number": number, "title": "Fails", "comments": 0, "created_at": format!("2024-01-0{number}T00:00:00Z")}))
    };
    let mut first = Response::json(200, json!(page([4, 3])));
    first.headers.push((
        "link",
        format!("<{}/older?page=2>; rel=\"next\"", setup.github.api_url),
    ));
    {
        let mut world = setup.github.world();
        world
            .downloads
            .insert(format!("/repos/{REPO_NAME}/issues"), first);
        world
            .downloads
            .insert("/older".into(), Response::json(200, json!(page([2, 1]))));
    }
    setup.sync();
    assert_eq!(setup.stored(), (4, 0));
}

#[test]
fn a_new_token_is_given_time_to_replicate_and_then_kept() {
    let setup = Setup::new();
    setup.fill(2, 1);
    setup.github.world().token_lag = chrono::TimeDelta::milliseconds(400);
    let key = setup.data.path().join("key.pem");
    std::fs::write(&key, fake_github::private_key_pem()).unwrap();
    let mut command = setup.index(&["sync", REPO_NAME]);
    command.env("TRIAGE_APP_ID", APP_ID.to_string());
    run(command.env("TRIAGE_PRIVATE_KEY_PATH", key), 0);
    assert_eq!(setup.stored(), (2, 2));
    let requests = setup.requests();
    let mut later = requests
        .iter()
        .skip_while(|path| !path.ends_with("/issues"));
    assert!(later.all(|path| !path.ends_with("/access_tokens")));
}

#[test]
fn a_repository_that_does_not_say_it_is_public_is_private() {
    for (visibility, public) in [(json!(null), false), (json!("public"), true)] {
        let setup = Setup::new();
        let repo = json!({"id": REPO, "full_name": REPO_NAME, "visibility": visibility});
        let path = format!("/repos/{REPO_NAME}");
        setup
            .github
            .world()
            .downloads
            .insert(path, Response::json(200, repo));
        setup.sync();
        assert_eq!(setup.json(&["status"])["repositories"][0]["public"], public);
    }
}

#[test]
fn links_that_lead_in_a_circle_end_the_listing() {
    let setup = Setup::new();
    let page = |next: &str| {
        let link = format!("<{}{next}>; rel=\"next\"", setup.github.api_url);
        Response::json(200, json!([])).with("link", link)
    };
    setup.github.world().downloads.extend([
        (format!("/repos/{REPO_NAME}/releases"), page("/a")),
        ("/a".into(), page("/b")),
        ("/b".into(), page("/a")),
    ]);
    setup.sync();
    assert!(setup.requests().ends_with(&["/a".into(), "/b".into()]));
}
