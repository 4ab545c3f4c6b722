//! Which line of a report is the error that its reporter complains of.

use triage_testkit::command::explain;

#[track_caller]
fn assert_leads_with(report: &str, line: &str) {
    let diagnosis = explain(report);
    let first = &diagnosis["findings"][0]["evidence"][0]["text"];
    assert!(
        first.as_str().is_some_and(|text| text.contains(line)),
        "{diagnosis}"
    );
}

#[test]
fn any_programs_message_is_located() {
    for line in [
        "[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring vcn_dec timeout, signaled seq=4",
        "launch returned WIDGET_STATUS_NOT_READY",
        "[net] peer table could not be opened",
    ] {
        assert_leads_with(
            &format!("It stops\n\nI get this every time:\n```\n{line}\n```"),
            line,
        );
    }
    let quoted =
        "It stops\n\nWhen I press save it says \"the layer stack is not writable\" and closes.";
    assert_leads_with(quoted, "layer stack");
}

#[test]
fn settings_are_no_complaint() {
    let report = "Slow start\n\nIt takes a minute to open.\n```\nDefault rounding mode nearest\nError correction support No\n```";
    assert_eq!(explain(report)["findings"], serde_json::json!([]));
}

#[test]
fn an_error_in_the_environment_dump_is_not_the_problem() {
    let report = "Export stops\n\n### Problem\n\n```\nerror: the palette has no free slot\n```\n\n\
        ### Output of rocminfo\n\n```\nbash: rocminfo: command not found\n```";
    assert_leads_with(report, "palette");
    assert_eq!(explain(report)["would_comment"], false);
}

#[test]
fn a_reproducer_is_not_its_output() {
    let report = "Export stops\n\n```python\nprint(\"ModuleNotFoundError: No module named 'cv2'\")\n```\n\
        ```\nValueError: the palette has no free slot\n```";
    assert_leads_with(report, "palette");
}

#[test]
fn a_programs_own_message_outranks_its_exit_status() {
    for status in ["Segmentation fault (core dumped)", "Killed"] {
        assert_leads_with(
            &format!("error: the tile index is damaged\n{status}"),
            "tile index",
        );
    }
}

#[test]
fn output_is_quoted_before_a_sentence_that_retells_it() {
    let report = "It stops\n\nI get a segmentation fault when I open the file.\n```\nSegmentation fault (core dumped)\n```";
    assert_leads_with(report, "core dumped");
}
