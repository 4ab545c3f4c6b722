//! The shapes of the five founding threads, with other symbols, headers and programs.

use crate::{cause_ids, first_cause};
use triage_testkit::command::explain;

#[test]
fn a_wrapped_and_repeated_libtorch_symbol_is_one_finding_about_a_stale_build() {
    let failure = "✖ /home/me/R/lib/libbridge.so:\n  undefined symbol:\n  _ZN2at4_ops7softmax4callERKNS_6TensorEl\n";
    let diagnosis = explain(&format!(
        "[100%] Linking CXX shared library libbridge.so\nmake[2] : on quitte le répertoire « /home/me/build »\n\
         {failure}** building package indices\n{failure}{failure}* DONE (bridge)\n"
    ));
    assert_eq!(diagnosis["findings"].as_array().unwrap().len(), 1);
    assert!(
        diagnosis["findings"][0]["title"]
            .as_str()
            .unwrap()
            .contains("at::_ops::softmax::call")
    );
    assert_eq!(first_cause(&diagnosis)["id"], "stale-build");
    assert!(!cause_ids(&diagnosis).contains(&"string-abi-mismatch"));
}

#[test]
fn a_header_wanted_inside_bazels_cache_is_not_a_missing_package() {
    let cache = "/home/me/.cache/bazel/_bazel_me/0a1b/external/org_tensorflow";
    let diagnosis = explain(&format!(
        "In file included from {cache}/tensorflow/cc/framework/scope.h:25,\n                 from /home/me/bind/graph.cc:18:\n\
         {cache}/tensorflow/core/platform/types.h:22:10: fatal error: absl/strings/cord.h: No such file or directory\n"
    ));
    assert_eq!(
        first_cause(&diagnosis)["id"],
        "bazel-repository-not-on-include-path"
    );
    assert!(
        first_cause(&diagnosis)["fix"]
            .to_string()
            .contains("Eigen, ml_dtypes and protobuf")
    );
}

#[test]
fn pasted_ldd_output_decides_why_a_registry_is_empty() {
    let error = "Release build cannot start a session\n\nIt prints \"No session factory registered for the given session options\".\n";
    let framework =
        "libtensorflow_framework.so.2 => /opt/tf/libtensorflow_framework.so.2 (0x00007f00)\n";
    let sessions = "libtensorflow_cc.so.2 => /opt/tf/libtensorflow_cc.so.2 (0x00007f10)\n";

    let dropped = explain(&format!("{error}{framework}"));
    assert_eq!(first_cause(&dropped)["id"], "registrar-library-dropped");
    assert_eq!(dropped["findings"][0]["confidence"], "high");
    assert!(
        !cause_ids(&explain(&format!("{error}{framework}{sessions}")))
            .contains(&"registrar-library-dropped")
    );
    // No `ldd` output does not say that the library is absent.
    assert_eq!(explain(error)["findings"][0]["confidence"], "medium");
}

#[test]
fn an_old_string_in_a_symbol_offers_both_a_lost_export_and_the_abi() {
    let diagnosis = explain(
        "Our op stopped loading\n\nSince the latest nightly it fails:\n\
         NotFoundError: ops/_zone_op.so: undefined symbol: _ZN4absl12LoadTimeZoneERKSsPNS_8TimeZoneE\n",
    );
    assert_eq!(
        cause_ids(&diagnosis)[..2],
        ["no-longer-exported", "string-abi-mismatch"]
    );
    assert!(
        first_cause(&diagnosis)["check"]
            .as_str()
            .unwrap()
            .contains("LoadTimeZone")
    );
}

#[test]
fn a_bounds_assertion_names_the_first_frame_outside_the_container() {
    let diagnosis = explain(
        "codegen: utils/small_vector.h:90: T& lib::small_vector<T>::at(size_t): Assertion `idx < size()' failed.\n\
         gmake[2]: *** [gen/CMakeFiles/codegen.dir/build.make:70: gen] Error 1\n\
         ./codegen(_ZN3lib12small_vectorIiE2atEm+0x5d)[0x5aae01]\n\
         ./codegen(_ZN3phi6Kernel8OutputAtEm+0x36)[0x5aae02]\n\
         ./codegen(_ZN3phi15KernelRegistrar15ConstructKernelEv+0x1ca)[0x5aae03]\n\
         /lib64/ld-linux-x86-64.so.2(+0x647e)[0x7457ce]\n",
    );
    assert_eq!(diagnosis["findings"].as_array().unwrap().len(), 1);
    assert_eq!(first_cause(&diagnosis)["id"], "kernel-registration-index");
    assert!(
        first_cause(&diagnosis)["summary"]
            .as_str()
            .unwrap()
            .contains("phi::Kernel::OutputAt")
    );
}

#[test]
fn the_same_kind_of_error_brings_up_no_past_thread() {
    let diagnosis = explain("main.c:(.text+0x23): undefined reference to `sqrt'\n");
    assert!(first_cause(&diagnosis)["fix"].to_string().contains("-lm"));
    assert_eq!(diagnosis["related"], serde_json::json!([]));
}
