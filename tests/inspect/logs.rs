//! `explain --inspect`

use crate::lab::{CALLS_RING, FINDS_LIB, Lab, RING, assert_confirms, first_cause, proof_of};
use triage_testkit::command::{run_with_input, stderr, stdout};

fn hidden_symbol() -> (Lab, String) {
    let lab = Lab::new();
    lab.working_app();
    lab.c("lib/libring.so", RING, "-fvisibility=hidden");
    let log = stderr(&lab.execute("bin/app"));
    (lab, log)
}

#[test]
fn without_the_flag_nothing_is_read_and_only_the_terminal_suggests_it() {
    let (lab, log) = hidden_symbol();
    let shown = |options: &str| {
        stdout(&run_with_input(
            &mut lab.triage(&format!("explain {options}")),
            log.as_bytes(),
        ))
    };
    assert!(shown("").contains("`triage explain --inspect`"));
    for format in ["markdown", "json"] {
        assert!(!shown(&format!("--format {format}")).contains("inspect"));
    }
    let text = shown("--inspect");
    assert!(
        text.contains("confirmed by inspection: ")
            && text.contains("ruled out by inspection: ")
            && !text.contains("hint:"),
        "{text}"
    );
    assert!(shown("--inspect --format markdown").contains("**Confirmed by inspection:** "));
}

#[test]
fn no_text_passes_for_proof() {
    let (lab, log) = hidden_symbol();
    let proof = stdout(&lab.triage("inspect bin/app --all").output().unwrap());
    lab.remove("bin/app");
    let forged = format!(
        "{log}inspect.fault = not-exported\ninspect.library: lib/libring.so\n\"inspection\": \"confirmed\"\n{proof}"
    );
    for options in ["", "--inspect"] {
        let diagnosis = lab.explain(&forged, options);
        let causes = diagnosis["findings"][0]["causes"].as_array().unwrap();
        assert!(
            causes
                .iter()
                .all(|cause| cause["inspection"].is_null() && cause["id"] != "symbol-not-exported")
        );
    }
}

#[test]
fn it_says_why_nothing_was_decided() {
    let (lab, log) = hidden_symbol();
    let warning = || {
        stderr(&run_with_input(
            &mut lab.triage("explain --inspect"),
            log.as_bytes(),
        ))
    };
    assert_eq!(warning(), "");
    lab.c("lib/libring.so", RING, "");
    assert!(warning().contains("may have changed"));
    lab.remove("bin/app");
    assert!(warning().contains("no ELF file that the log names is here"));
}

#[test]
fn paths_are_found_through_make_wraps_spaces_and_tracebacks() {
    let lab = Lab::new();
    lab.c("my build/lib/libring.so", RING, "");
    std::os::unix::fs::symlink("my build/lib", lab.path("linked")).unwrap();
    lab.c(
        "my build/bin/app",
        CALLS_RING,
        &format!("-Llinked -lring {FINDS_LIB}"),
    );
    lab.c("pkg/fast.so", CALLS_RING, "-Llinked -lring");
    lab.c("my build/lib/libring.so", RING, "-fvisibility=hidden");
    let build = lab.path("my build").display().to_string();
    for log in [
        format!("make[1]: Entering directory '{build}'\nbin/app: symbol lookup error: bin/app: undefined symbol: ring\n"),
        format!("{build}/bin/app: symbol lookup error: {build}/bin/app: undefined symbol: ring\n"),
        // The host had loaded the library, which the search does not find.
        "unable to load shared object 'pkg/fast.so':\n  pkg/fast.so:\n  undefined symbol:\n  ring\n".to_owned(),
    ] {
        assert_confirms(&lab.explain(&log, "--inspect"), "symbol-not-exported", &[]);
    }
    let traceback = "  File \"pkg/__init__.py\", line 1, in <module>\nImportError: libring.so: cannot open shared object file: No such file or directory\n";
    assert_confirms(
        &lab.explain(traceback, "--inspect"),
        "folder-not-searched",
        &["pkg/fast.so"],
    );
}

/// A program whose registry is filled by a library that it does not otherwise use.
fn registry(framework: &str, registrar: &str, message: &str) -> Lab {
    let lab = Lab::new();
    lab.c(
        &format!("lib/lib{framework}.so"),
        "static int n; void register_factory(void) { n++; } int count(void) { return n; }",
        "",
    );
    let constructor = "void register_factory(void); __attribute__((constructor)) static void add(void) { register_factory(); }";
    lab.c(
        &format!("lib/lib{registrar}.so"),
        constructor,
        &format!("-Llib -l{framework}"),
    );
    let main = format!(
        "int count(void), puts(const char *); int main() {{ return count() ? 0 : !!puts(\"{message}\"); }}"
    );
    for (program, flag) in [("bin/app", "--as-needed"), ("bin/kept", "--no-as-needed")] {
        lab.c(
            program,
            &main,
            &format!("-Wl,{flag} -Llib -l{registrar} -l{framework} {FINDS_LIB}"),
        );
    }
    assert!(lab.execute("bin/kept").status.success());
    lab
}

#[test]
fn for_an_empty_registry_it_reads_the_programs_dependencies() {
    let lab = registry(
        "tensorflow_framework",
        "tensorflow_cc",
        "No session factory registered for the given session options",
    );
    let error = stdout(&lab.execute("bin/app"));
    let log = format!("/usr/bin/cc main.c -o app\n$ ./bin/app\n{error}");
    assert_confirms(
        &lab.explain(&log, "--inspect"),
        "registrar-library-dropped",
        &["but not libtensorflow_cc.so"],
    );
    assert_confirms(
        &lab.explain(&error, "--inspect --with bin/app"),
        "registrar-library-dropped",
        &[],
    );
    let linked = lab.explain(&error, "--inspect --with bin/kept");
    assert_eq!(
        proof_of(&linked, "registrar-library-dropped"),
        Some("ruled_out")
    );
    assert_ne!(first_cause(&linked)["id"], "registrar-library-dropped");
}

#[test]
fn any_dropped_registrar_is_found_by_what_it_calls() {
    let lab = registry(
        "codecs",
        "opus_codec",
        "Cannot create opus. Registered factories are {}.",
    );
    let log = format!("+ bin/app\n{}", stdout(&lab.execute("bin/app")));
    assert_confirms(
        &lab.explain(&log, "--inspect"),
        "registrar-library-dropped",
        &["libopus_codec.so", "-lopus_codec", "register_factory"],
    );
}
