//! The root comes first, whatever is louder.

use triage_testkit::command::explain;

fn signatures(log: &str) -> Vec<String> {
    let diagnosis = explain(log);
    let findings = diagnosis["findings"].as_array().unwrap();
    findings
        .iter()
        .map(|finding| {
            finding["signature"]
                .as_str()
                .unwrap_or("unknown")
                .to_owned()
        })
        .collect()
}

const NOISY: &str = "\
-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)
-- Performing Test HAVE_AVX512 - Failed
[ 40%] Building C object pack.c.o
pack.c:2:10: fatal error: zlib.h: No such file or directory
compilation terminated.
make[2]: *** [CMakeFiles/pack.dir/build.make:76: pack.c.o] Error 1
make: *** [Makefile:91: all] Error 2
error: subprocess-exited-with-error
ERROR: Failed building wheel for pack
";

#[test]
fn probes_before_and_wrappers_after_are_folded_away() {
    assert_eq!(signatures(NOISY), ["missing-header"]);
}

#[test]
fn a_log_collapsed_onto_one_line_has_the_same_root() {
    assert_eq!(signatures(&NOISY.replace('\n', " ")), ["missing-header"]);
}

#[test]
fn an_error_that_the_run_survived_yields_to_the_step_that_failed() {
    let step = |command| {
        format!("##[group]Run {command}\n{command}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n")
    };
    let log = [
        &"Setting up a package\n".repeat(150),
        &step("./optional-tools.sh || true"),
        "./optional-tools.sh: line 3: doxygen: command not found\n",
        &step("make"),
        "/usr/bin/ld: cannot find -lssl: No such file or directory\n",
        "##[error]Process completed with exit code 2.\n",
    ];
    assert_eq!(signatures(&log.concat())[0], "linker-cannot-find-library");
}

#[test]
fn a_warning_alone_earns_no_comment() {
    let diagnosis = explain(
        "io.c:12:5: warning: implicit declaration of function 'reset' [-Wimplicit-function-declaration]\n",
    );
    assert_eq!(diagnosis["would_comment"], false);
}

#[test]
fn a_loggers_warning_does_not_outrank_the_error() {
    let log = "WARNING 07-16 22:59:22 ops.py:14] libc.so.6: version `GLIBC_2.32' not found (required by _C.so)\n\
        ModuleNotFoundError: No module named 'tiles'\n";
    assert_eq!(
        explain(log)["findings"][0]["signature"],
        "python-module-not-found"
    );
}

#[test]
fn a_compiler_error_that_cargo_relays_as_a_warning_is_an_error() {
    let log = "warning: std_function.h:435:145: error: parameter packs not expanded with '...':\n";
    assert_eq!(explain(log)["would_comment"], true);
}

#[test]
fn one_message_is_one_finding() {
    let log = "gyp info using node@16\nv8-internal.h:452:38: error: 'remove_cv_t' is not a member of 'std'\n";
    assert_eq!(signatures(log), ["node-v8-api-changed"]);
}

#[test]
fn a_vague_error_beside_a_precise_one_is_its_evidence() {
    let log = "net.cc:9:18: error: no matching member function for call to 'post'\n\
               net.cc:12:18: error: no type named 'io_service' in namespace 'boost::asio'\n";
    assert_eq!(signatures(log), ["library-name-removed"]);
    assert_eq!(explain(log)["findings"][0]["evidence"][1]["line"], 1);
}

#[test]
fn a_compilers_first_error_leads_however_many_follow() {
    let follow_on = "Matrix.h:73:9: error: no type named 'Kind' in 'struct Eigen::traits'\n";
    let log = format!(
        "a.cpp:3:1: error: #error The preprocessor symbol 'Success' is defined, possibly by the X11 header file X.h\n\
         {}{follow_on}make: *** [Makefile:4: a] Error 1\n",
        "Matrix.h:12:3: note: required from here\n".repeat(500)
    );
    assert_eq!(explain(&log)["findings"][0]["evidence"][0]["line"], 1);
}

#[test]
fn one_step_mends_all_like_errors() {
    let first_step = |log| explain(log)["findings"][0]["causes"][0]["fix"][0].to_string();
    let step = first_step(
        "a.cpp:6:3: error: 'av_register_all' was not declared in this scope\n\
         a.cpp:9:4: error: 'AVStream' {aka 'struct AVStream'} has no member named 'codec'\n",
    );
    assert!(
        step.contains("registration") && step.contains("codecpar"),
        "{step}"
    );
    let unresolved = |name| {
        format!(
            "error[E0432]: unresolved import `{name}`\n --> src/main.rs:1:5\n\
             = help: if you wanted to use a crate named `{name}`, use `cargo add {name}` to add it\n"
        )
    };
    let log = ["itoa", "ryu", "itoa"].map(unresolved).concat();
    assert!(first_step(&log).contains("`cargo add itoa ryu`"));
}
