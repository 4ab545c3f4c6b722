use crate::project::{Project, assert_says, signature};
use triage_testkit::command::stdout;

#[test]
fn list_filters_by_words_and_family() {
    let project = Project::new();
    project.write(
        "own/spool.toml",
        &signature("spool", "widget spool has overflowed", ""),
    );
    for filter in ["Widget overflowed spool", "--family own"] {
        let listed = project.json(&format!("signatures list {filter} --signatures own"));
        assert_eq!(
            listed
                .as_array()
                .unwrap()
                .iter()
                .map(|listed| &listed["id"])
                .collect::<Vec<_>>(),
            ["spool"]
        );
    }
    assert_eq!(
        project.run("signatures list --family own").status.code(),
        Some(1)
    );
}

#[test]
fn what_show_prints_can_be_saved_to_override_the_signature() {
    let project = Project::new();
    project.write(
        "own/copy.toml",
        &project.ok("signatures show undefined-reference"),
    );
    assert_says(project.read("own/copy.toml"), "# The shared cause `");
    project.ok("signatures check own");
    assert_says(
        project.refusal("signatures show undefined-referense"),
        "did you mean `undefined-reference`?",
    );
}

#[test]
fn annotations_name_the_file_and_line_and_stay_on_one_line() {
    let project = Project::new();
    project.write(
        "own/a,b.toml",
        &signature("spool", "spool has overflowed", "\"100%\\nsure\" = true"),
    );
    let output = project.run("signatures check ./own --format github");
    assert_eq!(output.status.code(), Some(1));
    assert_says(
        stdout(&output),
        "::error file=own/a%2Cb.toml,line=5::unknown key `100%25%0Asure`",
    );
}
