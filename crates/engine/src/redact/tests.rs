use super::*;

/// Each holds `{s}` where the secret stands.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    // Names
    "DB_PASS={s}", "OPENAI_KEY={s}", "SECRET_KEY_BASE={s}", "AWS_SECRET_ACCESS_KEY={s} make", "PGPASSWORD='{s}' psql",
    "export GH_PAT={s}", "MYSQL_PWD={s}", "$env:NUGET_AUTH = '{s}'", "ENV NPM_TOKEN {s}", "db.password = {s}",
    "//registry.example/:_authToken={s}", "_auth={s}", "Server=x;Uid=sa;Pwd={s};", "AccountKey={s}==;Suffix=x",
    "-DAPI_TOKEN:STRING={s}", "-Dsonar.login={s}", "client_secret: {s}", ":password => \"{s}\"", "passphrase: {s}",
    "os.environ['HF_TOKEN'] = '{s}'", "machine git.example login ci password {s}", "TOKEN_2={s}", "Password   = {s}",
    // Options
    "--hf-token {s}", "--password={s}", "--api-key '{s}'", "--pass {s}", "-storepass {s}", "-passin pass:{s}",
    "curl -u ci:{s} https://git.example/x", "curl --user 'ci:{s}'", "docker login -u ci -p {s}", "mysql -u root -p{s}",
    "sshpass -p {s} ssh host", "redis-cli -h db -a {s}", "twine upload -u me -p {s}", "cargo login {s}",
    "echo {s} | docker login --password-stdin", "--build-arg NPM_TOKEN={s}",
    // Headers
    "Authorization: Bearer {s}", "Authorization: {s}", "\"Authorization\": \"Basic {s}\"", "Proxy-Authorization: Basic {s}==",
    "-H 'X-Api-Key: {s}'", "PRIVATE-TOKEN: {s}", "Cookie: a=b; sid={s}", "Set-Cookie: id={s}; Path=/", "bearer {s}",
    // URLs
    "https://ci:{s}@git.example/x", "https://ci:ab/{s}@git.example/x", "https://ci:a@{s}@git.example/x",
    "https://ci:12/{s}@git.example/x", "https://{s}@git.example/x", "https://{s}:x-oauth-basic@git.example/x",
    "redis://:{s}@db:6379", "ci:{s}@tcp(db:3306)/x", "https%3A%2F%2Fci%3A{s}%40git.example",
    "https://api.example/v1?key={s}", "https://x.example/a?b=c&sig={s}&d=e", "?X-Amz-Signature={s}",
    "access_token%3D{s}", "https://hooks.slack.com/services/T0/B0/{s}", "https://conda.example/t/ab-{s}/main",
    // JSON, XML and prose
    "\"password\" : \"{s}\"", "{\\\"apiKey\\\":\\\"{s}\\\"}", "{'auth': '{s}'}", "{\"name\": \"API_KEY\", \"value\": \"{s}\"}",
    "<password>{s}</password>", "<s:Secret type=\"a\">{s}</s:Secret>", "<add key=\"ClearTextPassword\" value=\"{s}\" />",
    "Incorrect API key provided: {s}.", "the password is {s}", "login(\"{s}\")", "密码：{s}",
    // Providers' prefixes
    "user%3Aghp_{s}abcdefghijkl", "cloning with github_pat_11A_{s}", "glrt-{s}", "sk-proj-{s}", "x_hf_{s}", "dckr_pat_{s}",
    "xoxb-12-34-{s}", "ya29.{s}", "SG.{s}.{s}", "eyJhbGciOiJub25lIn0.{s}.{s}",
];

fn secret(random: &mut fastrand::Rng) -> String {
    (0..24).map(|_| random.alphanumeric()).collect()
}

/// Whether eight characters in a row are left of the secret.
fn leaks(text: &str, secret: &str) -> bool {
    (0..=secret.len() - 8).any(|at| text.contains(&secret[at..at + 8]))
}

fn redact(text: &str) -> String {
    Redactor::default().redact(text)
}

#[test]
fn every_form_of_secret_is_masked() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut leaked = Vec::new();
    for form in FORMS {
        for _ in 0..10 {
            let secret = secret(&mut random);
            let redacted = redact(&format!("error: {} failed", form.replace("{s}", &secret)));
            if leaks(&redacted, &secret) || !redacted.starts_with("error: ") {
                leaked.push(redacted);
            }
        }
    }
    assert!(leaked.is_empty(), "{leaked:#?}");
}

#[test]
fn a_secret_is_masked_wherever_a_wrap_cuts_its_line() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut leaked = Vec::new();
    for form in FORMS {
        let secret = secret(&mut random);
        let line = format!("error: {}", form.replace("{s}", &secret));
        for (at, _) in line.char_indices().skip(1) {
            let (first, second) = line.split_at(at);
            let wrapped = format!("{}\n{}", first.trim_end(), second.trim_start());
            let redacted = redact(&wrapped);
            if leaks(&redacted, &secret) {
                leaked.push(redacted);
            }
        }
    }
    assert!(leaked.is_empty(), "{leaked:#?}");
}

#[test]
fn a_mask_takes_the_secret_and_leaves_its_surroundings() {
    for (text, redacted) in [
        (
            "https://ci:hunter2@git.example/x",
            "https://ci:*@git.example/x",
        ),
        (
            "https://ci:pw@git.example/@scope/x",
            "https://ci:*@git.example/@scope/x",
        ),
        (
            "AWS_SECRET_ACCESS_KEY=abcd/1234 make",
            "AWS_SECRET_ACCESS_KEY=* make",
        ),
        ("DB_PASS=swordfish make", "DB_PASS=* make"),
        ("{\"password\": \"two words\"}", "{\"password\": \"*\"}"),
        (
            "-H 'Authorization: Bearer abcdef123456' x",
            "-H 'Authorization: Bearer *' x",
        ),
        ("login --password hunter2 -v", "login --password * -v"),
        ("Uid=sa;Pwd=a;b!c;Port=1", "Uid=sa;Pwd=*;Port=1"),
        ("pass\u{200b}word=swordfish", "password=*"),
        (
            "TOKEN=swordfish\nerror: no such file",
            "TOKEN=*\nerror: no such file",
        ),
    ] {
        assert_eq!(redact(text), redacted.replace('*', MASK));
    }
}

#[test]
fn ordinary_errors_are_untouched() {
    for text in [
        "error: expected ';' before '}' token",
        "undefined reference to `Token::next()'",
        "SyntaxError: Unexpected token: punc ())",
        "using secret_key = struct scrubbed; Wallet password: Error: failed to read it",
        "KeyError: 'hidden_size'",
        "ValueError: max_tokens=4096 and eos_token='</s>' with tokenizer=gpt2",
        "Missing key(s) in state_dict: \"layer1.0.conv2d.weight\"",
        "NO_PUBKEY A4B469963BF863CC: the public key A4B469963BF863CC is not available",
        "ssh://git@git.example/a/b.git: Permission denied (publickey,password).",
        "GET http://localhost:4873/@scope/pkg and http://registry:5000/img@sha256:abc",
        "PWD=/home/user/src mkdir -p build && docker run -u 1000:1000 -p 80:80 image",
        "cannot import name 'hf_hub_download' from task-runner-configuration-loader",
        "function signature mismatch: _ZN4llvm2cl3optIbLb0ENS0_6parserIbEEE4doneEv",
        "use --token $TOKEN, password=None or api_key=<your key>",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_piece_is_judged_by_the_passage_that_it_came_from() {
    let redactor = Redactor::default();
    let within = |piece| {
        redactor
            .begin()
            .redact_within(piece, "sh: DB_PASS=swordfish: not found, word")
    };
    assert_eq!(within("swordfish"), MASK);
    assert_eq!(within("fish: not"), "[redacted]: not");
    assert_eq!(within("word"), "word");
}

fn with_patterns(patterns: &[&str]) -> Result<Redactor, Vec<PatternError>> {
    Redactor::with_patterns(&Vec::from_iter(patterns.iter().map(ToString::to_string)))
}

#[test]
fn a_repository_can_add_patterns() {
    let redactor = with_patterns(&[r"acme-\d+", r"^id (?<secret>\w+)$"]).unwrap();
    assert_eq!(
        redactor.redact("host acme-17 is down\nid é7"),
        "host [redacted] is down\nid [redacted]"
    );
}

#[test]
fn patterns_do_not_redact_each_others_masks() {
    assert_eq!(with_patterns(&["."; 50]).unwrap().redact("an error"), MASK);
    let redactor = with_patterns(&["x", "redacted", r"\[", "", "z*"]).unwrap();
    assert_eq!(redactor.redact("é x b"), "é [redacted] b");
}

#[test]
fn what_the_budget_leaves_unsearched_is_masked() {
    let redactor = with_patterns(&["[a-z]{1,20000}c"]).unwrap();
    assert_eq!(redactor.redact("short"), "short");
    assert_eq!(redactor.redact(&"long ".repeat(2000)), MASK);
}

#[test]
fn a_long_value_is_masked_to_its_end() {
    let long = secret(&mut fastrand::Rng::with_seed(3)).repeat(40);
    for form in [
        "password: \"a b {s}\" end",
        "key={s} end",
        "hf_{s} end",
        "API key is {s} end",
    ] {
        let redacted = redact(&form.replace("{s}", &long));
        assert!(
            !leaks(&redacted, &long) && redacted.ends_with(" end"),
            "{redacted}"
        );
    }
}

#[test]
fn the_patterns_have_one_limit_of_size() {
    assert!(with_patterns(&[r"key-\w+-\d+"; 50]).is_ok());
    let errors = with_patterns(&[r"\w{15}"; 50]).unwrap_err();
    assert!(
        errors[0].message.contains("limit of 8 MB in all"),
        "{errors:?}"
    );
}
