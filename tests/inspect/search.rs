//! Where libraries are sought. Each case asks the real loader too, since glibc's versions differ.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};

use rustix::process::{getgid, getgroups, getuid};

use crate::lab::{CALLS_RING, FINDS_LIB, Lab, RING, assert_confirms, first_cause};

/// Expects `inspect` to call `bin/app` healthy exactly if it starts, and tells whether it does.
#[track_caller]
fn loads(lab: &Lab, case: &str) -> bool {
    let loads = lab.execute("bin/app").status.success();
    let inspected = lab.triage("inspect bin/app").output().unwrap();
    assert_eq!(inspected.status.code(), Some(loads.into()), "{case}");
    loads
}

fn app_without_rpath() -> Lab {
    let lab = Lab::new();
    lab.c("lib/libring.so", RING, "");
    lab.c("bin/app", CALLS_RING, "-Llib -lring");
    lab
}

#[test]
fn a_semicolon_separates_folders_in_the_library_path_but_not_in_an_rpath() {
    let mut lab = app_without_rpath();
    for path in ["none;lib", "lib;none", "a:b;$ORIGIN/../lib/:c"] {
        lab.library_path = path;
        assert!(loads(&lab, path));
    }
    lab.library_path = "none;";
    assert!(!loads(&lab, "no copy in the current folder"));
    lab.write("libring.so", lab.read("lib/libring.so"));
    assert!(loads(&lab, "an empty entry is the current folder"));
    lab.library_path = "";
    lab.c("bin/app", CALLS_RING, "-Llib -lring -Wl,-rpath,none;lib");
    assert!(!loads(&lab, "rpath"));
}

#[test]
fn subfolders_for_processors_are_searched_as_the_loader_does() {
    let mut lab = app_without_rpath();
    lab.library_path = "lib";
    let library = lab.read("lib/libring.so");
    for subfolder in [
        "tls",
        "x86_64",
        "tls/x86_64",
        "x86_64/tls",
        "x86_64/x86_64",
        "haswell",
        "tls/haswell/avx512_1",
        "aarch64",
        "glibc-hwcaps/x86-64-v2",
        "glibc-hwcaps/x86-64-v4",
        "other",
    ] {
        fs::remove_dir_all(lab.path("lib")).unwrap();
        lab.write(&format!("lib/{subfolder}/libring.so"), &library);
        loads(&lab, subfolder);
    }
}

#[test]
fn subfolders_are_searched_in_the_loaders_order() {
    let mut lab = app_without_rpath();
    lab.library_path = "lib";
    lab.c("old/libring.so", "int bell;", "");
    let (good, stale) = (lab.read("lib/libring.so"), lab.read("old/libring.so"));
    for (with_good, with_stale) in [
        (".", "tls"),
        ("tls", "x86_64"),
        ("tls", "tls/x86_64"),
        ("tls", "glibc-hwcaps/x86-64-v2"),
    ] {
        fs::remove_dir_all(lab.path("lib")).unwrap();
        lab.write(&format!("lib/{with_stale}/libring.so"), &stale);
        lab.write(&format!("lib/{with_good}/libring.so"), &good);
        loads(&lab, &format!("{with_good} and {with_stale}"));
    }
}

#[test]
fn nodeflib_keeps_a_file_out_of_the_default_folders() {
    let lab = Lab::new();
    lab.c("bin/app", "int main() {}", "-Wl,-z,nodefaultlib");
    lab.assert_app_has("folder-not-searched", &["libc.so.6", "-z nodefaultlib"]);
}

/// A private loader reads the cache beside it, so the test needs no change to the system's.
#[test]
#[cfg(target_arch = "x86_64")]
fn nodeflib_still_uses_the_cache_for_other_folders() {
    let lab = Lab::new();
    lab.c("extra/libring.so", RING, "-nostdlib");
    lab.write(
        "glibc/lib/ld.so",
        fs::read("/lib64/ld-linux-x86-64.so.2").unwrap(),
    );
    lab.write("glibc/etc/ld.so.conf", "");
    let flags = format!(
        "-nostdlib -Lextra -lring -Wl,-z,nodefaultlib,--dynamic-linker={}",
        lab.path("glibc/lib/ld.so").display()
    );
    lab.c(
        "bin/app",
        "int ring(int); void _start(void) { ring(0); }",
        &flags,
    );
    let cache = |folder| {
        let ldconfig =
            "PATH=$PATH:/sbin ldconfig -X -i -C glibc/etc/ld.so.cache -f glibc/etc/ld.so.conf";
        assert!(
            lab.execute(&format!("{ldconfig} $PWD/{folder}"))
                .status
                .success()
        );
    };
    cache("extra");
    lab.assert_healthy("bin/app");
    fs::rename(
        lab.path("extra/libring.so"),
        lab.path("glibc/lib/libring.so"),
    )
    .unwrap();
    cache("glibc/lib");
    assert_confirms(
        &lab.inspect("bin/app"),
        "folder-not-searched",
        &["-z nodefaultlib"],
    );
}

/// Gives `bin/app` this mode, after another owner and group as far as this user may.
fn give_away(lab: &Lab, mode: u32) {
    let path = lab.path("bin/app");
    if getuid().is_root() {
        chown(&path, Some(65534), Some(65534)).unwrap();
    } else if let Some(group) = getgroups()
        .unwrap()
        .iter()
        .find(|group| **group != getgid())
    {
        chown(&path, None, Some(group.as_raw())).unwrap();
    }
    fs::set_permissions(lab.path(""), Permissions::from_mode(0o755)).unwrap();
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_privileged_program_ignores_the_library_path_and_origin() {
    let mut lab = app_without_rpath();
    lab.library_path = "lib";
    fs::set_permissions(lab.path("bin/app"), Permissions::from_mode(0o6755)).unwrap();
    assert!(loads(&lab, "its owner gains nothing"));
    for (mode, bit) in [(0o4755, "set-user-ID"), (0o2755, "set-group-ID")] {
        for flags in ["", FINDS_LIB] {
            lab.c("bin/app", CALLS_RING, &format!("-Llib -lring {flags}"));
            give_away(&lab, mode);
            if !loads(&lab, bit) {
                let folder = lab.path("lib").display().to_string();
                lab.assert_app_has("folder-not-searched", &[bit, &format!("-rpath,{folder}")]);
                let fix = first_cause(&lab.inspect("bin/app"))["fix"].to_string();
                assert!(
                    !fix.contains("LD_LIBRARY_PATH") && !fix.contains("$ORIGIN"),
                    "{fix}"
                );
            }
        }
    }
    lab.c(
        "bin/app",
        CALLS_RING,
        &format!("-Llib -lring -Wl,-rpath,{}", lab.path("lib").display()),
    );
    give_away(&lab, 0o6755);
    assert!(loads(&lab, "the advice works"));
}

#[test]
fn a_privileged_program_ignores_a_preloaded_path_and_its_libraries_keep_their_origin() {
    let lab = Lab::new();
    lab.c("lib/deps/libbell.so", "int bell(void) { return 0; }", "");
    lab.c(
        "lib/libring.so",
        "int bell(void); int ring(int n) { return bell(); }",
        "-Llib/deps -lbell -Wl,-rpath,$ORIGIN/deps",
    );
    lab.c(
        "bin/app",
        CALLS_RING,
        &format!(
            "-Llib -lring -Wl,-rpath-link,lib/deps,-rpath,{}",
            lab.path("lib").display()
        ),
    );
    give_away(&lab, 0o6755);
    assert!(loads(&lab, "a library's origin"));
    lab.c("lib/libring.so", "int other;", "");
    lab.c("libshim.so", RING, "");
    let real = lab
        .execute("LD_PRELOAD=./libshim.so bin/app")
        .status
        .success();
    let inspected = lab
        .triage("inspect bin/app")
        .env("LD_PRELOAD", "./libshim.so")
        .output();
    assert_eq!(inspected.unwrap().status.code(), Some(real.into()));
}
