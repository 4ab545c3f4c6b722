//! Finds advice that weakens security or discards data, and does not say so first.

use std::sync::LazyLock;

use regex::bytes::{Match, Regex, RegexBuilder};

use super::{Fault, SourceFile};

/// The keys whose texts tell the reader what to do: in signatures, resolutions, facts and tables.
#[rustfmt::skip]
const ADVICE_KEYS: &[&str] = &[
    "summary", "check", "fix", "text", "value", "remedy", "fallback", "instead", "anywhere", "windows", "macos",
];

struct Risk {
    /// What a text must say before the advice.
    warning: &'static str,
    advice: &'static [&'static str],
}

const RISKS: [Risk; 2] = [
    Risk {
        warning: "weakens security",
        advice: &[
            // The system's protections
            r"(turn(ing)? off|disabl(e|ing)) (the |your )?(secure boot|aslr|selinux|apparmor|sip\b|gatekeeper|firewall|antivirus|defender|(\w+ )?(verification|validation|sandbox))",
            r"(turn|switch) (the |your )?(secure boot|aslr|selinux|apparmor|firewall|antivirus|defender) off",
            r"--disable-validation|setarch\b[^`]* -R|sysctl [^`]*mmap_rnd_bits=|randomize_va_space ?=|from mandatory aslr",
            r"setenforce 0|csrutil disable|spctl --\w+-disable|disable-library-validation|codesign --force|turn on developer mode|xattr -\w*[dc]|allow it under system settings",
            r"RestrictProfilingToAdminUsers=0|(perf_event_paranoid|ptrace_scope|restrict_unprivileged_userns) ?=|set-executionpolicy|-executionpolicy bypass",
            // Sandboxes and privileges
            r"--privileged|--cap-add|=unconfined|--(ipc|pid|net|network)[= ]host|allows? (user namespaces|the call in the filter)|profile with `userns",
            r"--no-sandbox|--disable-\w+-sandbox|SCRIPT_SANDBOXING` to `NO|chmod (-R )?(0?777|666|a\+r[wX]|a\+w|u\+s)|xhost \+|-v /tmp/\.X11-unix|docker\.sock:|usermod -aG docker",
            r"--allow-run-as-root|FORCE_UNSAFE_CONFIGURE|--unsafe-perm|profiler as root|CGO_\w+_ALLOW",
            // Checks of what is downloaded or loaded
            r"--insecure|curl -\w*k\b|--no-check-certificate|--trusted-host|verify ?= ?(false|0)|ssl_?verify[ =](false|no|0)|SSL_NO_VERIFY|strict-ssl[ =]false|REJECT_UNAUTHORIZED=0|StrictHostKeyChecking",
            r"--allow-unauthenticated|--nogpgcheck|gpgcheck=0|trusted=yes|GOINSECURE|GOSUMDB=off|GONOSUM|--add safe\.directory|\| ?(sudo )?(ba|z)?sh\b",
            r"to the system('s trust)? store|keytool -importcert|trust that authority|(persists|differs), regenerate|regenerate the hashes|change the checksum|approve-builds",
            r"weights_only=false|NO_WEIGHTS_ONLY_LOAD|allow_pickle=true|trust_remote_code=true|allow_dangerous|safe_mode=false",
            // Hardening and cryptography
            r"-U_FORTIFY_SOURCE|-fno-stack-protector|-z,? ?execstack|link with `-no-pie|legacy-provider|`-legacy`|SECLEVEL=|UnsafeLegacyRenegotiation",
        ],
    },
    Risk {
        warning: "discards",
        advice: &[
            r"submodule (update|deinit)[^`]* (--force|-f\b)|git (reset --hard|clean -|checkout (\S+ )?-- |checkout -f|restore |stash (drop|clear)|push (--force|-f\b))|restore `[^`]+` from git",
            r"(docker|podman) (\w+ )?(prune|rm )|compose down|wsl --unregister|conda (env remove|remove --all)|pyenv install --force|rm -\w*r|mkfs|drop (database|table)",
            r"(delete|regenerate|refresh) (`node_modules` and )?(the lock ?file|`[\w.-]*lock[\w.]*`)|nvidia-smi -r",
        ],
    },
];

/// A fault for each text of the file whose risky advice comes before any warning. None is fatal.
pub fn unannounced(file: &SourceFile) -> Vec<Fault> {
    static ADVICE: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        RISKS.map(|risk| {
            let regex = RegexBuilder::new(&risk.advice.join("|"))
                .case_insensitive(true)
                .unicode(false)
                .build();
            regex.expect("the patterns are valid")
        })
    });
    let table = toml::Value::Table(file.text.parse().unwrap_or_default());
    let mut faults = Vec::new();
    for text in advice_in(&table, false) {
        let flat = text.replace('\n', " ");
        for (Risk { warning, .. }, advice) in RISKS.iter().zip(&*ADVICE) {
            let is_advised =
                |found: &Match<'_>| !flat.as_bytes()[..found.start()].ends_with(b" not ");
            if let Some(found) = advice.find_iter(flat.as_bytes()).find(is_advised)
                && !flat[..found.start()].to_lowercase().contains(warning)
            {
                let found = String::from_utf8_lossy(found.as_bytes())
                    .trim()
                    .replace('`', "");
                let message =
                    format!("before `{found}`, say what is at risk, with the words \"{warning}\"");
                faults.push(Fault {
                    fatal: false,
                    ..file.fault(text, message)
                });
            }
        }
    }
    faults.sort();
    faults
}

fn advice_in(value: &toml::Value, is_advice: bool) -> Vec<&str> {
    match value {
        toml::Value::String(text) if is_advice => vec![text],
        toml::Value::Array(items) => items
            .iter()
            .flat_map(|item| advice_in(item, is_advice))
            .collect(),
        toml::Value::Table(table) => {
            let own = table.iter().filter(|(key, _)| !key.ends_with("examples"));
            own.flat_map(|(key, value)| advice_in(value, ADVICE_KEYS.contains(&&**key)))
                .collect()
        }
        _ => Vec::new(),
    }
}
