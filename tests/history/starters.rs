use std::collections::HashSet;
use std::fs;

use serde_json::Value;

use triage_testkit::command;
use triage_testkit::tracker::*;

fn urls(result: &Value) -> Vec<&str> {
    result["related"]
        .as_array()
        .unwrap()
        .iter()
        .map(|related| related["url"].as_str().unwrap())
        .collect()
}

#[test]
fn each_is_complete_and_is_brought_up_by_its_example() {
    let (tracker, mut seen, mut missed) = (Tracker::empty(), HashSet::new(), Vec::new());
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/index")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        let file: toml::Table = fs::read_to_string(&path)
            .unwrap()
            .parse()
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        for key in ["url", "title", "status", "summary", "phrases", "example"] {
            assert!(file.contains_key(key), "{name} has no `{key}`");
        }
        let url = file["url"].as_str().unwrap();
        let parts: Vec<&str> = url.split('/').collect();
        assert_eq!(
            name,
            format!("{}-{}-{}.toml", parts[3], parts[4], parts[6]).to_lowercase()
        );
        assert!(seen.insert(url.to_lowercase()), "{url} has two files");
        if !urls(&tracker.explain(file["example"].as_str().unwrap())).contains(&url) {
            missed.push(name.to_owned());
        }
    }
    assert!(
        missed.is_empty(),
        "not brought up by their examples: {missed:#?}"
    );
}

#[test]
fn everyday_errors_bring_up_none() {
    let tracker = Tracker::empty();
    for error in [
        "main.c:(.text+0x1a): undefined reference to `sqrt'",
        "./app: symbol lookup error: ./libapp.so: undefined symbol: sqrt",
        "import tensorflow\nImportError: /home/user/ops.so: undefined symbol: sqrt",
        "main.c:1:10: fatal error: widget.h: No such file or directory",
        "app: list.h:31: T& List<T>::at(size_t): Assertion `idx < size()' failed.",
        "ModuleNotFoundError: No module named 'widgets'",
        "/usr/bin/ld: cannot find -lwidget",
        "./app: error while loading shared libraries: libwidget.so.1: cannot open shared object file: No such file or directory",
        "Segmentation fault (core dumped)",
    ] {
        assert_eq!(urls(&tracker.explain(error)), [""; 0], "{error}");
    }
}

#[test]
fn they_are_searched_with_no_set_up() {
    let result = command::json(&Tracker::empty().run(&[
        "search",
        "session",
        "factory",
        "registered",
        "--format",
        "json",
    ]));
    assert_eq!(
        urls(&result)[0],
        "https://github.com/FloopCZ/tensorflow_cc/issues/58"
    );
}

#[test]
fn an_unsolved_one_says_so() {
    let error = "/home/user/.cache/bazel/external/org_tensorflow/tsl/status.h:28:10: fatal error: absl/strings/cord.h: No such file or directory";
    let result = Tracker::empty().explain(error);
    let thread = result["related"]
        .as_array()
        .unwrap()
        .iter()
        .find(|related| related["repo"] == "tensorflow/java");
    assert_eq!(thread.unwrap()["resolution"]["status"], "unresolved");
}
