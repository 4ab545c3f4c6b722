//! Whatever strangers write, it stays text: in the Markdown, in its commands, and on the terminal.

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::json;
use triage_engine::catalogue::{Catalogue, Limits, SourceFile};
use triage_engine::diagnosis::{Related, Resolution, Role, Status};
use triage_engine::printable::is_hidden;
use triage_engine::project::config::Config;
use triage_engine::render::markdown;
use triage_engine::{Engine, NoPast, Project, Report};
use triage_testkit::command::{stdout, triage};

use crate::comment::outside_code;

const SIGNATURE: &str = r#"format = 1
id = "jammed"
title = "The widget {x} is jammed"
patterns = ['widget jammed: (?<x>.+)']

[[causes]]
id = "dust"
summary = "Dust blocks `{x}`, or {x}{x}."
fix = [
  "`words {x}`",
  "`words '{x}'`",
  '`words "{x}"`',
  '`words "$(printf %s {x})"`',
]
raises = [{ line = 'jammed', because = "{x} is named" }]
"#;
const THREAD: &str = "https://tracker.example/1";
const SECRET: &str = "Zq8xK2mPv7Lr4Tn9Wb3Yc6Hd";
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "'", "\"", "`", "``", "```", "\\", ";", " ", "$", "$(echo a)", "|", "&", "*", "!", "-", "(", ")", "a", "é",
    "#", "12", "@", "someone", "GH-", "https:", "/", "/x.example", "w", "ww.x.example", "[", "]", "](x)", "<b>", "&#64;",
    "\u{1}", "\u{1b}[2J", "\u{7f}", "\u{9b}", "\u{202e}", "\u{200b}", "\u{2066}", "\u{fe0f}", "\u{e0041}", "\u{2028}", "\n",
    "token=", "password: ", "acme", " DB_PASS=Zq8xK2mPv7Lr4Tn9Wb3Yc6Hd ", " ://ci:Zq8xK2mPv7\u{200b}Lr4Tn9Wb3Yc6Hd@x.example ",
];

fn stray_text(random: &mut fastrand::Rng) -> String {
    let padding = "a".repeat(if random.u8(..8) == 0 { 140 } else { 0 });
    let fragments = (0..random.usize(1..9)).map(|_| *random.choice(FRAGMENTS).unwrap());
    padding + &fragments.collect::<String>()
}

fn past_thread(random: &mut fastrand::Rng) -> Related {
    Related {
        repo: "example/widget".into(),
        number: 1,
        url: THREAD.into(),
        title: stray_text(random),
        resolution: Resolution {
            status: Status::Fixed,
            solved: true,
            summary: stray_text(random),
            url: THREAD.into(),
            via: None,
            date: None,
            release: Some(stray_text(random)),
            upgrade: false,
            author: Some(Role::User),
            quoted_from: None,
            repeated_in: 0,
        },
        chance: 0.8,
        signals: Default::default(),
        score: 1.0,
        shown: true,
        strong: true,
    }
}

fn assert_inert(comment: &str) {
    assert!(
        !comment.contains(|c| is_hidden(c) && c != '\n'),
        "{comment:?}"
    );
    assert!(!comment.contains(&SECRET[..6]), "{comment}");
    for event in Parser::new(comment) {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => assert_eq!(&*dest_url, THREAD, "{comment}"),
            Event::Start(Tag::Image { .. }) => panic!("{comment}"),
            Event::Html(tag) | Event::InlineHtml(tag) => assert!(tag.contains("sub>"), "{comment}"),
            _ => {}
        }
    }
    let live = outside_code(comment).replace(THREAD, " ");
    for mark in ["@", "#1", "GH-1", "://", "www."] {
        assert!(!live.contains(mark), "{mark} in {comment}");
    }
    assert!(live.contains("automatic"), "{comment}");
}

/// A real shell must give each command the same single argument, which is no option.
#[cfg(unix)]
fn assert_one_word_each(comment: &str) {
    let code = Parser::new(comment).filter_map(|event| match event {
        Event::Code(code) if code.starts_with("words ") => Some(code.to_string()),
        _ => None,
    });
    let commands: Vec<_> = code.collect();
    let script = format!(
        "words() {{ printf '%s %s\\n' $# \"$1\"; }}\n{}",
        commands.join("\n")
    );
    let folder = tempfile::tempdir().unwrap();
    let run = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(folder.path())
        .output()
        .unwrap();
    let printed = stdout(&run);
    let lines: Vec<_> = printed.lines().collect();
    assert!(
        run.stderr.is_empty() && lines.len() == 4,
        "{script}\n{printed}"
    );
    assert!(
        lines.iter().all(|line| *line == lines[0]),
        "{script}\n{printed}"
    );
    assert!(
        lines[0].starts_with("1 ") && !lines[0].starts_with("1 -"),
        "{script}"
    );
}

#[test]
fn a_comment_is_inert_whatever_the_report_and_the_history_hold() {
    let files = vec![SourceFile::new("jammed.toml", SIGNATURE)];
    let catalogue = Catalogue::default()
        .with_files(files, Limits::REPOSITORY)
        .unwrap();
    let config = Config::parse(&SourceFile::new("triage.toml", "redact = ['acme.?']")).unwrap();
    let engine = Engine::new(catalogue.clone(), &[]);
    let project = Project::new(catalogue, config, Vec::new());
    let mut random = fastrand::Rng::with_seed(12);
    let mut with_commands = 0;
    for case in 0..800 {
        let body = format!("widget jammed: {}", stray_text(&mut random));
        let report = Report::issue("It stops", &body);
        let mut diagnosis = engine.diagnose(report, &project, &mut NoPast).unwrap();
        diagnosis.related.push(past_thread(&mut random));
        let comment = markdown::summary(&diagnosis, &project);
        assert_inert(&comment);
        assert!(!comment.contains("acme"), "{comment}");
        if case < 300 && !diagnosis.findings.is_empty() {
            with_commands += 1;
            #[cfg(unix)]
            assert_one_word_each(&comment);
        }
    }
    assert!(with_commands > 250);
}

#[test]
fn hidden_characters_in_history_reach_no_output() {
    const HIDDEN: &str = "#\u{1}7 \u{202e} \u{1b}[45m \u{9b}2J `a\u{1b}]0;x\u{7}` \u{2066}\u{3164}";
    let error =
        "ERROR TileDecoder: cannot map shard 'atlas_main' because frobnicator handle is stale";
    let thread = |number: u32| {
        let known_error = if number == 4 {
            "a.c:1:10: fatal error: zlib.h: No such file or directory"
        } else {
            ""
        };
        let url = format!("https://github.com/o/r/issues/{number}");
        json!({
            "number": number, "title": format!("Viewer cannot map shard {HIDDEN}"), "state": "open",
            "body": format!("```\n{error} {HIDDEN}\n{known_error}\n```"), "user": {"login": "reporter"},
            "created_at": format!("2025-0{number}-01T00:00:00Z"), "html_url": url,
            "comments": [{
                "id": number, "body": format!("Workaround: delete the shard cache {HIDDEN} and start again."),
                "user": {"login": "owner", "type": "User"}, "author_association": "OWNER",
                "created_at": format!("2025-0{number}-02T00:00:00Z"), "html_url": format!("{url}#issuecomment-{number}"),
            }],
        })
    };
    let home = tempfile::tempdir().unwrap();
    let write = |name, text: String| std::fs::write(home.path().join(name), text).unwrap();
    write(
        "threads.jsonl",
        (1..=4)
            .map(|number| format!("{}\n", thread(number)))
            .collect(),
    );
    write(
        "report.txt",
        format!("Viewer cannot map shard\n\n{error} {HIDDEN}\n"),
    );
    let run = |line: &str| {
        let mut command = triage();
        command.current_dir(home.path()).env("CLICOLOR_FORCE", "1");
        let place = ["--repo", "o/r", "--data-dir", "data"];
        stdout(&command.args(line.split(' ')).args(place).output().unwrap())
    };
    run("index import threads.jsonl");
    let lines = [
        "explain report.txt --why",
        "search frobnicator",
        "replay",
        "index show 1",
        "signatures suggest",
    ];
    let in_json = lines.map(|line| format!("{line} --format json"));
    for line in lines
        .into_iter()
        .chain(in_json.iter().map(String::as_str))
        .chain(["explain report.txt --format markdown"])
    {
        let mut printed = run(line);
        assert!(printed.contains("shard"), "{line}: {printed}");
        for own_style in ["0", "1", "31", "32", "34", "36"] {
            printed = printed.replace(&format!("\u{1b}[{own_style}m"), "");
        }
        assert!(
            !printed.contains(|c| is_hidden(c) && c != '\n'),
            "{line}: {printed:?}"
        );
    }
}
