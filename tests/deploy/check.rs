//! `triage app check` and `triage app health`, beside a running server.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::process::Output;

use serde_json::{Value, json};

use triage_testkit::app::App;
use triage_testkit::command::{stderr, stdout};
use triage_testkit::fake_github::{Fault, Response, WEBHOOK_SECRET};

fn set_up() -> App {
    let app = App::start();
    std::fs::set_permissions(
        app.folder.path().join("key.pem"),
        Permissions::from_mode(0o600),
    )
    .unwrap();
    let mut world = app.world();
    (world.hook.url, world.hook.secret) = (app.webhook(), Some(WEBHOOK_SECRET.into()));
    world.hook.last_status = Some(202);
    drop(world);
    app
}

fn check(app: &App, settings: &[(&str, &str)]) -> Output {
    app.command(&["app", "check"])
        .envs(settings.iter().copied())
        .output()
        .unwrap()
}

/// There is a line with this grade and these words, and the next says how to fix it.
#[track_caller]
fn assert_finds(output: &Output, grade: &str, found: &str, fix: &str) {
    let text = stdout(output);
    let mut lines = text
        .lines()
        .skip_while(|line| !(line.starts_with(grade) && line.contains(found)));
    assert!(
        lines.nth(1).is_some_and(|line| line.contains(fix)),
        "{text}{}",
        stderr(output)
    );
    assert_eq!(output.status.code(), Some(text.contains("FAIL").into()));
}

fn answer(app: &App, path: &str, body: Value) {
    app.world()
        .downloads
        .insert(path.into(), Response::json(200, body));
}

#[test]
fn a_sound_set_up_passes_and_is_left_unchanged() {
    let app = set_up();
    let output = check(&app, &[]);
    let text = stdout(&output);
    assert!(
        output.status.success() && text.lines().all(|line| line.starts_with("ok")),
        "{text}"
    );
    for topic in ["key", "permissions", "installations", "webhook", "data"] {
        assert!(text.contains(&format!(" {topic}: ")), "{text}");
    }
    assert!(!text.contains(WEBHOOK_SECRET) && app.world().writes().is_empty());
    assert!(
        check(&app, &[("TRIAGE_DATA_DIR", "not/yet")])
            .status
            .success()
    );
    assert!(!app.folder.path().join("not").exists());
}

#[test]
fn each_wrong_setting_comes_with_its_fix() {
    let app = set_up();
    for (name, value, found, fix) in [
        (
            "TRIAGE_APP_ID",
            "Iv1.0",
            "not a number",
            "not its client ID",
        ),
        ("TRIAGE_APP_ID", "7", "401", "belong to one App"),
        (
            "TRIAGE_PRIVATE_KEY_PATH",
            "absent.pem",
            "absent.pem",
            "TRIAGE_PRIVATE_KEY_PATH",
        ),
        (
            "TRIAGE_PRIVATE_KEY_PATH",
            "data/serve.lock",
            "not an RSA private key",
            "Generate a private key",
        ),
        (
            "TRIAGE_WEBHOOK_SECRET",
            "",
            "TRIAGE_WEBHOOK_SECRET is not set",
            "triage.env",
        ),
        (
            "TRIAGE_WEBHOOK_SECRET",
            "another",
            "401",
            "Restart the server",
        ),
        (
            "TRIAGE_DATA_DIR",
            "key.pem/data",
            "not a directory",
            "TRIAGE_DATA_DIR",
        ),
    ] {
        assert_finds(&check(&app, &[(name, value)]), "FAIL", found, fix);
    }
    std::fs::set_permissions(
        app.folder.path().join("key.pem"),
        Permissions::from_mode(0o644),
    )
    .unwrap();
    assert_finds(
        &check(&app, &[]),
        "warn",
        "every user may read",
        "chmod 600",
    );
}

#[test]
fn each_fault_of_the_webhook_comes_with_its_fix() {
    let mut app = set_up();
    app.world().hook.last_status = Some(401);
    assert_finds(
        &check(&app, &[]),
        "FAIL",
        "last delivery",
        "TRIAGE_WEBHOOK_SECRET",
    );
    app.world().hook.secret = None;
    assert_finds(
        &check(&app, &[]),
        "FAIL",
        "no webhook secret",
        "/settings/apps/triage",
    );
    app.world().hook.url = app.url.clone();
    assert_finds(&check(&app, &[]), "FAIL", "404", "/webhook");
    app.world().hook.url = String::new();
    assert_finds(&check(&app, &[]), "FAIL", "no webhook URL", "/webhook");
    app.kill();
    app.world().hook.url = format!("{}/proxy", app.github.api_url);
    app.world().fail("POST", "/proxy", 1, Fault::Status(502));
    assert_finds(&check(&app, &[]), "FAIL", "502", "Start the server");
}

#[test]
fn lacking_the_pull_requests_permission_is_only_a_warning() {
    let app = set_up();
    let installation = json!({
        "id": 11, "account": {"login": "acme"}, "events": ["issues", "issue_comment", "push", "repository"],
        "permissions": {"issues": "write", "contents": "read", "metadata": "read"},
    });
    answer(&app, "/app/installations", json!([installation]));
    let output = check(&app, &[]);
    assert_finds(
        &output,
        "warn",
        "acme has not accepted pull_requests: read",
        "review the request",
    );
    assert!(output.status.success());
    app.world().permissions.remove("pull_requests");
    let output = check(&app, &[]);
    assert_finds(
        &output,
        "warn",
        "the App lacks pull_requests: read",
        "/permissions",
    );
    assert!(output.status.success());
}

#[test]
fn permissions_are_checked_on_the_app_and_on_each_installation() {
    let app = set_up();
    answer(
        &app,
        "/app/installations",
        json!([{"id": 11, "account": {"login": "acme"}, "permissions": {"issues": "read"}}]),
    );
    assert_finds(
        &check(&app, &[]),
        "FAIL",
        "acme has not accepted issues: write",
        "review the request",
    );
    answer(&app, "/app/installations", json!([]));
    answer(
        &app,
        "/app",
        json!({
            "id": 4242, "slug": "bot", "owner": {"login": "acme", "type": "Organization"},
            "permissions": {"issues": "read", "contents": "write", "metadata": "read"}, "events": ["issues", "push", "repository"],
        }),
    );
    let (output, page) = (
        check(&app, &[]),
        "/organizations/acme/settings/apps/bot/permissions",
    );
    assert_finds(
        &output,
        "FAIL",
        "lacks issues: write, the event issue_comment",
        page,
    );
    assert_finds(&output, "warn", "does not need contents: write", page);
    assert_finds(&output, "warn", "installed nowhere", "/installations/new");
}

#[test]
fn health_is_0_or_1_as_docker_wants() {
    let app = App::start();
    let health = |url: &str| {
        let listen = url.replace("http://127.0.0.1", "0.0.0.0");
        let mut command = app.command(&["app", "health"]);
        command
            .env("TRIAGE_LISTEN", listen)
            .env("HTTP_PROXY", &app.github.api_url)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(health(&app.url), Some(0));
    assert_eq!(health(&app.github.api_url), Some(1));
}
