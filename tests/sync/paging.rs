//! Long listings, limits and interruptions.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use crate::{Setup, assert_says};
use triage_testkit::fake_github::Fault;

fn read_in_bulk(issues: i64) {
    let setup = Setup::new();
    setup.github.world().deepest_page_item = 200;
    setup.github.world().primary_limit.0 = 100_000;
    setup.fill(issues, 2);
    setup.close_all();
    setup.sync();
    assert_eq!(setup.stored(), (issues as u64, 2 * issues as u64));
    assert_eq!(setup.resolution(issues)["status"], "fixed");
    let requests = setup.requests().len() as i64;
    assert!(requests < issues / 19 + 10, "{requests} requests");
}

#[test]
fn listings_go_deeper_than_page_numbers_do() {
    read_in_bulk(650);
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_thousand_issues_are_read_whole() {
    read_in_bulk(100_000);
}

#[test]
fn more_comments_in_one_second_than_can_be_paged_are_read_by_issue() {
    let setup = Setup::new();
    setup.github.world().deepest_page_item = 100;
    setup.fill(3, 150);
    setup.sync();
    assert_eq!(setup.stored(), (3, 450));
}

#[test]
fn a_killed_sync_goes_on_where_it_stopped() {
    let setup = Setup::new();
    setup.fill(450, 1);
    let (reached, has_reached) = mpsc::channel();
    setup.github.world().faults.push(Box::new(move |request| {
        (request.param("page") == Some("4")).then(|| {
            reached.send(()).unwrap();
            Fault::SlowAnswer(Duration::from_secs(600))
        })
    }));
    let mut child = setup.command().stderr(Stdio::null()).spawn().unwrap();
    has_reached.recv_timeout(Duration::from_secs(60)).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(setup.stored(), (300, 0));

    setup.github.world().faults.clear();
    setup.requests();
    assert_says(&setup.sync(), "450 issues and 450 comments (150 issues new");
    let requests = setup.requests();
    assert_eq!(
        requests
            .iter()
            .filter(|path| path.ends_with("/issues"))
            .count(),
        2
    );
}

#[test]
fn limits_and_server_errors_are_waited_out() {
    let setup = Setup::new();
    setup.fill(2, 1);
    setup.close_all();
    {
        let mut world = setup.github.world();
        world.fail("GET", "/comments", 1, Fault::SecondaryLimit(1));
        world.fail("GET", "/issues", 1, Fault::Status(502));
        world.fail("POST", "/graphql", 1, Fault::PrimaryLimit(1));
    }
    assert_eq!(setup.sync().matches("waiting").count(), 3);
    assert_eq!(setup.stored(), (2, 2));
    assert_eq!(setup.resolution(2)["status"], "fixed");
}
