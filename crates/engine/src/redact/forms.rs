//! Secrets that are known by their shape: providers' tokens, private keys, URLs and login commands.

use std::sync::OnceLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use super::Spans;
use super::words::{head, is_random, is_wordlike};

/// What providers put before their tokens.
#[rustfmt::skip]
const TOKEN_PREFIXES: &[&str] = &[
    // GitHub and GitLab
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
    "glpat-", "gloas-", "gldt-", "glrt-", "glrtr-", "glcbt-", "glptt-", "glft-", "glimt-", "glagent-", "glwt-",
    "glsoat-", "glffct-", "GR1348941",
    // npm, PyPI, RubyGems, Docker Hub, Artifactory
    "npm_", "pypi-", "rubygems_", "dckr_pat_", "dckr_oat_", "AKCp", "cmVmdGtu",
    // Hugging Face, OpenAI and Anthropic, Groq, xAI, Replicate, NVIDIA, Perplexity, LangSmith
    "hf_", "api_org_", "sk-", "gsk_", "xai-", "r8_", "nvapi-", "pplx-", "lsv2_",
    // Google, DigitalOcean, Vault, Databricks, Pulumi, Tailscale, Doppler, Supabase
    "AIza", "ya29.", "GOCSPX-", "dop_v1_", "doo_v1_", "dor_v1_", "hvs.", "hvb.", "hvr.", "dapi", "pul-", "tskey-",
    "dp.pt.", "dp.st.", "sbp_", "sb_secret_",
    // Slack, Stripe, Shopify, SendGrid, Atlassian, Linear, Notion, Postman
    "xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxe.", "xoxp-", "xoxr-", "xoxs-", "xapp-", "xwfp-",
    "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "shpat_", "shpss_", "shpca_", "shppa_", "SG.",
    "ATATT", "ATCTT", "ATBB", "lin_api_", "ntn_", "PMAK-",
    // Sentry, Grafana, SonarQube, CircleCI, Buildkite, age
    "sntrys_", "sntryu_", "glsa_", "glc_", "sqp_", "squ_", "sqa_", "CCIPAT_", "CCIPRJ_", "bkua_", "AGE-SECRET-KEY-1",
];
/// After the prefix. Real tokens are longer, but a wrap or a clip may have cut this one.
const MIN_TOKEN: usize = 10;

struct Form {
    /// The text holds one of these, or the pattern is not even compiled.
    needs: &'static [&'static str],
    /// Its group `secret` is masked.
    pattern: &'static str,
    is_secret: fn(secret: &str, groups: &Captures<'_>) -> bool,
}

const FORMS: &[Form] = &[
    Form {
        needs: &["AKIA", "ASIA", "ABIA", "ACCA", "eyJ"],
        pattern: r"(?<secret>(?:A[KSB]IA|ACCA)[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)*)",
        is_secret: |_, _| true,
    },
    Form {
        needs: &["PRIVATE KEY"],
        pattern: r"(?<secret>-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.*?)-----END [A-Z ]*-----|[^`\n]*))",
        is_secret: |_, _| true,
    },
    // A line from the middle of such a key.
    Form {
        needs: &["\n"],
        pattern: r"(?m)^(?<secret>[A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})$",
        is_secret: |secret, _| is_random(secret) && !secret.bytes().all(|b| b.is_ascii_hexdigit()),
    },
    // A password in a URL may hold `/` or `@`, unescaped: take it to the end of the authority, and to the last host.
    Form {
        needs: &["@"],
        pattern: r"(?:://|:\\/\\/)[^\s/:`]*:(?<secret>[^\s/`]+)@",
        is_secret: |_, _| true,
    },
    Form {
        needs: &["@"],
        pattern: r#"://(?<user>[^\s/:`]*):(?<secret>[^\s`"]+)@(?<host>[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]+)?"#,
        is_secret: |secret, groups| {
            let after_port = secret.trim_start_matches(|c: char| c.is_ascii_digit());
            let is_path = after_port.starts_with(['/', '\\'])
                || secret.contains("@")
                || secret.contains("://");
            !is_path
                || groups.name("host").is_some()
                    && !groups["user"].contains(&b'.')
                    && !secret.contains("://")
        },
    },
    Form {
        needs: &["%40"],
        pattern: r"(?i)(?:%2F%2F|://)[\w.-]*%3A(?<secret>[^\s&`]+)%40",
        is_secret: |_, _| true,
    },
    // A token as the user's name, a password with no scheme before it, and one whose end was clipped.
    Form {
        needs: &["@"],
        pattern: r"://(?<secret>[^\s/:@`]{12,})(?::[^\s/`]*)?@",
        is_secret: |secret, _| {
            !is_wordlike(secret) || secret.bytes().all(|b| b.is_ascii_alphanumeric())
        },
    },
    Form {
        needs: &["@"],
        pattern: r#"(?:^|[\s"'=])[\w.-]+[:/](?<secret>[^\s/:@`]{8,})@(?:tcp\(|//|[A-Za-z][\w-]*[.:/])"#,
        is_secret: |secret, _| is_random(secret),
    },
    Form {
        needs: &["…"],
        pattern: r"://[^\s/:.`]*:(?<secret>[^\s@`]+)(?u:…)",
        is_secret: |secret, _| !is_wordlike(secret),
    },
    // URLs whose path is the secret.
    Form {
        needs: &["hooks", "/bot", "/t/"],
        pattern: r"(?:hooks\.slack\.com/\w+/|/api/webhooks/|/webhookb2/)(?<secret>[\w/@-]+)",
        is_secret: |_, _| true,
    },
    Form {
        needs: &["/bot", "/t/"],
        pattern: r"/(?:bot\d+:|t/)(?<secret>[\w-]{20,})",
        is_secret: |secret, _| !is_wordlike(secret),
    },
    // Chinese for password, passphrase, key and token.
    Form {
        needs: &["密码", "口令", "密钥", "令牌"],
        pattern: r"(?u:(?:密码|口令|密钥|令牌) ?[:：=是为] ?)(?<secret>[!-_a-~]{4,})",
        is_secret: |_, _| true,
    },
    // Short options, which mean a password only to some programs.
    Form {
        needs: &["-u", "-U", "-user", "-a", "-cred"],
        pattern: r#"(?:^|\s)(?:-[uUa] ?|--(?:proxy-)?user[ =]|--(?:auth|creds)[ =])["']?[\w.@\\-]*:(?<secret>[^\s"'`/][^\s"'`]*)"#,
        is_secret: |secret, _| !secret.starts_with('$') && secret.parse::<u32>().is_err(),
    },
    Form {
        needs: &["-p", "-P", "-a", "-w", "-k"],
        pattern: r#"\b(?:(?:login|sshpass|twine|mongo\w*|mysql\w*|mariadb)\b[^\n|;]*? -p|(?:sqlcmd|zip|ipmitool|mosquitto_\w+)\b[^\n|;]*? -P|redis-cli\b[^\n|;]*? -a|ldap\w+\b[^\n|;]*? -w|nuget\b[^\n|;]*? -k)[ =]?["']?(?<secret>[^\s"'`$-][^\s"'`]*)"#,
        is_secret: |_, _| true,
    },
    Form {
        needs: &["-stdin", "--with-token", "sudo -S"],
        pattern: r#"\b(?:echo|printf) (?:-n )?["']?(?<secret>[^\s"'`$][^\s"'`]*)["']? ?\|[^\n|]*(?:-stdin|--with-token|sudo -S)"#,
        is_secret: |_, _| true,
    },
];

pub fn find(text: &str) -> Spans {
    static COMPILED: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];
    let mut spans = tokens(text);
    for (form, compiled) in FORMS.iter().zip(&COMPILED) {
        if !form.needs.iter().any(|literal| text.contains(literal)) {
            continue;
        }
        let regex = compiled.get_or_init(|| {
            let regex = RegexBuilder::new(form.pattern).unicode(false).build();
            regex.expect("the built-in patterns are valid")
        });
        spans.extend(regex.captures_iter(text.as_bytes()).filter_map(|groups| {
            let found = groups.name("secret")?;
            let span =
                text.floor_char_boundary(found.start())..text.ceil_char_boundary(found.end());
            (form.is_secret)(&text[span.clone()], &groups).then_some(span)
        }));
    }
    spans
}

fn tokens(text: &str) -> Spans {
    let mut spans = Spans::new();
    for prefix in TOKEN_PREFIXES {
        let mut done = 0;
        for (at, _) in text.match_indices(prefix) {
            if at < done {
                continue;
            }
            let start = at + prefix.len();
            let body = token_at(head(&text[start..]));
            let first_run = body.split(['_', '-', '.']).next().unwrap_or_default();
            // A prefix can also end a word, as in `task-`, or begin a name, as in `hf_hub_download`.
            let is_token = match starts_word(&text[..at]) {
                true => {
                    first_run.len() >= 20
                        || first_run.len() >= MIN_TOKEN && !is_wordlike(first_run)
                        || is_random(body)
                }
                false => prefix.ends_with('_') && is_random(first_run),
            };
            if is_token {
                done = start + token_at(&text[start..]).len();
                spans.push(at..done);
            }
        }
    }
    spans
}

fn token_at(text: &str) -> &str {
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
    runs.next().unwrap_or_default().trim_end_matches('.')
}

/// After other characters than letters and digits, or after an escape such as `%3A` or `\n`.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'%', _, _] | [.., b'\\', _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
