//! Libraries and versions that the loader cannot find.

use std::fs;

use crate::lab::{CALLS_RING, FINDS_LIB, Lab, RING, assert_confirms, proof_of};
use triage_testkit::command::stderr;

/// Where an ELF header names the processor, and one that no test machine has.
const MACHINE: usize = 18;
const S390: u8 = 22;

#[test]
fn a_library_that_is_nowhere_lists_the_folders_searched() {
    let lab = Lab::new();
    lab.working_app();
    lab.remove("lib/libring.so");
    lab.assert_app_has(
        "library-absent",
        &[lab.path("lib").to_str().unwrap(), "ld.so.cache", "/usr/lib"],
    );
}

#[test]
fn a_copy_nearby_is_named_with_an_rpath_that_works() {
    let lab = Lab::new();
    lab.c("build/deps/libring.so", RING, "");
    lab.c("bin/app", CALLS_RING, "-Lbuild/deps -lring");
    lab.assert_app_has(
        "folder-not-searched",
        &[
            "build/deps/libring.so",
            "-Wl,-rpath,'$ORIGIN/../build/deps'",
        ],
    );
    assert_eq!(
        proof_of(&lab.inspect("bin/app"), "package-not-installed"),
        Some("ruled_out")
    );
    lab.c(
        "bin/app",
        CALLS_RING,
        "-Lbuild/deps -lring -Wl,-rpath,$ORIGIN/../build/deps",
    );
    lab.assert_healthy("bin/app");
}

#[test]
fn a_runpath_does_not_serve_indirect_dependencies_and_an_rpath_does() {
    let lab = Lab::new();
    lab.c("lib/libbell.so", "int bell(void) { return 0; }", "");
    lab.c(
        "lib/libring.so",
        "int bell(void); int ring(int n) { return bell(); }",
        "-Llib -lbell",
    );
    lab.c(
        "bin/app",
        CALLS_RING,
        &format!("-Llib -lring -Wl,--as-needed,-rpath-link,lib {FINDS_LIB}"),
    );
    lab.assert_app_has(
        "folder-not-searched",
        &["lib/libbell.so", "only direct dependencies"],
    );
    lab.c(
        "bin/app",
        CALLS_RING,
        "-Llib -lring -Wl,-rpath-link,lib,--disable-new-dtags,-rpath,${ORIGIN}/../lib",
    );
    assert!(lab.execute("bin/app").status.success());
    lab.assert_healthy("bin/app");
}

#[test]
fn another_number_or_a_missing_link_is_told_apart() {
    let lab = Lab::new();
    lab.c("lib/libring.so.1", RING, "");
    lab.c(
        "bin/app",
        CALLS_RING,
        &format!("lib/libring.so.1 {FINDS_LIB}"),
    );
    fs::rename(lab.path("lib/libring.so.1"), lab.path("lib/libring.so.1.4")).unwrap();
    lab.assert_app_has("library-link-missing", &["libring.so.1.4", "ldconfig -n"]);
    lab.remove("lib/libring.so.1.4");
    lab.c("lib/libring.so.2", RING, "");
    lab.assert_app_has("other-soname-installed", &["lib/libring.so.2"]);
}

#[test]
fn a_development_package_is_no_source_of_an_older_number() {
    let lab = Lab::new();
    lab.c("lib/libtinfo.so.3", RING, "");
    lab.c(
        "bin/app",
        CALLS_RING,
        &format!("lib/libtinfo.so.3 {FINDS_LIB}"),
    );
    lab.remove("lib/libtinfo.so.3");
    lab.c("lib/libtinfo.so.4", RING, "");
    let diagnosis = lab.explain(&stderr(&lab.execute("bin/app")), "--inspect");
    assert_confirms(&diagnosis, "other-soname-installed", &[]);
    assert_eq!(proof_of(&diagnosis, "package-not-installed"), None);
    assert!(
        !diagnosis.to_string().contains("ncurses-dev"),
        "{diagnosis}"
    );
}

#[test]
fn a_library_for_another_processor_is_not_called_absent() {
    let lab = Lab::new();
    lab.working_app();
    lab.edit("lib/libring.so", |bytes| bytes[MACHINE] = S390);
    lab.assert_app_has(
        "library-for-other-architecture",
        &["lib/libring.so", "s390x"],
    );
    assert_confirms(
        &lab.inspect("lib/libring.so"),
        "library-for-other-architecture",
        &["s390x"],
    );
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_32_bit_library_is_passed_over_for_a_later_one() {
    let mut lab = Lab::new();
    lab.working_app();
    lab.c("narrow/libring.so", RING, "-m32 -nostdlib");
    lab.library_path = "narrow";
    lab.assert_healthy("bin/app");
    lab.remove("lib/libring.so");
    lab.assert_app_has(
        "library-of-other-width",
        &["narrow/libring.so", "32-bit x86"],
    );
    assert_confirms(
        &lab.inspect("narrow/libring.so --with bin/app"),
        "library-of-other-width",
        &[],
    );
}

#[test]
fn a_program_that_cannot_start_says_why() {
    let lab = Lab::new();
    lab.c(
        "bin/app",
        "int main() {}",
        "-Wl,--dynamic-linker=/lib/ld-of-elsewhere.so.1",
    );
    assert_confirms(
        &lab.inspect("bin/app"),
        "loader-of-other-system",
        &["/lib/ld-of-elsewhere.so.1"],
    );
    lab.edit("bin/app", |bytes| bytes[MACHINE] = S390);
    assert_confirms(
        &lab.inspect("bin/app"),
        "binary-for-other-system",
        &["s390x"],
    );
}

#[test]
fn a_dependency_that_is_no_library_is_named() {
    let lab = Lab::new();
    lab.working_app();
    lab.edit("lib/libring.so", |bytes| bytes.truncate(40));
    lab.assert_app_has("not-the-real-file", &["lib/libring.so", "truncated"]);
    lab.write(
        "lib/libring.so",
        [&b"\xCF\xFA\xED\xFE"[..], &[0; 4096]].concat(),
    );
    lab.assert_app_has("built-on-other-system", &["Mach-O"]);
}

fn versioned(lab: &Lab, output: &str, script: &str) {
    lab.write("versions", script);
    lab.c(output, RING, "-Wl,--version-script=versions");
}

#[test]
fn a_glibc_version_that_is_too_new_is_set_beside_the_newest_here() {
    let lab = Lab::new();
    versioned(&lab, "newer/libm.so.6", "GLIBC_2.99 { ring; };");
    lab.c("bin/app", CALLS_RING, "newer/libm.so.6");
    let listed = lab.execute("readelf -V $(cc -print-file-name=libm.so.6) | grep 'Rev:' | grep -o 'GLIBC_2[0-9.]*' | sort -V | tail -1");
    let newest = String::from_utf8(listed.stdout).unwrap();
    lab.assert_app_has(
        "built-on-newer-system",
        &["GLIBC_2.99", &format!("is `{}`", newest.trim()), "ring"],
    );
}

#[test]
fn a_libstdcxx_version_that_is_too_new_names_the_copy_at_fault() {
    let mut lab = Lab::new();
    versioned(&lab, "newer/libstdc++.so.6", "GLIBCXX_3.4.99 { ring; };");
    lab.c("bin/app", CALLS_RING, "newer/libstdc++.so.6");
    lab.assert_app_has(
        "system-copy-is-older",
        &["GLIBCXX_3.4.99", "is `GLIBCXX_3.4."],
    );
    versioned(
        &lab,
        "bundle/libstdc++.so.6",
        "GLIBCXX_3.4.9 { ring; }; GLIBCXX_3.4.19 {};",
    );
    lab.library_path = "bundle";
    lab.assert_app_has("bundled-copy-is-older", &["is `GLIBCXX_3.4.19`"]);
    lab.library_path = "bundle:newer";
    lab.assert_app_has(
        "library-shadowed",
        &[
            "bundle/libstdc++.so.6",
            "newer/libstdc++.so.6",
            "GLIBCXX_3.4.19",
        ],
    );
}

#[test]
fn any_librarys_versions_are_checked() {
    let lab = Lab::new();
    versioned(&lab, "lib/libring.so", "RING_2.0 { ring; };");
    lab.c("bin/app", CALLS_RING, &format!("-Llib -lring {FINDS_LIB}"));
    versioned(&lab, "lib/libring.so", "RING_1.0 { ring; };");
    lab.assert_app_has("other-copy-loaded", &["RING_2.0", "RING_1.0"]);
    versioned(&lab, "lib/libring.so", "RING_1.0 { ring; }; RING_2.0 {};");
    lab.assert_app_has(
        "other-version-loaded",
        &["only with the version `RING_1.0`"],
    );
}

#[test]
fn each_missing_library_is_one_finding_with_the_proof_before_what_its_name_suggests() {
    let lab = Lab::new();
    lab.c("cuda/libcudart.so.12", RING, "");
    lab.c("lib/libbell.so", "int bell;", "");
    lab.c(
        "bin/app",
        CALLS_RING,
        "-Wl,--no-as-needed cuda/libcudart.so.12 -Llib -lbell",
    );
    let diagnosis = lab.inspect("bin/app");
    assert_confirms(&diagnosis, "folder-not-searched", &["cuda/libcudart.so.12"]);
    let findings = diagnosis["findings"].as_array().unwrap();
    let signatures: Vec<_> = findings
        .iter()
        .map(|finding| finding["signature"].as_str().unwrap())
        .collect();
    assert_eq!(
        signatures,
        ["shared-library-not-found", "shared-library-not-found"]
    );
    assert_eq!(proof_of(&diagnosis, "built-for-another-cuda"), None);
    let explained = lab.explain(&stderr(&lab.execute("bin/app")), "--inspect");
    assert_confirms(&explained, "folder-not-searched", &[]);
    assert_eq!(explained["findings"].as_array().unwrap().len(), 1);
}
