//! Starting, stopping, watching and backing up.

use std::io::Read;
use std::time::Duration;

use triage_testkit::app::*;
use triage_testkit::command::{stderr, stdout};
use triage_testkit::fake_github::{FakeGitHub, Fault, REPO, WEBHOOK_SECRET};

#[test]
fn a_missing_or_wrong_setting_is_named() {
    let app = App::start();
    std::fs::write(app.folder.path().join("notes.txt"), "no key").unwrap();
    for (setting, value, words) in [
        ("TRIAGE_APP_ID", None, "TRIAGE_APP_ID"),
        ("TRIAGE_APP_ID", Some("triage"), "TRIAGE_APP_ID"),
        ("TRIAGE_WEBHOOK_SECRET", Some(""), "TRIAGE_WEBHOOK_SECRET"),
        ("TRIAGE_PRIVATE_KEY_PATH", None, "TRIAGE_PRIVATE_KEY_PATH"),
        ("TRIAGE_PRIVATE_KEY_PATH", Some("absent.pem"), "absent.pem"),
        (
            "TRIAGE_PRIVATE_KEY_PATH",
            Some("notes.txt"),
            "notes.txt is not an RSA private key",
        ),
        ("TRIAGE_DATA_DIR", Some("notes.txt"), "notes.txt"),
        (
            "TRIAGE_LISTEN",
            Some(app.url.trim_start_matches("http://")),
            "TRIAGE_LISTEN",
        ),
        ("TRIAGE_LOG", Some("info"), "a `triage serve` is running"),
    ] {
        let mut command = app.command(&["serve"]);
        let output = command
            .env_remove(setting)
            .envs(value.map(|value| (setting, value)))
            .output()
            .unwrap();
        assert!(
            output.status.code() == Some(2) && stderr(&output).contains(words),
            "{setting}: {}",
            stderr(&output)
        );
    }
}

#[test]
fn sigterm_finishes_what_was_acknowledged() {
    let mut app = App::start_with(&[("TRIAGE_DRAIN_SECONDS", "100")]);
    app.world().fail(
        "POST",
        "/comments",
        1,
        Fault::SlowWork(Duration::from_millis(500)),
    );
    let issues = [(); 3].map(|()| app.world().open(REPO, TITLE, MISSING_HEADER));
    assert!(issues.iter().all(|(_, event)| app.offer(event) == 202));
    assert!(app.terminate());
    assert!(
        issues
            .iter()
            .all(|(key, _)| app.comment(*key).contains("zlib.h"))
    );
}

#[test]
fn logs_and_metrics_tell_what_happened_and_hold_no_secret() {
    let app = App::start();
    let (_, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
    app.deliver(&event);
    app.assert_silent(app.open(NO_ERROR), "no_error");
    assert_eq!(
        app.logged("comment posted")[0]["span"]["delivery"],
        *event.guid
    );
    assert!(
        app.log()
            .iter()
            .all(|line| line["timestamp"].is_string() && line["level"].is_string())
    );
    let log = serde_json::to_string(&app.log()).unwrap();
    assert!(
        ["ghs_", "eyJ", "PRIVATE KEY", WEBHOOK_SECRET]
            .iter()
            .all(|secret| !log.contains(secret))
    );
    let metrics = app.get("/metrics").1;
    for line in [
        "deliveries_total{status=\"202\"} 2",
        "comments_total{action=\"posted\"} 1",
        "silences_total{reason=\"no_error\"} 1",
    ] {
        assert!(metrics.contains(&format!("\ntriage_{line}\n")), "{metrics}");
    }
    assert_eq!((app.get("/healthz").0, app.get("/readyz").0), (200, 200));
}

#[test]
fn a_backup_of_a_running_app_restores_its_memory_and_history() {
    let mut app = App::start();
    let key = app.open(MISSING_HEADER);
    let id = app.world().bot_comments(key)[0].id;
    app.happen(|world| world.delete_comment(key, id));
    let fails = |app: &App, args: &[&str], words: &str| {
        let output = app.triage(args);
        assert!(
            output.status.code() == Some(2) && stderr(&output).contains(words),
            "{}",
            stderr(&output)
        );
    };
    assert!(app.triage(&["backup", "create", "saved"]).status.success());
    fails(&app, &["backup", "create", "saved"], "exists already");
    fails(&app, &["backup", "restore", "saved"], "is running");
    let later = app.open(MISSING_LIBRARY);
    app.kill();
    fails(&app, &["backup", "restore", "saved"], "--replace");
    std::fs::create_dir(app.folder.path().join("damaged")).unwrap();
    std::fs::write(
        app.folder.path().join("damaged/app.sqlite"),
        "not a database at all",
    )
    .unwrap();
    fails(
        &app,
        &["backup", "restore", "damaged", "--replace"],
        "app.sqlite",
    );
    let search =
        |app: &App| stdout(&app.triage(&["search", "--repo", "acme/widget", "build fails"]));
    assert!(search(&app).contains("acme/widget#2"));

    assert!(
        app.triage(&["backup", "restore", "saved", "--replace"])
            .status
            .success()
    );
    assert!(search(&app).contains("acme/widget#1") && !search(&app).contains("acme/widget#2"));
    app.run();
    app.happen(|world| world.edit(key, MISSING_LIBRARY));
    app.assert_silent(key, "deleted");
    app.happen(|world| world.issue_event(later, "opened"));
    app.comment(later);
}

#[test]
fn it_works_with_enterprise_server() {
    let mut app = App::new(FakeGitHub::start_enterprise(), &[]);
    app.run();
    let link = app.world().attach("build.log", MISSING_HEADER);
    app.comment(app.open(&link));
    assert_eq!(
        app.world().writes(),
        ["POST /api/v3/repos/acme/widget/issues/1/comments"]
    );
}

#[test]
fn requests_go_through_https_proxy() {
    let (github, proxy) = (
        FakeGitHub::start(),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let (api, via) = (
        github.api_url.replace("http:", "https:"),
        format!("http://{}", proxy.local_addr().unwrap()),
    );
    let mut app = App::new(
        github,
        &[("TRIAGE_GITHUB_API_URL", &api), ("HTTPS_PROXY", &via)],
    );
    app.spawn(app.command(&["serve"]));
    proxy.set_nonblocking(true).unwrap();
    let mut connection = None;
    app.wait_until("the proxy is asked", || {
        connection = proxy.accept().ok();
        connection.is_some()
    });
    let (mut stream, expected) = (connection.unwrap().0, api.replace("https://", "CONNECT "));
    let mut request = vec![0; expected.len()];
    stream.set_nonblocking(false).unwrap();
    stream.read_exact(&mut request).unwrap();
    assert_eq!(request, expected.as_bytes());
}
