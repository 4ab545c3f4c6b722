use serde_json::{Value, json};

use crate::project::{Project, REPO, assert_says, fenced, signature};

fn groups(project: &Project, options: &str) -> Vec<(String, Value)> {
    let listed = project.json(&format!("signatures suggest --repo {REPO} {options}"));
    listed
        .as_array()
        .unwrap()
        .iter()
        .map(|group| {
            (
                group["error"].as_str().unwrap().to_owned(),
                group["issues"].clone(),
            )
        })
        .collect()
}

fn issues_of(project: &Project, options: &str) -> Value {
    groups(project, options)
        .into_iter()
        .map(|(_, issues)| issues)
        .collect()
}

#[test]
fn one_error_is_one_group_whatever_its_details_and_its_logger() {
    let project = Project::with_issues(&[
        (
            "It stops",
            fenced("2024-01-02 10:00:01.123 E Spool 'a' overflowed at 0x7f00 in /var/x"),
        ),
        (
            "Broken",
            fenced(
                "[main] ERROR app.spool src/spool.c:41 Spool 'night' overflowed at 0xdead in C:\\spool\\y",
            ),
        ),
        (
            "Help",
            "I run it and see `Error: Spool \"b\" overflowed at 0x1 in ./z`".to_owned(),
        ),
        ("No fonts", fenced("error: the font list is 12 days old")),
        ("Fonts", fenced("error: the font list is 400 days old")),
        ("Once", fenced("error: the moon is in the wrong phase")),
    ]);
    assert_eq!(issues_of(&project, ""), json!([[1, 2, 3], [4, 5]]));
    assert_eq!(issues_of(&project, "--min-issues 3"), json!([[1, 2, 3]]));
    assert_eq!(issues_of(&project, "--limit 1"), json!([[1, 2, 3]]));

    project.write(
        "own/spool.toml",
        &signature("spool", "spool .* overflowed", ""),
    );
    assert_eq!(issues_of(&project, "--signatures own"), json!([[4, 5]]));
}

#[test]
fn templates_wrappers_follow_ons_and_known_errors_are_left_out() {
    let roots = [
        "the spool has overflowed",
        "the font list is stale",
        "the licence server said no",
    ];
    let issue = |log: String| {
        let form = "<!-- Error: describe what failed -->\n### Error: what is it?\n- [x] Could not find a duplicate\n\nERROR: attach the full log below\n\n";
        (
            "It stops",
            format!(
                "{form}{}",
                fenced(&format!(
                    "{log}\nERROR: giving up on this job\nmake: *** [all] Error 1"
                ))
            ),
        )
    };
    let mut issues: Vec<_> = roots
        .iter()
        .cycle()
        .take(8)
        .map(|root| issue(format!("ERROR: {root}")))
        .collect();
    issues.extend(
        (0..3)
            .map(|_| issue("a.c:1:10: fatal error: zlib.h: No such file or directory".to_owned())),
    );
    let expected = [json!([1, 4, 7]), json!([2, 5, 8]), json!([3, 6])];
    let expected: Vec<_> = roots
        .iter()
        .map(|root| format!("ERROR: {root}"))
        .zip(expected)
        .collect();
    assert_eq!(groups(&Project::with_issues(&issues), ""), expected);
}

#[test]
fn a_suggestion_carries_its_resolutions_and_no_secret() {
    let project = Project::new();
    project.write(
        "tracker.jsonl",
        &include_str!("../../examples/tracker.jsonl")
            .replace("glyph table", "glyph table, token=hunter22"),
    );
    project.ok(&format!("index import --repo {REPO} tracker.jsonl"));
    let listed = project.json(&format!("signatures suggest --repo {REPO}"));
    assert_says(&listed[0]["resolutions"], "widget cache unlock");
    assert_says(&listed[2]["error"], "token=[redacted]");
    let text = project.ok(&format!("signatures suggest --repo {REPO}"));
    assert_says(&text, "widget cache unlock");
    assert!(!format!("{listed}{text}").contains("hunter22"));
}

#[test]
fn nothing_to_suggest_and_no_history_are_told_apart() {
    let project = Project::with_issues(&[("Hello", "It works.")]);
    assert_says(
        project.ok(&format!("signatures suggest --repo {REPO}")),
        "No unexplained error",
    );
    assert_says(
        project.refusal("signatures suggest --repo other/name"),
        "triage index sync other/name",
    );
}
