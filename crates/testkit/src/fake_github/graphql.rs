//! Answers two queries: how closed issues were closed, and, given a `number`, one issue's timeline.
//!
//! It reads the variables `owner`, `name`, `after` and `since`, and gives every field whatever is selected.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::{Closer, Issue, Repo, Request, Response, World, shapes};

const PAGE: usize = 50;

pub fn answer(world: &World, caller: Option<i64>, request: &Request) -> Response {
    if caller.is_none() {
        return Response::error(401, "This endpoint requires you to be authenticated.");
    }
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
    let since: DateTime<Utc> = text("since").parse().unwrap_or_default();
    let after = serde_json::from_str::<(i64, i64)>(text("after")).ok();
    let key = |issue: &Issue| (issue.updated_at.timestamp(), issue.number);
    let mut issues: Vec<_> = repo
        .present_issues()
        .filter(|issue| issue.closed_at.is_some() && !issue.is_pull_request)
        .filter(|issue| issue.updated_at >= since && Some(key(issue)) > after)
        .collect();
    issues.sort_by_key(|issue| key(issue));
    let page = &issues[..PAGE.min(issues.len())];
    let issues = json!({
        "pageInfo": {"hasNextPage": issues.len() > PAGE, "endCursor": page.last().map(|issue| json!(key(issue)).to_string())},
        "nodes": page.iter().map(|issue| node(world, repo, issue)).collect::<Value>(),
    });
    let limit = json!({"cost": 1, "remaining": 4999, "resetAt": Utc::now()});
    Response::json(
        200,
        json!({"data": {"rateLimit": limit, "repository": {"issues": issues}}}),
    )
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
