use serde_json::json;

use crate::project::{Project, REPO, assert_says, fenced};
use triage_testkit::command::{stderr, stdout};

fn draft(log: &str, options: &str) -> Project {
    let project = Project::new();
    project.write("build.log", log);
    project.ok(&format!(
        "signatures new mine --from build.log --dir own {options}"
    ));
    project
}

fn fill(project: &Project, empty: &str, written: &str) {
    assert_says(project.read("own/mine.toml"), empty);
    project.write(
        "own/mine.toml",
        &project.read("own/mine.toml").replace(empty, written),
    );
}

fn finish(project: &Project) {
    fill(project, "summary = \"\"", "summary = 'It is worn.'");
    fill(project, "fix = []", "fix = ['Replace it.']");
    project.ok("signatures check own");
    project.ok("signatures test own");
}

#[test]
fn a_draft_matches_at_once_and_is_posted_only_when_cause_and_fix_are_written() {
    let project = draft(
        "loading\nerror: shard 'a' at 0x7f10 in /srv/a.db has 12 torn pages\nmake: *** [all] Error 2\n",
        "",
    );
    let variant = "error: shard \"night-2\" at 0xbeef in C:\\My Data\\b.db has 7 torn pages";
    let assert_is_a_draft = || {
        let diagnosis = project.explain(variant, "");
        assert_eq!(diagnosis["findings"][0]["signature"], "mine");
        assert_eq!(diagnosis["findings"][0]["causes"], json!([]));
        assert_eq!(diagnosis["would_comment"], false);
        assert_eq!(project.run("signatures check own").status.code(), Some(1));
    };
    assert_is_a_draft();
    fill(
        &project,
        "summary = \"\"",
        "summary = 'Shard {name} is torn.'",
    );
    assert_is_a_draft();
    fill(&project, "fix = []", "fix = ['Restore it.']");
    project.ok("signatures check own");
    project.ok("signatures test own");
    assert_eq!(project.explain(variant, "")["would_comment"], true);
    assert!(project.explain("error: shard 'a' at 0x1 in /a has 0 clean pages", "")["findings"][0]["signature"].is_null());
}

#[test]
fn drafts_of_awkward_lines_pass_once_written() {
    for log in [
        "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    run()\nwidget.SpoolError: no room for {job} [x*2] $HOME\n",
        "CMake Error at CMakeLists.txt:14 (message):\n  Choose one of the widget backends first.\n",
        "error: can't parse '''\"\"\" in `rule` \\ at 3\n",
        "cc1: error: unrecognized command line option '-maes'\n",
        "WARNING: the widget spool is switched off\n",
        "错误：无法打开渲染缓存 /tmp/a\n",
        "error: login with token=abcd1234efgh was turned down\n",
    ] {
        let project = draft(log, "");
        finish(&project);
        let diagnosis = project.explain(log, "");
        assert_eq!(
            (
                &diagnosis["findings"][0]["signature"],
                &diagnosis["would_comment"]
            ),
            (&json!("mine"), &json!(true)),
            "{log}"
        );
    }
}

#[test]
fn a_draft_holds_no_personal_details_or_secrets() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let log = format!(
        "cd /home/jdoe/src\nerror: upload for jdoe (j.doe@firm.example) from /home/jdoe/a.bin to 10.4.5.6:22 with {token} was turned down\n"
    );
    let project = draft(&log, "");
    for private in ["jdoe", "j.doe", "firm.example", "10.4.5.6", &token] {
        assert!(
            !project.read("own/mine.toml").contains(private),
            "{private}"
        );
    }
    assert_eq!(
        project.explain(&log, "")["findings"][0]["signature"],
        "mine"
    );
}

#[test]
fn a_draft_supersedes_the_signature_that_already_matches_its_line() {
    let project = Project::new();
    project.write(
        "build.log",
        "a.c:1:10: fatal error: widget_api.h: No such file or directory\n",
    );
    let output = project.run("signatures new mine --from build.log --dir own");
    assert_says(stderr(&output), "`missing-header` already matches");
    finish(&project);
}

#[test]
fn a_draft_can_come_from_an_issue_a_suggestion_or_a_chosen_line() {
    let body = fenced("error: the spool has overflowed\nerror: the font list is stale");
    let project = Project::with_issues(&[("It stops", &body), ("Again", &body)]);
    let new = |id: &str, source: &str| {
        project.ok(&format!(
            "signatures new {id} --repo {REPO} --dir own {source}"
        ))
    };
    assert_says(
        new("a", "--issue 2"),
        "Pattern:\n  the spool has overflowed\n",
    );
    assert_says(
        new("b", "--suggestion the-spool-has-overflowed"),
        "Pattern:\n  the spool has overflowed\n",
    );
    assert_says(
        new("c", "--issue 1 --line 7"),
        "Pattern:\n  the font list is stale\n",
    );
    assert_says(
        project.refusal(&format!("signatures new d --repo {REPO} --issue 9")),
        "#9 is not in the stored history",
    );
    assert_says(
        project.refusal(&format!("signatures new d --repo {REPO} --suggestion 9")),
        "no suggestion `9`",
    );
}

#[test]
fn a_draft_points_to_a_schema_that_exists() {
    let project = draft("error: the spool has overflowed", "");
    let text = project.read("own/mine.toml");
    let schema = text
        .lines()
        .next()
        .unwrap()
        .strip_prefix("#:schema ")
        .unwrap();
    assert_eq!(
        project.read(&format!("own/{schema}")),
        stdout(&project.run("signatures schema"))
    );
}

#[test]
fn what_cannot_be_drafted_is_refused_and_nothing_is_written() {
    let project = draft("error: the spool has overflowed", "");
    let before = project.read("own/mine.toml");
    project.write("calm.log", "all is\nwell here\n");
    project.write("bare.log", "/a/b.c 12\n");
    for (arguments, reason) in [
        ("mine --from build.log", "exists"),
        ("../Up --from build.log", "lower-case words"),
        ("other --from absent.log", "absent.log"),
        ("other --from calm.log", "--line"),
        ("other --from calm.log --line 9", "line 9"),
        ("other --from bare.log", "too little fixed text"),
    ] {
        assert_says(
            project.refusal(&format!("signatures new {arguments} --dir own")),
            reason,
        );
    }
    assert_eq!(project.read("own/mine.toml"), before);
    assert!(!project.path("own/other.toml").exists() && !project.path("Up.toml").exists());
}
