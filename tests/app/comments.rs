//! Which issues get a first comment, and what it says.

use triage_testkit::app::*;
use triage_testkit::fake_github::{FakeGitHub, Issue, REPO, Response};

#[test]
fn a_signed_delivery_becomes_one_comment() {
    let app = App::start();
    let (key, event) = app.world().open(REPO, TITLE, MISSING_HEADER);
    app.deliver(&event);
    let comment = app.comment(key);
    for words in [
        "fatal error: zlib.h: No such file or directory",
        "**Fix:**",
        "automatic",
    ] {
        assert!(comment.contains(words), "{comment}");
    }

    app.deliver(&event);
    app.happen(|world| world.issue_event(key, "opened"));
    let id = app.world().bot_comments(key)[0].id;
    app.happen(|world| world.comment_event(key, id, "created"));
    assert_eq!(
        app.world().writes(),
        ["POST /repos/acme/widget/issues/1/comments"]
    );
}

#[test]
fn each_silence_has_its_reason() {
    let app = App::start();
    type Change = fn(&mut Issue);
    let cases: [(&str, Change); 8] = [
        ("no_error", |issue| issue.body = NO_ERROR.into()),
        ("request", |issue| {
            issue.title = "Feature request: a clearer message".into()
        }),
        ("pull_request", |issue| issue.is_pull_request = true),
        ("bot", |issue| issue.author = "nightly[bot]".into()),
        ("locked", |issue| issue.locked = true),
        ("closed", |issue| issue.closed_at = Some(issue.created_at)),
        ("gone", |issue| issue.deleted = true),
        ("no_error", |issue| issue.body.clear()),
    ];
    for (reason, change) in cases {
        let key = app.world().open(REPO, TITLE, MISSING_HEADER).0;
        app.happen(|world| world.change(key, "opened", change));
        app.assert_silent(key, reason);
    }
    assert_eq!(app.world().writes(), [""; 0]);
}

#[test]
fn only_a_real_maintainers_answer_keeps_us_quiet() {
    let app = App::start();
    app.world().repo(REPO).roles.insert("guest".into(), "read");
    let [answered, unanswered] = ["maintainer", "guest"].map(|author| {
        let (key, opened) = app.world().open(REPO, TITLE, MISSING_HEADER);
        app.say(key, author, "Which system is this on?");
        app.deliver(&opened);
        key
    });
    app.assert_silent(answered, "answered");
    app.comment(unanswered);
}

#[test]
fn a_pasted_marker_is_not_our_comment() {
    let app = App::start();
    let ours = app.comment(app.open(MISSING_HEADER));
    let (key, opened) = app.world().open(REPO, TITLE, MISSING_HEADER);
    app.say(key, "stranger", &ours);
    app.say(key, "other-app[bot]", &ours);
    app.deliver(&opened);
    app.comment(key);
}

#[test]
fn quoted_text_is_inert_and_holds_no_secret() {
    let app = App::start();
    let token = format!("ghp_{}", "a1".repeat(18));
    let line = format!(
        "/home/@everyone/#1/```/{token}/a.c:4:10: fatal error: zlib.h: No such file or directory {}",
        "x".repeat(60_000)
    );
    let comment = app.comment(app.open(&line));
    assert!(
        !comment.contains(&token) && comment.len() < 10_000,
        "{comment}"
    );
    let mut in_code = false;
    for event in pulldown_cmark::Parser::new(&comment) {
        use pulldown_cmark::{Event, Tag, TagEnd};
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) => assert!(
                in_code || !text.contains("@everyone") && !text.contains("#1"),
                "{comment}"
            ),
            _ => {}
        }
    }
    assert!(!serde_json::to_string(&app.log()).unwrap().contains("ghp_"));
}

#[test]
fn attached_logs_are_read_with_no_token() {
    use std::io::Write;
    let app = App::start();
    let log = b"src/pack.c:4:10: fatal error: zlib.h: No such file or directory\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(log).unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("build.txt", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(log).unwrap();
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    let mut header = tar::Header::new_gnu();
    header.set_size(log.len() as u64);
    tar.append_data(&mut header, "logs/build.log", &log[..])
        .unwrap();
    let files = [
        ("a.tgz", tar.into_inner().unwrap().finish().unwrap()),
        ("a.txt", log.to_vec()),
        ("a.log", log.to_vec()),
        ("a.log.gz", gzip.finish().unwrap()),
        ("a.zip", zip.finish().unwrap().into_inner()),
    ];
    for (name, content) in files {
        let link = app.world().attach(name, content);
        assert!(
            app.comment(app.open(&format!("See [{name}]({link})")))
                .contains("zlib.h")
        );
    }
    let world = app.world();
    let downloads: Vec<_> = world
        .requests
        .iter()
        .filter(|request| world.downloads.contains_key(&request.path))
        .collect();
    assert_eq!(downloads.len(), 10);
    assert!(downloads.iter().all(|request| request.bearer().is_none()));
}

#[test]
fn attachments_that_are_elsewhere_too_large_or_damaged_are_passed_over() {
    let (app, elsewhere) = (App::start(), FakeGitHub::start());
    let foreign = elsewhere.world().attach("build.log", MISSING_HEADER);
    let path = "/user-attachments/files/1/build.log";
    app.world()
        .downloads
        .insert(path.into(), Response::redirect(302, &foreign));
    let large = app
        .world()
        .attach("large.log", MISSING_HEADER.repeat(300_000));
    let damaged = app.world().attach("cut.zip", b"PK\x03\x04\0\0".to_vec());
    let links = format!("{foreign} {}{path} {large} {damaged}", app.github.api_url);
    app.assert_silent(app.open(&links), "no_error");
    assert!(
        app.comment(app.open(&format!("{links}\n{MISSING_LIBRARY}")))
            .contains("-lssl")
    );
    assert!(elsewhere.world().requests.is_empty());
}

#[test]
fn a_log_beyond_the_small_budget_is_read_to_its_end() {
    let app = App::start();
    let log = "compiling one more file of the project\n".repeat(100_000) + MISSING_HEADER;
    let link = app.world().attach("build.log", log);
    assert!(app.comment(app.open(&link)).contains("zlib.h"));
}
