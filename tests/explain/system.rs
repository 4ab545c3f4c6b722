//! The reporter's system: what is read from each kind of paste, and advice that must not contradict it.

use serde_json::{Value, json};

use crate::{cause_ids, first_cause};
use triage_engine::catalogue::SourceFile;
use triage_engine::catalogue::knowledge::Knowledge;
use triage_testkit::command::explain;

fn issue(body: &str) -> Value {
    explain(&format!("It does not start\n\n{body}\n"))
}

/// A `null` stands for a fact that must be unknown.
#[track_caller]
fn assert_facts(body: &str, expected: Value) {
    let facts = &issue(body)["facts"];
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&facts[name], value, "{name} in {facts}");
    }
}

/// The summaries, checks and steps of the first finding.
fn advice(diagnosis: &Value) -> String {
    let causes = diagnosis["findings"][0]["causes"].as_array().unwrap();
    let texts = causes
        .iter()
        .flat_map(|cause| ["summary", "check", "fix"].map(|key| cause[key].to_string()));
    texts.collect()
}

#[test]
fn a_forms_fields_beat_a_chance_mention() {
    assert_facts(
        "It works on Windows with my old RTX 3060.\n\n### Operating System\n\n24.04.1 LTS (Noble Numbat)\n\n\
         ### GPU\n\nAMD Radeon RX 7900 XTX\n\n### ROCm Version\n\nROCm 6.2.3",
        json!({
            "os": "linux", "distro": "debian", "distro_release": "24.04", "package_manager": "apt",
            "gpu_vendor": ["amd"], "gpu_model": "RX 7900 XTX", "gpu_target": "gfx1100",
            "rocm_version": "6.2", "gpu_sm": null,
        }),
    );
}

#[test]
fn a_templates_example_is_no_fact() {
    assert_facts(
        "<!-- such as Windows 11 -->\n- [ ] macOS\n- OS Platform and Distribution (e.g., Linux Ubuntu 16.04): Fedora 40\n\
         - GPU: [e.g. RTX 3090]",
        json!({ "os": "linux", "distro": "fedora", "distro_release": "40", "gpu_vendor": null }),
    );
}

#[test]
fn collect_env_gives_the_system_and_an_amd_processor_is_no_gpu() {
    assert_facts(
        "CUDA used to build PyTorch: 12.1\nROCM used to build PyTorch: N/A\nOS: Ubuntu 22.04.4 LTS (x86_64)\n\
         Python version: 3.11.9 (main, Apr 19 2024) [GCC 11.2.0] (64-bit runtime)\n\
         Python platform: Linux-5.15.153.1-microsoft-standard-WSL2-x86_64-with-glibc2.35\n\
         GPU models and configuration: GPU 0: NVIDIA GeForce RTX 4070\nNvidia driver version: 551.86\n\
         Model name: AMD Ryzen 7 5800H with Radeon Graphics",
        json!({
            "os": "linux", "wsl": "yes", "distro_release": "22.04", "kernel_version": "5.15", "arch": "x86_64",
            "python_version": "3.11", "cuda_version": "12.1", "driver_version": "551.86",
            "gpu_vendor": ["nvidia"], "gpu_sm": "89", "rocm_version": null,
        }),
    );
}

#[test]
fn nvidia_smi_does_not_give_the_toolkits_version() {
    assert_facts(
        "| NVIDIA-SMI 535.104.05   Driver Version: 535.104.05   CUDA Version: 12.2 |\n|   0  Tesla T4   Off |",
        json!({ "gpu_vendor": ["nvidia"], "gpu_sm": "75", "driver_version": "535.104", "cuda_version": null }),
    );
}

#[test]
fn rocminfo_gives_the_target() {
    assert_facts(
        "ROCk module is loaded\nAgent 2\n  Name:   gfx1031\n  Device Type:   GPU",
        json!({ "os": "linux", "gpu_vendor": ["amd"], "gpu_target": "gfx1031" }),
    );
}

#[test]
fn session_info_and_uname_give_the_system() {
    assert_facts(
        "R version 4.4.1 (2024-06-14)\nPlatform: aarch64-apple-darwin20\nRunning under: macOS Sonoma 14.5",
        json!({ "os": "macos", "arch": "arm64", "package_manager": "brew", "distro": null }),
    );
    assert_facts(
        "Linux box 6.1.0-18-amd64 #1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1 x86_64 GNU/Linux\nThis is on bookworm.",
        json!({ "os": "linux", "kernel_version": "6.1", "arch": "x86_64", "distro_release": "12" }),
    );
}

#[test]
fn msys2_is_windows_and_termux_is_linux() {
    assert_facts(
        "me@box UCRT64 ~/widget\n$ ls /home/me",
        json!({ "os": "windows", "msys2": "yes", "package_manager": "msys2" }),
    );
    assert_facts(
        "$ /data/data/com.termux/files/usr/bin/widget",
        json!({ "os": "linux", "termux": "yes", "package_manager": "pkg" }),
    );
}

#[test]
fn only_an_issue_tells_a_user_from_a_developer() {
    assert_facts("I pressed Play.", json!({ "audience": "user" }));
    assert_facts("$ g++ -O2 ring.cpp", json!({ "audience": "developer" }));
    let log = explain("Loading the scene\nSegmentation fault (core dumped)\n");
    assert!(log["facts"]["audience"].is_null());
}

#[test]
fn an_amd_user_is_not_told_to_install_cuda() {
    let error = "OSError: CUDA_HOME environment variable is not set.";
    assert!(advice(&issue(error)).contains("Install the CUDA toolkit"));
    let diagnosis = issue(&format!("GPU: Radeon RX 6800\n{error}"));
    assert_eq!(cause_ids(&diagnosis), ["cuda-build-on-other-gpu"]);
}

#[test]
fn a_windows_or_wsl_user_is_not_told_to_join_the_render_group() {
    let on = |system| {
        advice(&issue(&format!(
            "OS: {system}\nRuntimeError: No HIP GPUs are available"
        )))
    };
    assert!(on("Ubuntu 24.04").contains("-aG render"));
    assert!(!on("Windows 11").contains("render"));
    assert!(!on("Ubuntu 24.04 in WSL2").contains("render"));
}

#[test]
fn an_msys2_user_is_not_told_to_open_visual_studio() {
    let on = |system| {
        advice(&issue(&format!(
            "OS: {system}\nCMake Error at CMakeLists.txt:2 (project):\n  No CMAKE_CXX_COMPILER could be found."
        )))
    };
    assert!(on("Windows 11").contains("Visual Studio"));
    assert!(!on("Windows 11, MSYS2").contains("Visual Studio"));
}

#[test]
fn a_vendors_missing_repository_is_not_blamed_on_the_end_of_centos() {
    let diagnosis = issue(
        "OS: Rocky Linux 9.4\nErrors during downloading metadata for repository 'widget':\n\
         - Status code: 404 for https://repo.widget.example/el/9.4/repodata/repomd.xml\n\
         Error: Failed to download metadata for repo 'widget': Cannot download repomd.xml",
    );
    assert!(!advice(&diagnosis).contains("CentOS"), "{diagnosis}");
}

#[test]
fn the_override_is_named_only_for_a_card_that_it_can_help() {
    let with = |system| {
        issue(&format!(
            "{system}\nRuntimeError: HIP error: invalid device function"
        ))
    };
    let fix = first_cause(&with("GPU: Radeon RX 6600"))["fix"].to_string();
    assert!(fix.contains("HSA_OVERRIDE_GFX_VERSION=10.3.0"));
    for system in [
        "GPU: Radeon RX 7900 XTX",
        "GPU: Instinct MI250X",
        "GPU: Radeon RX 6600\n$ export HSA_OVERRIDE_GFX_VERSION=10.3.0",
    ] {
        assert!(!advice(&with(system)).contains("HSA_OVERRIDE"), "{system}");
    }
}

/// Such a pattern runs on every line that is kept, which takes longer than all the rest of a diagnosis.
#[test]
fn no_fact_is_sought_without_a_literal() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("knowledge");
    let knowledge = Knowledge::new(SourceFile::read_all(&folder).unwrap());
    let rules = knowledge.facts().values().flat_map(|fact| &fact.rules);
    let conditions = rules.flat_map(|rule| rule.condition.flatten());
    let patterns = conditions.filter_map(|condition| condition.report.as_ref());
    let slow: Vec<_> = patterns
        .filter(|pattern| pattern.literals().is_empty())
        .map(|pattern| pattern.source())
        .collect();
    assert!(slow.is_empty(), "{slow:#?}");
}
