//! Does what docs/signatures.md tells the reader to do, and compares the output with the page's.

use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::project::Project;
use triage_testkit::command::{stderr, stdout};

const PAGE: &str = include_str!("../../docs/signatures.md");

#[test]
fn the_walk_works_as_written() {
    let project = Project::new();
    for name in ["examples/tracker.jsonl", "examples/locked.log"] {
        project.write(
            name,
            &std::fs::read_to_string(format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
        );
    }
    let mut commands = 0;
    for (info, block) in code_blocks() {
        if let Some(file) = info.strip_prefix("toml file=") {
            edit(&project, file, &block);
        } else if info == "console" {
            for step in format!("\n{block}").split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                run(&project, command, shown);
                commands += 1;
            }
        } else if info == "toml" && block.contains("patterns =") {
            project.write("reference.toml", &block);
            project.ok("signatures check reference.toml");
            project.ok("signatures test reference.toml");
        }
    }
    assert!(commands > 10 && project.path("triage-report.html").exists());
}

#[test]
fn the_reference_names_every_key_and_kind() {
    let schema = triage_testkit::command::json(&Project::new().run("signatures schema"));
    let definitions = schema["definitions"].as_object().unwrap();
    let keys = definitions
        .values()
        .chain([&schema])
        .filter_map(|part| part["properties"].as_object())
        .flat_map(|keys| keys.keys());
    let kinds = definitions["Kind"]["oneOf"]
        .as_array()
        .unwrap()
        .iter()
        .map(|kind| kind["const"].as_str().unwrap());
    let reference = PAGE.split_once("## Signature keys").unwrap().1;
    for name in keys.map(String::as_str).chain(kinds) {
        assert!(
            reference.contains(&format!("`{name}`")) || reference.contains(&format!(" {name} = ")),
            "`{name}` is not explained"
        );
    }
}

fn code_blocks() -> Vec<(String, String)> {
    let events: Vec<_> = Parser::new(PAGE).collect();
    let block = |pair: &[Event<'_>]| match pair {
        [
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))),
            Event::Text(text),
        ] => Some((info.to_string(), text.to_string())),
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

/// Writes a new file, or sets the block's keys in one that exists.
fn edit(project: &Project, file: &str, block: &str) {
    if !project.path(file).exists() {
        return project.write(file, block);
    }
    let key = |line: &str| line.split_once(" = ").map(|(key, _)| key.to_owned());
    let edited = |line: &str| {
        format!(
            "{}\n",
            block
                .lines()
                .find(|new| key(new) == key(line))
                .unwrap_or(line)
        )
    };
    project.write(
        file,
        &project.read(file).lines().map(edited).collect::<String>(),
    );
}

/// In the page's output, `...` stands for any text.
fn run(project: &Project, command: &str, shown: &str) {
    let script = format!("triage() {{ \"$TRIAGE\" \"$@\"; }}; {command}");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script])
        .current_dir(project.path(""))
        .env("COLUMNS", "100")
        .env_remove("CLICOLOR_FORCE");
    let output = shell
        .env("TRIAGE", env!("CARGO_BIN_EXE_triage"))
        .env("TRIAGE_DATA_DIR", project.path("data"))
        .output()
        .unwrap();
    assert!(
        matches!(output.status.code(), Some(0 | 1)),
        "{command}: {}",
        stderr(&output)
    );
    let pieces: Vec<_> = shown
        .trim_end()
        .split("...")
        .map(|piece| regex::escape(piece.trim()))
        .collect();
    let expected = regex::Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).unwrap();
    assert!(
        expected.is_match(stdout(&output).trim()),
        "$ {command}\nThe page shows:\n{shown}\nIt prints:\n{}",
        stdout(&output)
    );
}
