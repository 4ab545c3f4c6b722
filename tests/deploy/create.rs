//! `triage app create`, with the test in the browser's place.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use url::Url;

use triage_testkit::app::{App, MISSING_HEADER};
use triage_testkit::command::{stderr, stdout};
use triage_testkit::fake_github::{FakeGitHub, Fault, private_key_pem};

/// Ends the command if a test fails while it waits for the browser.
struct Waiting(Child);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn attribute(page: &str, name: &str) -> String {
    let value = page
        .split(&format!(" {name}=\""))
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    html_escape::decode_html_entities(value).into()
}

fn saved(app: &App, name: &str) -> String {
    std::fs::read_to_string(app.folder.path().join("triage-app").join(name)).unwrap()
}

#[test]
fn the_flow_asks_for_little_and_saves_private_credentials() {
    let app = App::new(FakeGitHub::start_enterprise(), &[]);
    let name = r#"acme "<triage>""#;
    let mut command = app.command(&[
        "app",
        "create",
        "--webhook-url",
        "https://bot.example",
        "--org",
        "acme",
        "--name",
        name,
    ]);
    let mut create = Waiting(
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut told = BufReader::new(create.0.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let start = told
        .find(|line| line.contains("http://127.0.0.1:"))
        .unwrap();
    let visit = |url: &str| app.send(app.client.get(url.trim()));

    let page = visit(&start).1;
    let form = Url::parse(&attribute(&page, "action")).unwrap();
    assert_eq!(form.path(), "/organizations/acme/settings/apps/new");
    let manifest: Value = serde_json::from_str(&attribute(&page, "value")).unwrap();
    assert_eq!(
        manifest["default_permissions"],
        json!({"issues": "write", "contents": "read", "metadata": "read", "pull_requests": "read"})
    );
    assert_eq!(
        manifest["hook_attributes"]["url"],
        "https://bot.example/webhook"
    );
    assert_eq!(
        (&manifest["name"], &manifest["public"]),
        (&json!(name), &json!(false))
    );

    app.world()
        .manifest_codes
        .insert("c0de".into(), Some("5ecret"));
    let back = format!("{}?code=c0de", manifest["redirect_url"].as_str().unwrap());
    assert_eq!(visit(&format!("{back}&state=guessed")).0, 403);
    assert!(app.world().requests.is_empty());
    let back = format!("{back}&{}", form.query().unwrap());
    app.world()
        .fail("POST", "/conversions", 1, Fault::Status(503));
    assert_eq!(visit(&back).0, 502);
    assert_eq!(visit(&back).0, 200);

    let said = std::io::read_to_string(create.0.stdout.take().unwrap()).unwrap();
    assert!(create.0.wait().unwrap().success());
    assert!(
        said.contains("/installations/new")
            && said.contains("shadow mode")
            && !said.contains("5ecret")
    );
    assert_eq!(saved(&app, "private-key.pem"), private_key_pem());
    assert!(saved(&app, "triage.env").contains("\nTRIAGE_WEBHOOK_SECRET=5ecret\n"));
    assert!(saved(&app, "triage.toml").contains("\nmode = \"shadow\""));
    for (file, mode) in [
        ("", 0o700),
        ("private-key.pem", 0o600),
        ("triage.env", 0o600),
    ] {
        let file = app.folder.path().join("triage-app").join(file);
        assert_eq!(
            file.metadata().unwrap().permissions().mode() & 0o777,
            mode,
            "{file:?}"
        );
    }
}

#[test]
fn the_saved_settings_start_a_server_even_if_github_made_no_secret() {
    let mut app = App::new(FakeGitHub::start(), &[]);
    app.world().manifest_codes.insert("c0de".into(), None);
    let output = app.triage(&["app", "create", "--code", "c0de"]);
    assert!(output.status.success(), "{}", stderr(&output));
    let secret = app.world().hook.secret.clone().unwrap();
    assert!(secret.len() >= 32 && !stdout(&output).contains(&secret));

    let mut serve = Command::new("sh");
    serve
        .args([
            "-c",
            r#"set -a; . ./triage.env; exec "$0" serve"#,
            env!("CARGO_BIN_EXE_triage"),
        ])
        .current_dir(app.folder.path().join("triage-app"))
        .envs([
            ("TRIAGE_LISTEN", "127.0.0.1:0"),
            ("TRIAGE_DATA_DIR", "data"),
            ("NO_PROXY", "*"),
        ]);
    app.spawn(serve);
    let (key, event) = app.world().open(
        triage_testkit::fake_github::REPO,
        "It fails",
        MISSING_HEADER,
    );
    let body = event.payload.to_string();
    let request = app
        .client
        .post(app.webhook())
        .header("x-github-event", "issues");
    let request = request.header(
        "x-hub-signature-256",
        triage_testkit::fake_github::sign(&secret, body.as_bytes()),
    );
    assert_eq!(
        app.send(request.header("x-github-delivery", "1").body(body))
            .0,
        202
    );
    app.settle();
    assert!(app.comment(key).contains("zlib.h"));
}

#[test]
fn nothing_is_registered_that_could_not_be_saved() {
    let app = App::new(FakeGitHub::start(), &[]);
    std::fs::write(app.folder.path().join("triage.env"), "precious").unwrap();
    for (args, words) in [
        (
            &["--code", "c0de", "--dir", "."][..],
            "will not be overwritten",
        ),
        (
            &["--code", "c0de", "--dir", "key.pem/below"],
            "cannot create",
        ),
        (&["--code", "../c0de"], "between `code=` and `&`"),
        (
            &["--webhook-url", "bot.example"],
            "must start with https://",
        ),
        (
            &[
                "--webhook-url",
                "https://bot.example",
                "--org",
                "acme/widget",
            ],
            "not the name of an organization",
        ),
    ] {
        let output = app.triage(&[&["app", "create"], args].concat());
        assert!(
            output.status.code() == Some(2) && stderr(&output).contains(words),
            "{}",
            stderr(&output)
        );
    }
    assert!(app.world().requests.is_empty());
    assert!(stderr(&app.triage(&["app", "create", "--code", "used"])).contains("works once"));
}
