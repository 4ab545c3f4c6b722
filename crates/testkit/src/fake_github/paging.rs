//! Listings, with the traps of the real ones: links by numeric id, and a floor under `page=`.

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::{Comment, Issue, Repo, Request, Response, World, shapes};

fn number(request: &Request, name: &str) -> Option<usize> {
    request.param(name)?.parse().ok()
}

fn page_size(request: &Request) -> usize {
    number(request, "per_page").unwrap_or(30).clamp(1, 100)
}

fn offset(request: &Request) -> usize {
    number(request, "page").unwrap_or(1).saturating_sub(1) * page_size(request)
}

fn since(request: &Request) -> DateTime<Utc> {
    request
        .param("since")
        .and_then(|since| since.parse().ok())
        .unwrap_or_default()
}

/// Adds the link to the next page, which keeps the request's other parameters.
fn link(response: Response, url: &str, request: &Request, cursor: Option<String>) -> Response {
    let mut query = request.query.clone();
    query.insert(
        "page".into(),
        (number(request, "page").unwrap_or(1) + 1).to_string(),
    );
    query.extend(cursor.map(|cursor| ("after".into(), cursor)));
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(query)
        .finish();
    response.with("link", format!("<{url}?{query}>; rel=\"next\""))
}

/// One page of `items` by its number. `wrap` makes the body from the page's items.
pub fn numbered<T>(
    url: &str,
    request: &Request,
    items: &[T],
    wrap: impl FnOnce(&[T]) -> Value,
) -> Response {
    let rest = &items[offset(request).min(items.len())..];
    let response = Response::json(200, wrap(&rest[..page_size(request).min(rest.len())]));
    if rest.len() > page_size(request) {
        link(response, url, request, None)
    } else {
        response
    }
}

pub fn issues(world: &World, repo: &Repo, url: &str, request: &Request) -> Response {
    let after = request
        .param("after")
        .and_then(|cursor| serde_json::from_str::<(i64, i64)>(cursor).ok());
    if after.is_none() && offset(request) >= world.deepest_page_item {
        let message = "Pagination with the page parameter is not supported for large datasets, please use cursor based pagination (after/before)";
        return Response::error(422, message);
    }
    let sign = if request.param("direction") == Some("asc") {
        1
    } else {
        -1
    };
    let key = |issue: &Issue| {
        let time = if request.param("sort") == Some("updated") {
            issue.updated_at
        } else {
            issue.created_at
        };
        (sign * time.timestamp(), sign * issue.number)
    };
    let (state, since) = (request.param("state").unwrap_or("open"), since(request));
    let mut issues: Vec<_> = repo
        .present_issues()
        .filter(|issue| state == "all" || (state == "closed") == issue.closed_at.is_some())
        .filter(|issue| {
            request
                .param("creator")
                .is_none_or(|login| login == issue.author)
        })
        .filter(|issue| issue.updated_at >= since && Some(key(issue)) > after)
        .collect();
    issues.sort_by_key(|issue| key(issue));
    let rest = &issues[if after.is_some() {
        0
    } else {
        offset(request).min(issues.len())
    }..];
    let page = &rest[..page_size(request).min(rest.len())];
    let response = Response::json(
        200,
        page.iter()
            .map(|issue| shapes::issue(world, repo, issue))
            .collect(),
    );
    match page.last().filter(|_| rest.len() > page.len()) {
        Some(last) => link(
            response,
            url,
            request,
            serde_json::to_string(&key(last)).ok(),
        ),
        None => response,
    }
}

/// One issue's comments, or the whole repository's. The latter has no cursor: only a later `since` gets further.
pub fn comments(
    world: &World,
    repo: &Repo,
    of: Option<&Issue>,
    url: &str,
    request: &Request,
) -> Response {
    if of.is_none() && offset(request) >= world.deepest_page_item {
        return Response::error(
            422,
            "In order to keep the API fast for everyone, pagination is limited for this resource.",
        );
    }
    let since = since(request);
    let mut comments: Vec<(&Issue, &Comment)> = of
        .map_or_else(|| repo.present_issues().collect(), |issue| vec![issue])
        .into_iter()
        .flat_map(|issue| issue.comments.iter().map(move |comment| (issue, comment)))
        .filter(|(_, comment)| comment.updated_at >= since)
        .collect();
    comments.sort_by_key(|(_, comment)| comment.id);
    if let Some(sort) = request.param("sort").filter(|_| of.is_none()) {
        comments.sort_by_key(|(_, comment)| {
            if sort == "updated" {
                comment.updated_at
            } else {
                comment.created_at
            }
        });
        if request.param("direction") != Some("asc") {
            comments.reverse();
        }
    }
    numbered(url, request, &comments, |page| {
        page.iter()
            .map(|(issue, comment)| shapes::comment(world, repo, issue, comment))
            .collect()
    })
}
