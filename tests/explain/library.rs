//! The public Rust API.

use std::io::Read;

use triage::{Confidence, Engine, Error, History, Project, Report};
use triage_testkit::command::{explain, triage};

const ERROR: &str = "pack.c:4:10: fatal error: zlib.h: No such file or directory";

fn checkout(config: &str) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join(".github")).unwrap();
    std::fs::write(root.path().join(".github/triage.toml"), config).unwrap();
    root
}

#[test]
fn a_program_gets_what_the_command_prints_on_any_thread() {
    let (engine, project, history) = (Engine::new(), Project::default(), History::none());
    let report = Report::issue("It does not build", ERROR);
    let diagnosis = std::thread::scope(|scope| {
        let worker = scope.spawn(|| engine.diagnose(report, &project, &history));
        worker.join().unwrap().unwrap()
    });
    let printed = &explain(&format!("It does not build\n\n{ERROR}"))["findings"][0];
    let finding = &diagnosis.findings[0];
    assert_eq!(printed["title"], finding.title);
    assert_eq!(printed["evidence"][0]["line"], finding.evidence[0].line);
    assert_eq!(printed["causes"][0]["summary"], finding.causes[0].summary);
    assert!(finding.confidence >= Confidence::Medium);
    assert!(diagnosis.comment.unwrap().contains("zlib.h"));
}

#[test]
fn a_checkout_decides_the_comment() {
    let comment = |config: &str| {
        let project = Project::from_checkout(checkout(config).path()).unwrap();
        let report = Report::log("build.log", ERROR.as_bytes());
        Engine::new()
            .diagnose(report, &project, &History::none())
            .unwrap()
            .comment
    };
    assert!(
        comment("footer = 'Ask us.'")
            .unwrap()
            .ends_with("\nAsk us.\n")
    );
    assert_eq!(comment("disable = ['missing-header']"), None);
}

#[test]
fn an_imported_history_gives_related_threads() {
    let data = tempfile::tempdir().unwrap();
    let tracker = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tracker.jsonl");
    let mut import = triage();
    import.args([
        "index",
        "import",
        "--repo",
        "example/widget",
        tracker,
        "--data-dir",
    ]);
    assert!(import.arg(data.path()).output().unwrap().status.success());
    let history = History::open(data.path(), "example/widget").unwrap();
    let issues = std::fs::read_to_string(tracker).unwrap();
    let first: serde_json::Value = serde_json::from_str(issues.lines().next().unwrap()).unwrap();
    let [title, body] = ["title", "body"].map(|field| first[field].as_str().unwrap());
    let diagnosis =
        Engine::new().diagnose(Report::issue(title, body), &Project::default(), &history);
    assert_eq!(diagnosis.unwrap().related[0].repo, "example/widget");
    assert!(matches!(
        History::open(data.path(), "example/other"),
        Err(Error::History(_))
    ));
}

#[test]
fn each_kind_of_bad_input_has_its_own_error() {
    let fault = |log: &mut (dyn Read + Send)| {
        let diagnosis = Engine::new().diagnose(
            Report::log("a.log", log),
            &Project::default(),
            &History::none(),
        );
        diagnosis.unwrap_err()
    };
    assert!(matches!(fault(&mut &b" \n"[..]), Error::EmptyReport));
    let image = fault(&mut &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..]);
    assert!(matches!(image, Error::UnreadableLog(_)) && image.to_string().contains("a.log"));
    let Err(Error::Project(faults)) = Project::from_checkout(checkout("\nmode = 'loud'").path())
    else {
        panic!("the config was accepted");
    };
    assert!(faults[0].contains("triage.toml:2"), "{faults:?}");
}
