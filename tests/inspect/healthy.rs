//! Files that load, however odd they look.

use std::os::unix::fs::symlink;

use crate::lab::{CALLS_RING, FINDS_LIB, Lab, RING};
use triage_testkit::command::{json, stdout};

#[test]
fn a_healthy_file_exits_1_and_is_never_run() {
    let lab = Lab::new();
    lab.c(
        "bin/app",
        "#include <stdio.h>\nint main() { return !fopen(\"ran\", \"w\"); }",
        "",
    );
    let output = lab.triage("inspect bin/app").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(stdout(&output).starts_with("No fault found in bin/app"));
    let output = lab
        .triage("inspect bin/app --format json")
        .output()
        .unwrap();
    assert_eq!(
        (
            output.status.code(),
            json(&output)["findings"].as_array().map(Vec::len)
        ),
        (Some(1), Some(0))
    );
    assert!(!lab.path("ran").exists());
    lab.assert_healthy("sh");
}

#[test]
fn weak_symbols_static_programs_and_old_hash_tables() {
    let lab = Lab::new();
    lab.c(
        "weak",
        "__attribute__((weak)) int ring(int); int main() { return ring ? ring(1) : 0; }",
        "-fPIC",
    );
    lab.c("alone", "void _start(void) {}", "-static -nostdlib");
    lab.c("lib/libring.so", RING, "-Wl,--hash-style=sysv");
    lab.c("bin/app", CALLS_RING, &format!("-Llib -lring {FINDS_LIB}"));
    ["weak", "alone", "bin/app"]
        .iter()
        .for_each(|file| lab.assert_healthy(file));
}

#[test]
fn origin_is_the_folder_of_the_real_program() {
    let lab = Lab::new();
    lab.working_app();
    symlink("bin/app", lab.path("link")).unwrap();
    assert!(lab.execute("./link").status.success());
    lab.assert_healthy("./link");
}

#[test]
fn section_headers_are_not_needed() {
    let lab = Lab::new();
    lab.working_app();
    for file in ["bin/app", "lib/libring.so"] {
        lab.edit(file, |header| {
            [40..48, 58..64]
                .into_iter()
                .for_each(|field| header[field].fill(0))
        });
    }
    lab.assert_healthy("bin/app");
    lab.c("lib/libring.so", "int bell;", "");
    assert_eq!(
        lab.inspect("bin/app")["findings"][0]["signature"],
        "undefined-symbol-at-load"
    );
}

#[test]
fn an_rpath_comes_before_the_library_path_and_a_preloaded_library_counts() {
    let mut lab = Lab::new();
    lab.c("lib/libring.so", RING, "");
    lab.c("old/libring.so", "int bell;", "");
    lab.c(
        "bin/app",
        CALLS_RING,
        "-Llib -lring -Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib",
    );
    lab.library_path = "old";
    assert!(lab.execute("bin/app").status.success());
    lab.assert_healthy("bin/app");
    lab.c("lib/libring.so", "int bell;", "");
    lab.c("libshim.so", RING, "");
    assert_eq!(
        lab.triage("inspect bin/app")
            .env("LD_PRELOAD", "./libshim.so")
            .output()
            .unwrap()
            .status
            .code(),
        Some(1)
    );
}

#[test]
fn plugins_get_symbols_and_libraries_from_their_hosts() {
    let lab = Lab::new();
    lab.c("jvm/libjvm.so", "void JNI_GetCreatedJavaVMs(void) {}", "");
    for (entry, calls, flags) in [
        (
            "PyInit_fast",
            &["PyModule_Create2", "_Py_Dealloc", "cos"][..],
            "",
        ),
        (
            "R_init_fast",
            &["Rf_allocVector", "REAL", "SET_VECTOR_ELT", "Rprintf"],
            "",
        ),
        ("Java_Fast_run", &["JNI_GetCreatedJavaVMs"], ""),
        ("JNI_OnLoad", &["JNI_GetCreatedJavaVMs"], "-Ljvm -ljvm"),
        ("Pg_magic_func", &["palloc"], ""),
    ] {
        let body: String = calls
            .iter()
            .map(|name| format!("void {name}(void); {name}();"))
            .collect();
        lab.c(
            "lib/fast.so",
            &format!("void {entry}(void) {{ {body} }}"),
            &format!("-fno-builtin {flags}"),
        );
        lab.assert_healthy("lib/fast.so");
    }
}

#[test]
fn a_library_that_starts_a_jvm_must_find_it() {
    let lab = Lab::new();
    lab.c(
        "jvm/libjvm.so",
        "void JNI_CreateJavaVM(void) {} void of_the_jvm(void) {}",
        "",
    );
    let calling = |name: &str| format!("void {name}(void); void start(void) {{ {name}(); }}");
    lab.c("lib/libhelper.so", &calling("of_the_jvm"), "-Ljvm -ljvm");
    lab.assert_healthy("lib/libhelper.so");
    lab.c(
        "lib/libhelper.so",
        &calling("JNI_CreateJavaVM"),
        "-Ljvm -ljvm",
    );
    assert_eq!(
        lab.inspect("lib/libhelper.so")["findings"][0]["causes"][0]["id"],
        "folder-not-searched"
    );
}

#[test]
fn with_names_a_library_that_the_host_has_loaded() {
    let lab = Lab::new();
    lab.c("framework/libring.so", RING, "");
    for flags in ["", "-Lframework -lring"] {
        lab.c(
            "lib/plugin.so",
            "int ring(int); int start(void) { return ring(1); }",
            flags,
        );
        lab.inspect("lib/plugin.so");
        lab.assert_healthy("lib/plugin.so --with framework/libring.so");
    }
}
