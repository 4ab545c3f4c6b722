//! Failed jobs and log files, explained in the step summary.

use serde_json::json;

use crate::runner::{Actions, RUN_ID};
use triage_testkit::app::CONFIG;
use triage_testkit::fake_github::{
    Ending, Event, FakeGitHub, Fault, Job, REPO, REPO_NAME, Response,
};

const LOG: &str = "\u{feff}2026-03-01T10:00:00.1234567Z ##[group]Run make
2026-03-01T10:00:01.1234567Z src/codename/pack.c:4:10: fatal error: zlib.h: No such file or directory
2026-03-01T10:00:01.2234567Z make: *** [Makefile:2: pack.o] Error 1
2026-03-01T10:00:01.3234567Z ##[error]Process completed with exit code 2.
";

/// A run whose first job passed, whose second failed, and whose third still runs. Returns the log's own host.
fn failed_run(actions: &Actions, run: u64, name: &str) -> FakeGitHub {
    let storage = FakeGitHub::start();
    storage
        .world()
        .downloads
        .insert("/log".into(), Response::bytes(200, LOG));
    let jobs = json!({"total_count": 3, "jobs": [
        {"id": 1, "name": "lint", "conclusion": "success"},
        {"id": 2, "name": name, "conclusion": "failure"},
        {"id": 3, "name": "explain", "conclusion": null},
    ]});
    actions.world().downloads.extend([
        (
            format!("/repos/{REPO_NAME}/actions/runs/{run}/jobs"),
            Response::json(200, jobs),
        ),
        (
            format!("/repos/{REPO_NAME}/actions/jobs/2/logs"),
            Response::redirect(302, &format!("{}/log", storage.api_url)),
        ),
    ]);
    storage
}

#[test]
fn another_runs_failure_is_explained_and_the_token_stays_at_github() {
    let actions = Actions::on(FakeGitHub::start());
    let storage = failed_run(&actions, 5, "build <img src=x>\n# @someone");
    actions.world().fail("GET", "/logs", 1, Fault::Status(404));
    let summary = actions
        .run(&Event::new(
            "workflow_run",
            json!({"workflow_run": {"id": 5}}),
        ))
        .summary;
    assert!(
        summary.starts_with("## build &lt;img src=x&gt; \\# `@someone`\n"),
        "{summary}"
    );
    assert!(
        summary.contains("zlib.h") && summary.contains("**Fix:**") && !summary.contains("## lint")
    );
    assert_eq!(storage.world().requests[0].bearer(), None);
    assert!(
        actions
            .world()
            .requests
            .iter()
            .all(|request| request.method == "GET" && request.bearer().is_some())
    );
}

#[test]
fn this_runs_failure_is_explained_with_the_repositorys_redactions() {
    let actions = Actions::on(FakeGitHub::start());
    let _storage = failed_run(&actions, RUN_ID, "build");
    actions.world().push(REPO, CONFIG, "redact = ['codename']");
    let run = actions.try_run(&Event::new("push", json!({})), |command| {
        _ = command.arg("--failed-jobs")
    });
    assert!(
        run.summary.contains("zlib.h") && !run.summary.contains("codename"),
        "{}",
        run.log()
    );
    assert!(run.output.status.success() && !run.saved_cache);
}

#[test]
fn a_log_file_is_explained_even_if_github_is_down() {
    let (actions, log) = (
        Actions::on(FakeGitHub::start()),
        tempfile::NamedTempFile::new().unwrap(),
    );
    std::fs::write(&log, LOG).unwrap();
    actions
        .world()
        .fail("GET", "/", usize::MAX, Fault::Status(503));
    let event = Event::new("pull_request", json!({}));
    let run = actions.try_run(&event, |command| _ = command.arg("--log").arg(log.path()));
    assert!(
        run.output.status.success() && run.summary.contains("zlib.h"),
        "{}",
        run.log()
    );
    actions
        .try_run(&event, |command| _ = command.arg("--log=absent.log"))
        .assert_fails("absent.log");
}

#[test]
fn a_missing_permission_is_named() {
    let actions = Actions::on(FakeGitHub::start());
    actions.world().fail("GET", "/jobs", 1, Fault::Status(403));
    let event = Event::new("workflow_run", json!({"workflow_run": {"id": 5}}));
    actions
        .try_run(&event, |_| {})
        .assert_fails("`actions: read`");
}

/// Explains the first attempt of a run that has these attempts. A job is a name and how it ended.
fn first_attempt(actions: &Actions, attempts: &[&[(&'static str, Ending)]]) -> String {
    let mut ids = 1..;
    let mut job = |&(name, ending)| Job {
        id: ids.next().unwrap(),
        name,
        ending,
        minutes: 10,
        log: LOG,
    };
    let attempts = attempts
        .iter()
        .map(|jobs| jobs.iter().map(&mut job).collect());
    actions
        .world()
        .repo(REPO)
        .runs
        .insert(5, attempts.collect());
    let run = json!({"workflow_run": {"id": 5, "run_attempt": 1}});
    actions.run(&Event::new("workflow_run", run)).summary
}

fn job_names(summary: &str) -> Vec<&str> {
    let lines = summary.lines();
    lines.filter_map(|line| line.strip_prefix("## ")).collect()
}

#[test]
fn the_events_attempt_is_explained_though_the_run_was_repeated() {
    let actions = Actions::on(FakeGitHub::start());
    let first = [("build", Ending::Failed), ("lint", Ending::Passed)];
    let second = [("build", Ending::Passed), ("lint", Ending::Failed)];
    let summary = first_attempt(&actions, &[&first, &second]);
    assert_eq!(job_names(&summary), ["build"]);
}

#[test]
fn a_job_that_timed_out_is_explained_and_a_cancelled_one_is_not() {
    let actions = Actions::on(FakeGitHub::start());
    let jobs = [
        ("stopped", Ending::Cancelled),
        ("slow", Ending::TimedOut),
        ("build", Ending::Failed),
    ];
    let summary = first_attempt(&actions, &[&jobs]);
    assert_eq!(job_names(&summary), ["build", "slow"]);
    let (_, slow) = summary.split_once("## slow").unwrap();
    assert!(slow.contains("This job timed out") && slow.contains("zlib.h"));
    let summary = first_attempt(&actions, &[&jobs[..1]]);
    assert!(summary.starts_with("No job"), "{summary}");
}

#[test]
fn with_no_annotations_a_cancelled_job_is_explained_unless_another_failed() {
    let actions = Actions::on(FakeGitHub::start());
    actions.world().repo(REPO).private = true;
    let jobs = [("slow", Ending::TimedOut), ("build", Ending::Failed)];
    let summary = first_attempt(&actions, &[&jobs[..1]]);
    assert!(
        summary.contains("cancelled, or timed out") && summary.contains("zlib.h"),
        "{summary}"
    );
    assert_eq!(job_names(&first_attempt(&actions, &[&jobs])), ["build"]);
}
