use std::process::Command;

use serde_json::{Value, json};

use crate::project::{Project, REPO, assert_says, fenced, signature};

fn project() -> Project {
    Project::with_issues(&[
        (
            "@team <b>look</b> | #12",
            fenced("error: the spool has overflowed | `twice`"),
        ),
        ("Fonts", fenced("error: the font list is stale")),
        (
            "Header",
            fenced("a.c:1:10: fatal error: zlib.h: No such file or directory"),
        ),
        ("Calm", "It works.".to_owned()),
    ])
}

fn changes(project: &Project, arguments: &str) -> Value {
    let result = project.json(&format!("signatures backtest {arguments} --repo {REPO}"));
    result["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| json!([change["number"], change["change"]]))
        .collect()
}

#[test]
fn it_lists_what_is_gained_lost_and_diagnosed_differently() {
    let project = project();
    project.write(
        "old/fonts.toml",
        &signature("fonts", "font list is stale", ""),
    );
    project.write(
        "own/spool.toml",
        &signature("spool", "spool has overflowed", ""),
    );
    project.write(
        "own/zlib.toml",
        &signature(
            "zlib",
            r"zlib\.h: No such",
            "supersedes = ['missing-header']",
        ),
    );
    assert_eq!(
        changes(&project, "own"),
        json!([[1, "newly_matched"], [3, "diagnosed_differently"]])
    );
    assert_eq!(
        changes(&project, "own --base old"),
        json!([
            [1, "newly_matched"],
            [2, "no_longer_matched"],
            [3, "diagnosed_differently"]
        ])
    );
    assert_eq!(
        changes(&project, "old --whole-catalogue"),
        json!([[2, "newly_matched"], [3, "no_longer_matched"]])
    );
    assert_says(
        project.ok(&format!("signatures backtest own --repo {REPO}")),
        "Comments with a cause: 1 before, 2 after.",
    );
    assert_says(
        project.ok(&format!("signatures backtest own --base own --repo {REPO}")),
        "Nothing changes",
    );
}

#[test]
fn since_compares_with_a_git_revision() {
    let project = project();
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ]);
        assert!(
            git.args(arguments.split(' '))
                .current_dir(project.path(""))
                .output()
                .unwrap()
                .status
                .success()
        );
    };
    project.write(
        "own/deep/fonts.toml",
        &signature("fonts", "font list is stale", ""),
    );
    project.write(
        "own/spool.toml",
        &signature("spool", "spool has overflowed", ""),
    );
    ["init", "add own", "commit -m first"]
        .into_iter()
        .for_each(git);
    project.write(
        "own/spool.toml",
        &project
            .read("own/spool.toml")
            .replace("Replace it.", "Empty it."),
    );
    for path in ["own", "own/spool.toml"] {
        assert_eq!(
            changes(&project, &format!("{path} --since HEAD")),
            json!([[1, "diagnosed_differently"]])
        );
    }
    assert_says(
        project.ok(&format!(
            "signatures backtest own --since HEAD --repo {REPO}"
        )),
        "reworded",
    );
    assert_says(
        project.refusal(&format!(
            "signatures backtest own --since absent --repo {REPO}"
        )),
        "at absent",
    );
}

#[test]
fn the_markdown_mentions_nobody_and_keeps_its_table() {
    let project = project();
    project.write(
        "own/spool.toml",
        &signature("spool", "spool has overflowed", ""),
    );
    assert_says(
        project.ok(&format!(
            "signatures backtest own --repo {REPO} --format markdown"
        )),
        "| [1](https://redirect.github.com/example/widget/issues/1) `@team` &lt;b&gt;look&lt;/b&gt; ¦ `#12` \
         | `error: the spool has overflowed ¦ 'twice'` | no match | spool (usual) \
         | chance 0.8, no answer: No fix is known. |\n",
    );
}

#[test]
fn a_broken_signature_is_named() {
    let project = project();
    project.write("own/spool.toml", &signature("spool", "spool (has", ""));
    assert_says(
        project.refusal(&format!("signatures backtest own --repo {REPO}")),
        "spool.toml:4: bad regex",
    );
}
