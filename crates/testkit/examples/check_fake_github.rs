//! Checks the fake GitHub's replies against GitHub's OpenAPI description.
//!
//!     cargo run --example check_fake_github -- OPENAPI.json

use std::process::ExitCode;

use anyhow::Context;
use serde_json::{Value, json};
use triage_testkit::fake_github::{FakeGitHub, REPO};

/// Method, route, the values of its other parameters, and the status expected. `R` is the repository.
const CALLS: &[(&str, &str, &[&str], u16)] = &[
    ("GET", "/app", &[], 200),
    ("POST", "/app-manifests/{code}/conversions", &["once"], 201),
    ("POST", "/app-manifests/{code}/conversions", &["once"], 404),
    ("GET", "/app/hook/deliveries", &[], 200),
    ("GET", "/app/installations", &[], 200),
    (
        "POST",
        "/app/installations/{installation_id}/access_tokens",
        &["11"],
        201,
    ),
    (
        "POST",
        "/app/installations/{installation_id}/access_tokens",
        &["99"],
        404,
    ),
    ("GET", "R/installation", &[], 200),
    ("GET", "/installation/repositories", &[], 200),
    ("GET", "R", &[], 200),
    (
        "GET",
        "R/collaborators/{username}/permission",
        &["maintainer"],
        200,
    ),
    ("GET", "R/contents/{path}", &["docs"], 200),
    ("GET", "R/contents/{path}", &["docs/a.md"], 200),
    ("GET", "R/contents/{path}", &["absent"], 404),
    ("GET", "R/issues", &[], 200),
    ("GET", "R/issues/comments", &[], 200),
    ("GET", "R/issues/{issue_number}", &["1"], 200),
    ("GET", "R/issues/{issue_number}", &["3"], 410),
    ("GET", "R/issues/{issue_number}", &["4"], 301),
    ("POST", "R/issues/{issue_number}/comments", &["1"], 201),
    ("POST", "R/issues/{issue_number}/comments", &["2"], 403),
    ("GET", "R/issues/{issue_number}/comments", &["1"], 200),
    ("POST", "R/issues/{issue_number}/labels", &["1"], 200),
    (
        "DELETE",
        "R/issues/{issue_number}/labels/{name}",
        &["1", "a"],
        200,
    ),
    ("GET", "R/issues/comments/{comment_id}", &["COMMENT"], 200),
    ("PATCH", "R/issues/comments/{comment_id}", &["COMMENT"], 200),
    (
        "POST",
        "R/issues/comments/{comment_id}/reactions",
        &["COMMENT"],
        201,
    ),
    (
        "GET",
        "R/issues/comments/{comment_id}/reactions",
        &["COMMENT"],
        200,
    ),
    (
        "DELETE",
        "R/issues/comments/{comment_id}",
        &["COMMENT"],
        204,
    ),
];

fn main() -> anyhow::Result<ExitCode> {
    let path = std::env::args()
        .nth(1)
        .context("give the path of GitHub's OpenAPI description, as JSON")?;
    let spec: Value = serde_json::from_slice(&std::fs::read(&path).context(path)?)?;
    let github = FakeGitHub::start();
    let comment = populate(&github).to_string();
    let client = reqwest::Client::builder()
        .user_agent("check")
        .redirect(reqwest::redirect::Policy::none())
        .build()?;
    let mut faulty = 0;
    for (method, route, values, expected) in CALLS {
        let route = route.replace('R', "/repos/{owner}/{repo}");
        let mut path = route.replace("{owner}/{repo}", triage_testkit::fake_github::REPO_NAME);
        for value in *values {
            let parameter =
                path.find('{').context("too many values")?..=path.find('}').context("no brace")?;
            path.replace_range(parameter, &value.replace("COMMENT", &comment));
        }
        let as_app = path.starts_with("/app") || path.ends_with("/installation");
        let request = client
            .request(method.parse()?, format!("{}{path}", github.api_url))
            .bearer_auth(if as_app {
                triage_testkit::fake_github::jwt()
            } else {
                github.token()
            })
            .json(&json!({"body": "text", "labels": ["a", "b"], "content": "+1"}));
        let (status, body) = github.runtime.block_on(async {
            let response = request.send().await?;
            anyhow::Ok((
                response.status().as_u16(),
                response.json().await.unwrap_or(Value::Null),
            ))
        })?;
        let described = follow(
            &spec,
            &spec["paths"][&route][method.to_lowercase()]["responses"][status.to_string()],
        );
        let mut faults = faults(
            &spec,
            &described["content"]["application/json"]["schema"],
            &body,
            "",
        );
        if status != *expected || described.is_null() {
            faults.push(format!("status {status} is unexpected or not described"));
        }
        println!(
            "{} {method} {path} {status}",
            if faults.is_empty() { "ok  " } else { "FAIL" }
        );
        faults.iter().for_each(|fault| println!("       {fault}"));
        faulty += u8::from(!faults.is_empty());
    }
    println!(
        "{faulty} of {} replies differ from the description",
        CALLS.len()
    );
    Ok(faulty.min(1).into())
}

/// Issues 1 to 5: open, locked, deleted, transferred, and a deleted account's pull request. Returns a comment's id.
fn populate(github: &FakeGitHub) -> i64 {
    let mut world = github.world();
    let keys = ["reporter", "reporter", "reporter", "reporter", ""]
        .map(|author| world.add_issue(REPO, author, "Title", ""));
    world.manifest_codes.insert("once".into(), None);
    world.hook.last_status = Some(202);
    world.issue(keys[1]).locked = true;
    world.issue(keys[2]).deleted = true;
    world.add_repo(2, "acme/other", None);
    world.transfer(keys[3], 2);
    world.issue(keys[4]).is_pull_request = true;
    world.push(REPO, "docs/a.md", "text");
    world.add_comment(keys[0], "reporter", "More")
}

fn follow<'a>(spec: &'a Value, node: &'a Value) -> &'a Value {
    node["$ref"]
        .as_str()
        .and_then(|to| spec.pointer(&to[1..]))
        .unwrap_or(node)
}

/// Where a value departs from an OpenAPI 3.0 schema.
fn faults(spec: &Value, schema: &Value, value: &Value, at: &str) -> Vec<String> {
    let schema = follow(spec, schema);
    if schema.is_null() || value.is_null() && schema["nullable"] == true {
        return Vec::new();
    }
    let list = |name: &str| schema[name].as_array().into_iter().flatten();
    let mut found: Vec<_> = list("allOf")
        .flat_map(|part| faults(spec, part, value, at))
        .collect();
    let choices = list("oneOf")
        .chain(list("anyOf"))
        .map(|choice| faults(spec, choice, value, at));
    found.extend(choices.min_by_key(Vec::len).unwrap_or_default());
    let right_type = match schema["type"].as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("integer" | "number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        _ => true,
    };
    if !right_type || schema["enum"].is_array() && !list("enum").any(|allowed| allowed == value) {
        found.push(format!("{at}: {value} is not allowed"));
    }
    let absent = list("required")
        .filter_map(Value::as_str)
        .filter(|name| value.get(name).is_none());
    found.extend(absent.map(|name| format!("{at}/{name} is missing")));
    for (name, field) in value.as_object().into_iter().flatten() {
        found.extend(faults(
            spec,
            &schema["properties"][name],
            field,
            &format!("{at}/{name}"),
        ));
    }
    for item in value.as_array().into_iter().flatten() {
        found.extend(faults(spec, &schema["items"], item, at));
    }
    found
}
