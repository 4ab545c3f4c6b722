//! Answers two queries: how closed issues were closed, and, given a `number`, one issue's timeline.
//!
//! It reads the variables `owner`, `name`, `first`, `after` and `since`, and gives every field whatever is selected.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::{Closer, Issue, Repo, Request, Response, World, shapes};

/// With no token the limit is zero.
pub fn no_quota() -> Response {
    Response::error(403, "API rate limit exceeded for 127.0.0.1.")
        .with("x-ratelimit-limit", 0)
        .with("x-ratelimit-remaining", 0)
        .with("x-ratelimit-reset", Utc::now().timestamp() + 3600)
}

pub fn answer(world: &World, caller: Option<i64>, request: &Request) -> Response {
    let variables = &request.json()["variables"];
    let text = |name: &str| variables[name].as_str().unwrap_or("");
    let name = format!("{}/{}", text("owner"), text("name"));
    let Some(repo) = world
        .repo_named(&name)
        .filter(|repo| repo.is_visible_to(caller))
    else {
        let error = json!({"type": "NOT_FOUND", "message": format!("Could not resolve to a Repository with the name '{name}'.")});
        return Response::json(
            200,
            json!({"data": {"repository": null}, "errors": [error]}),
        );
    };
    if let Some(number) = variables["number"].as_i64() {
        let issue = repo
            .issues
            .get(&number)
            .map(|issue| json!({"timelineItems": {"nodes": issue.timeline}}));
        return Response::json(200, json!({"data": {"repository": {"issue": issue}}}));
    }
    let first = variables["first"].as_u64().unwrap_or(50) as usize;
    if first > world.graphql_max_first {
        return Response::error(502, "We couldn't respond to your request in time.");
    }
    let since: DateTime<Utc> = text("since").parse().unwrap_or_default();
    let after = serde_json::from_str::<(i64, i64)>(text("after")).ok();
    let key = |issue: &Issue| (issue.updated_at.timestamp(), issue.number);
    let mut issues: Vec<_> = repo
        .present_issues()
        .filter(|issue| issue.closed_at.is_some() && !issue.is_pull_request)
        .filter(|issue| issue.updated_at >= since && Some(key(issue)) > after)
        .collect();
    issues.sort_by_key(|issue| key(issue));
    let page = &issues[..first.min(issues.len())];
    let (mut nodes, mut errors) = (Vec::new(), Vec::new());
    for (index, issue) in page.iter().enumerate() {
        let mut node = node(world, repo, issue);
        for (field, error_type, message) in failures(world, repo, issue, first) {
            if let Some(value) = node.pointer_mut(field) {
                *value = Value::Null;
                let steps = field
                    .split('/')
                    .skip(1)
                    .map(|step| step.parse::<u64>().map_or(json!(step), Value::from));
                let path = [
                    json!("repository"),
                    json!("issues"),
                    json!("nodes"),
                    json!(index),
                ];
                let path: Value = path.into_iter().chain(steps).collect();
                errors.push(json!({"type": error_type, "path": path, "message": message}));
            }
        }
        nodes.push(node);
    }
    let issues = json!({
        "pageInfo": {"hasNextPage": issues.len() > first, "endCursor": page.last().map(|issue| json!(key(issue)).to_string())},
        "nodes": nodes,
    });
    let limit = json!({"cost": 1, "remaining": 4999, "resetAt": Utc::now()});
    let mut answer = json!({"data": {"rateLimit": limit, "repository": {"issues": issues}}});
    if !errors.is_empty() {
        answer["errors"] = errors.into();
    }
    Response::json(200, answer)
}

/// The fields of an issue's node that come as null, each with the type and the message of its error.
fn failures(
    world: &World,
    repo: &Repo,
    issue: &Issue,
    first: usize,
) -> Vec<(&'static str, &'static str, &'static str)> {
    let limit = world.graphql_heavy_issues.get(&(repo.id, issue.number));
    let is_denied = repo.private && !world.permissions.contains_key("pull_requests");
    let (fields, error_type, message): (&[_], _, _) = if limit.is_some_and(|limit| first > *limit) {
        // An odd issue loses its whole node, as when the null of a required field spreads to its parent.
        let fields: &[_] = match issue.number % 2 {
            0 => &["/closedByPullRequestsReferences", "/timelineItems/nodes"],
            _ => &[""],
        };
        (
            fields,
            "RESOURCE_LIMITS_EXCEEDED",
            "Resource limits for this query exceeded.",
        )
    } else if is_denied && matches!(issue.closer, Some(Closer::PullRequest(_))) {
        let fields = &[
            "/closedByPullRequestsReferences/nodes/0",
            "/timelineItems/nodes/0/closer",
        ];
        (
            fields,
            "FORBIDDEN",
            "Resource not accessible by integration",
        )
    } else {
        return Vec::new();
    };
    fields
        .iter()
        .map(|field| (*field, error_type, message))
        .collect()
}

/// GraphQL names a bot without `[bot]`.
pub fn actor(login: &str) -> Value {
    match login.strip_suffix("[bot]") {
        Some(slug) => json!({"__typename": "Bot", "login": slug}),
        None => json!({"__typename": "User", "login": login}),
    }
}

fn node(world: &World, repo: &Repo, issue: &Issue) -> Value {
    let site = format!("{}/{}", world.web, repo.name);
    let closer = issue.closer.as_ref().map(|closer| match closer {
        Closer::PullRequest(number) => json!({
            "__typename": "PullRequest", "number": number, "url": format!("{site}/pull/{number}"), "merged": true, "mergeCommit": null,
        }),
        Closer::Commit(oid) => json!({"__typename": "Commit", "oid": oid, "url": format!("{site}/commit/{oid}")}),
    });
    let reference = |(repo, number): (i64, i64)| {
        let repo = &world.repos[&repo];
        json!({"__typename": "Issue", "number": number, "url": shapes::issue_link(world, repo, number), "repository": {"nameWithOwner": repo.name}})
    };
    let original = issue.duplicate_of.map(reference);
    let marked = original.iter().map(|original| {
        json!({"__typename": "MarkedAsDuplicateEvent", "createdAt": issue.closed_at, "canonical": original, "duplicate": reference((repo.id, issue.number))})
    });
    let timeline: Value = marked
        .chain([
            json!({"__typename": "ClosedEvent", "createdAt": issue.closed_at, "closer": closer}),
        ])
        .collect();
    let pull_requests: Vec<_> = closer
        .iter()
        .filter(|closer| closer["__typename"] == "PullRequest")
        .collect();
    json!({
        "number": issue.number, "updatedAt": issue.updated_at, "stateReason": issue.state_reason.map(str::to_uppercase),
        "duplicateOf": original, "closedByPullRequestsReferences": {"nodes": pull_requests}, "timelineItems": {"nodes": timeline},
    })
}
