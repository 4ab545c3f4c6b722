//! What a sync stores, and how later ones keep it true.

use chrono::{TimeDelta, Utc};

use crate::{Setup, assert_says, run};
use triage_testkit::fake_github::{Closer, INSTALLATION, REPO, Release};

#[test]
fn issues_come_with_comments_closers_originals_and_releases() {
    let setup = Setup::new();
    setup.fill(5, 1);
    {
        let mut world = setup.github.world();
        world.issue((REPO, 1)).closer = Some(Closer::PullRequest(5));
        world.issue((REPO, 2)).closer = Some(Closer::Commit("0a1b2c3".into()));
        world.issue((REPO, 3)).duplicate_of = Some((REPO, 1));
        world.issue((REPO, 4)).author.clear();
        world.issue((REPO, 5)).is_pull_request = true;
        for number in 1..=3 {
            world.close((REPO, number));
        }
        world.repo(REPO).releases = [("v2.0.0-rc1", 1, true), ("v2.0.0", 2, false)]
            .map(|(tag, days, prerelease)| Release {
                tag: tag.into(),
                body: "Links zlib again (#5)".into(),
                published_at: Utc::now() + TimeDelta::days(days),
                prerelease,
            })
            .into();
    }
    let printed = setup.sync();
    assert_says(
        &printed,
        "4 issues and 4 comments (4 issues new or changed)",
    );
    assert_says(&printed, "reading issues: 4");
    for (number, status, via) in [
        (1, "fixed", "/pull/5"),
        (2, "fixed", "/commit/0a1b2c3"),
        (3, "duplicate", "/issues/1"),
    ] {
        let resolution = setup.resolution(number);
        assert_eq!(resolution["status"], status);
        assert_eq!(
            resolution["via"],
            format!("{}/acme/widget{via}", setup.github.api_url)
        );
    }
    assert_eq!(setup.resolution(1)["release"], "v2.0.0");
    assert_eq!(
        setup.json(&["status"])["repositories"][0]["index"],
        "current"
    );
    assert!(setup.github.world().writes().is_empty());
}

#[test]
fn a_later_sync_reads_only_what_changed() {
    let setup = Setup::new();
    setup.fill(250, 1);
    setup.github.world().issue((REPO, 9)).closer = Some(Closer::PullRequest(900));
    setup.github.world().close((REPO, 9));
    setup.sync();
    setup.requests();
    assert_says(&setup.sync(), "(0 issues new or changed)");
    assert_eq!(setup.requests().len(), 5);
    {
        let mut world = setup.github.world();
        world.touch((REPO, 7)).title = "Retitled".into();
        world.touch((REPO, 8)).comments.clear();
        world.touch((REPO, 9)).closed_at = None;
        let (key, _) = world.open(REPO, "New", "It fails too.");
        world.add_comment(key, "visitor", "So it does.");
        world.add_comment(key, "visitor", "Still.");
    }
    setup.sync();
    assert_eq!(setup.requests().len(), 6);
    assert_eq!(setup.stored(), (251, 251));
    assert_eq!(setup.json(&["show", "7"])["title"], "Retitled");
    assert_eq!(setup.resolution(9)["status"], "unresolved");
}

#[test]
fn an_issue_that_is_transferred_in_brings_its_old_comments() {
    let setup = Setup::new();
    setup.fill(3, 2);
    let old = setup.github.world().repo(REPO).issues.remove(&1).unwrap();
    setup.sync();
    setup.github.world().repo(REPO).issues.insert(1, old);
    setup.github.world().touch((REPO, 1));
    setup.sync();
    assert_eq!(setup.stored(), (3, 6));
}

#[test]
fn a_full_sync_drops_deleted_and_transferred_issues() {
    let setup = Setup::new();
    setup.fill(3, 1);
    setup.sync();
    {
        let mut world = setup.github.world();
        world.add_repo(200, "acme/other", Some(INSTALLATION));
        world.issue((REPO, 1)).deleted = true;
        world.transfer((REPO, 2), 200);
    }
    assert_says(&run(setup.command().arg("--full"), 0), "2 removed");
    assert_eq!(setup.stored(), (1, 1));
}

#[test]
fn a_renamed_repository_answers_to_both_names() {
    let setup = Setup::new();
    setup.fill(2, 1);
    setup.github.world().rename(REPO, "acme/gadget");
    assert_says(&setup.sync(), "Synced acme/gadget: 2 issues");
    assert_eq!(setup.json(&["show", "1"])["repo"], "acme/gadget");
}
