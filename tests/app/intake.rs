//! What the server accepts and refuses.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;

use triage_testkit::app::*;
use triage_testkit::command::stdout;
use triage_testkit::fake_github::{Event, FakeGitHub, REPO, sign};

#[test]
fn a_bad_signature_gets_401_and_changes_nothing() {
    let app = App::start();
    let (key, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
    let body = event.payload.to_string();
    let unsigned = || {
        app.client
            .post(app.webhook())
            .header("x-github-event", "issues")
            .header("x-github-delivery", &event.guid)
            .body(body.clone())
    };
    assert_eq!(app.send(unsigned()).0, 401);
    for signature in [
        sign("another secret", body.as_bytes()),
        "sha256=".into(),
        "nonsense".into(),
    ] {
        assert_eq!(
            app.send(unsigned().header("x-hub-signature-256", signature))
                .0,
            401
        );
    }
    assert_eq!(
        app.send(
            event
                .request(&app.client, &app.webhook())
                .body(format!("{body} "))
        )
        .0,
        401
    );
    assert_eq!(
        stdout(&app.triage(&["queue", "list"])),
        "Every delivery is done.\n"
    );
    assert!(!app.get("/metrics").1.contains("triage_jobs_total"));
    assert_eq!(app.world().writes(), [""; 0]);

    // Nor has it used up the delivery's id.
    app.deliver(&event);
    app.comment(key);
}

#[test]
fn forms_and_bodies_of_25_mb_are_accepted() {
    let app = App::start();
    let (key, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("payload", &event.payload.to_string())
        .finish();
    assert_eq!(
        app.send(event.request_with(
            &app.client,
            &app.webhook(),
            "application/x-www-form-urlencoded",
            form
        ))
        .0,
        202
    );
    let (large_key, large) = app.world().open(REPO, TITLE, MISSING_LIBRARY);
    let mut body = large.payload.to_string();
    body += &" ".repeat((25 << 20) - body.len());
    assert_eq!(
        app.send(large.request_with(&app.client, &app.webhook(), "application/json", body))
            .0,
        202
    );
    app.settle();
    app.comment(key);
    app.comment(large_key);
}

#[test]
fn other_events_are_ignored_and_bad_payloads_named() {
    let app = App::start();
    assert_eq!(
        app.offer(&Event::new(
            "ping",
            serde_json::json!({"zen": "Keep it simple."})
        )),
        200
    );
    let mut push = app.world().push(REPO, "a.c", "");
    push.payload["ref"] = "refs/heads/topic".into();
    assert_eq!(app.offer(&push), 200);
    let (status, reason) = app.send(Event::new("issues", ().into()).request_with(
        &app.client,
        &app.webhook(),
        "application/json",
        "{".into(),
    ));
    assert!(
        status == 400 && reason.contains("not a valid issues event"),
        "{reason}"
    );
    app.deliver(&Event::new(
        "issues",
        serde_json::json!({"action": "invented"}),
    ));
}

fn begin_upload(app: &App, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
    write!(stream, "POST /webhook HTTP/1.1\r\nHost: test\r\nX-Hub-Signature-256: sha256=0\r\nContent-Length: {length}\r\n\r\n").unwrap();
    stream
}

#[test]
#[cfg(target_os = "linux")]
fn unfinished_uploads_take_little_memory_and_hold_up_nobody() {
    let app = App::start();
    let mut status = [0; 12];
    begin_upload(&app, 26 << 20)
        .read_exact(&mut status)
        .unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");

    app.comment(app.open(MISSING_HEADER));
    let (before, most) = (app.peak_memory(), vec![b' '; 20 << 20]);
    let mut uploads: Vec<_> = (0..100).map(|_| begin_upload(&app, 25 << 20)).collect();
    uploads[..6]
        .iter_mut()
        .for_each(|upload| upload.write_all(&most).unwrap());
    app.comment(app.open(MISSING_HEADER));
    assert!(
        app.peak_memory() < before + 60,
        "{before} MB, then {}",
        app.peak_memory()
    );
}

#[test]
fn stalled_connections_make_room_for_a_delivery() {
    let app = App::start();
    let (key, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
    let _stalled: Vec<_> = (0..540).map(|_| begin_upload(&app, 1_000)).collect();
    let newcomer = reqwest::Client::builder().no_proxy().build().unwrap();
    assert_eq!(app.send(event.request(&newcomer, &app.webhook())).0, 202);
    assert!(
        app.logged("refused a delivery").is_empty(),
        "it had to wait for their time to run out"
    );
    app.wait_until("it has a comment", || {
        !app.world().bot_comments(key).is_empty()
    });
}

#[test]
fn a_full_disk_gives_503_and_nothing_acknowledged_is_lost() {
    let mut app = App::new(FakeGitHub::start(), &[]);
    let mut command = app.command(&["serve"]);
    let limit_files = || {
        let limit = libc::rlimit {
            rlim_cur: 400_000,
            rlim_max: 400_000,
        };
        // SAFETY: both calls are allowed between fork and exec.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
        }
        Ok(())
    };
    // SAFETY: the closure neither allocates nor locks.
    unsafe { command.pre_exec(limit_files) };
    app.spawn(command);
    let mut acknowledged = Vec::new();
    let refusal = loop {
        let (key, event) = app.world().open(
            REPO,
            TITLE,
            &format!("{MISSING_HEADER}{}", "More words. ".repeat(3_000)),
        );
        match app.offer(&event) {
            202 if acknowledged.len() < 50 => acknowledged.push(key),
            status => break status,
        }
    };
    assert!(refusal == 503 && !acknowledged.is_empty(), "{refusal}");
    app.wait_until("it is not ready", || app.get("/readyz").0 == 503);
    assert_eq!(app.get("/healthz").0, 200);
    app.restart();
    for key in acknowledged {
        app.comment(key);
    }
}
