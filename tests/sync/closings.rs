//! GraphQL's partial answers, timeouts and refusals.

use serde_json::json;

use crate::{Setup, assert_says, run};
use triage_testkit::fake_github::{Closer, Fault, REPO, REPO_NAME, Response};

/// So many issues, each closed by a pull request.
fn closed(issues: i64) -> Setup {
    let setup = Setup::new();
    setup.fill(issues, 0);
    setup.close_all();
    setup
}

fn is_fixed(setup: &Setup, number: i64) -> bool {
    setup.resolution(number)["via"].is_string()
}

/// The `first` of each query so far.
fn page_sizes(setup: &Setup) -> Vec<u64> {
    let requests = std::mem::take(&mut setup.github.world().requests);
    let sizes = requests
        .iter()
        .map(|request| request.json()["variables"]["first"].as_u64());
    sizes.flatten().collect()
}

#[test]
fn a_partial_page_is_asked_for_again_in_smaller_ones() {
    let setup = closed(12);
    setup.github.world().graphql_heavy_issues = [((REPO, 3), 10), ((REPO, 4), 2)].into();
    assert!(!setup.sync().contains("not read"));
    assert!([3, 4, 12].iter().all(|number| is_fixed(&setup, *number)));
}

#[test]
fn the_cursor_waits_for_an_issue_that_was_lost() {
    for lost in [3, 4] {
        let setup = closed(8);
        setup
            .github
            .world()
            .graphql_heavy_issues
            .insert((REPO, lost), 0);
        assert_says(&setup.sync(), "Resource limits");
        assert!(!is_fixed(&setup, lost) && is_fixed(&setup, 8));
        setup.github.world().graphql_heavy_issues.clear();
        setup.sync();
        assert!(is_fixed(&setup, lost));
    }
}

#[test]
fn no_partial_answer_erases_a_stored_closing() {
    let setup = closed(2);
    setup.sync();
    let sweep = || {
        assert_says(&run(setup.command().arg("--full"), 0), "not read");
        assert!(is_fixed(&setup, 2));
    };
    setup
        .github
        .world()
        .graphql_heavy_issues
        .insert((REPO, 2), 0);
    sweep();
    setup.github.world().graphql_heavy_issues.clear();
    setup.github.world().repo(REPO).private = true;
    setup.github.world().permissions.remove("pull_requests");
    sweep();
    let issues = json!({"pageInfo": {"hasNextPage": false}, "nodes": [{"number": 2, "timelineItems": null}]});
    for data in [
        json!({"repository": {"issues": issues}}),
        json!({"repository": null}),
        json!(null),
    ] {
        let answer = json!({"data": data, "errors": [{"message": "Something went wrong"}]});
        setup
            .github
            .world()
            .downloads
            .insert("/graphql".into(), Response::json(200, answer));
        sweep();
    }
}

#[test]
fn a_complete_answer_withdraws_a_stored_closing() {
    let setup = closed(1);
    setup.sync();
    setup.github.world().touch((REPO, 1)).closer = None;
    setup.sync();
    assert!(!is_fixed(&setup, 1));
}

#[test]
fn without_the_pull_requests_permission_the_rest_is_read_and_those_follow_later() {
    let setup = closed(120);
    {
        let mut world = setup.github.world();
        world.repo(REPO).private = true;
        world.permissions.remove("pull_requests");
        world.issue((REPO, 2)).closer = Some(Closer::Commit("0a1b2c3".into()));
    }
    assert_says(&setup.sync(), "Pull requests: read");
    assert!(is_fixed(&setup, 2) && !is_fixed(&setup, 1));
    assert_eq!(page_sizes(&setup), [50; 3]);
    assert_says(&setup.sync(), "Pull requests: read");
    assert_eq!(page_sizes(&setup), [50; 2]);

    setup
        .github
        .world()
        .permissions
        .insert("pull_requests", "read");
    assert!(!setup.sync().contains("not read"));
    assert!(is_fixed(&setup, 1) && is_fixed(&setup, 70));
}

#[test]
fn a_timeout_shrinks_the_page_at_once() {
    let setup = closed(8);
    setup.github.world().graphql_max_first = 10;
    assert!(!setup.sync().contains("waiting"));
    assert_eq!(page_sizes(&setup), [50, 10]);
    assert!(is_fixed(&setup, 8));

    setup
        .github
        .world()
        .fail("POST", "/graphql", usize::MAX, Fault::Status(504));
    assert_says(&setup.sync(), "not read");
    assert_eq!(page_sizes(&setup), [50, 10, 2, 1]);
}

#[test]
fn a_quota_of_zero_is_not_waited_for() {
    let setup = closed(2);
    assert_says(
        &run(&mut setup.index(&["sync", REPO_NAME]), 0),
        "needs a token",
    );
    assert_eq!(page_sizes(&setup), [0; 0]);

    let refusal = Response::error(403, "API rate limit exceeded")
        .with("x-ratelimit-limit", 0)
        .with("x-ratelimit-remaining", 0)
        .with("x-ratelimit-reset", chrono::Utc::now().timestamp() + 2);
    setup
        .github
        .world()
        .downloads
        .insert("/graphql".into(), refusal);
    let printed = setup.sync();
    assert!(
        printed.contains("not read") && !printed.contains("waiting"),
        "{printed}"
    );

    setup.github.world().downloads.clear();
    setup.sync();
    assert!(is_fixed(&setup, 1));
}
