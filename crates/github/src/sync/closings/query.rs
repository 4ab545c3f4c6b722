//! Pages through the closed issues, asking for less whenever GitHub cannot give a whole page.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::node::nodes;
use crate::graphql::{Answer, QueryError};
use crate::model::Repository;
use crate::{Client, Error};
use triage_history::Time;

const TEXT: &str = include_str!("query.graphql");
/// Fields that older Enterprise Servers lack. Each has a line of the query to itself.
const NEWER_FIELDS: [&str; 3] = [
    "duplicateOf",
    "closedByPullRequestsReferences",
    "stateReason",
];
const MAX_PAGE_SIZE: u8 = 50;
/// A failure divides the page size by this. Each complete page adds one again.
const SHRINK_FACTOR: u8 = 5;

pub struct Query {
    text: String,
    variables: Value,
    page_size: u8,
}

pub struct Page {
    connection: Value,
    errors: Vec<QueryError>,
}

/// How much of an issue GitHub gave, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Complete,
    /// All that these credentials may see.
    Denied,
    /// GitHub ran out of time or resources.
    Lost,
}

impl Query {
    /// Starts a second before `reached`, since more may have changed within that second.
    pub fn new(repo: &Repository, reached: Option<Time>) -> Self {
        let (owner, name) = repo.full_name.split_once('/').unwrap_or_default();
        let since = reached.map(|time| time - TimeDelta::seconds(1));
        Self {
            text: TEXT.into(),
            variables: json!({"owner": owner, "name": name, "after": null, "since": since}),
            page_size: MAX_PAGE_SIZE,
        }
    }

    /// Never repeats a query unchanged, because GitHub charges extra points for each timeout.
    pub async fn fetch(&mut self, client: &Client) -> Result<Page, Error> {
        loop {
            self.variables["first"] = self.page_size.into();
            let answer = match client
                .graphql_partial(&self.text, self.variables.clone())
                .await
            {
                Err(error) if error.is_uncertain() && self.shrink() => continue,
                answer => answer?,
            };
            let unknown = unknown_fields(&answer);
            if self.drop_fields(&unknown) {
                continue;
            }
            let page = Page::new(answer);
            if page.coverage() != Coverage::Lost {
                self.page_size = MAX_PAGE_SIZE.min(self.page_size + 1);
            } else if unknown.is_empty() && self.shrink() {
                continue;
            }
            if page.connection["pageInfo"].is_object() {
                return Ok(page);
            }
            return Err(Error::Failed {
                request: "the GraphQL query".into(),
                message: page.first_error().into(),
            });
        }
    }

    /// Moves past this page, and says whether there is another.
    pub fn advance(&mut self, page: &Page) -> bool {
        let info = &page.connection["pageInfo"];
        let before = std::mem::replace(&mut self.variables["after"], info["endCursor"].clone());
        info["hasNextPage"] == true && info["endCursor"].is_string() && info["endCursor"] != before
    }

    fn shrink(&mut self) -> bool {
        let before = self.page_size;
        self.page_size = (before / SHRINK_FACTOR).max(1);
        self.page_size < before
    }

    fn drop_fields(&mut self, fields: &[&str]) -> bool {
        let before = self.text.len();
        for field in fields {
            let lines = self.text.split_inclusive('\n');
            self.text = lines.filter(|line| !line.contains(field)).collect();
        }
        self.text.len() < before
    }
}

/// A query that names a field which the server lacks gets no data at all.
fn unknown_fields(answer: &Answer) -> Vec<&'static str> {
    let is_named = |field: &&str| {
        answer
            .errors()
            .iter()
            .any(|error| error.message.contains(field))
    };
    let fields = NEWER_FIELDS.into_iter().filter(|_| answer.data.is_null());
    fields.filter(is_named).collect()
}

impl Page {
    fn new(mut answer: Answer) -> Self {
        let connection = answer.data.pointer_mut("/repository/issues");
        Self {
            connection: connection.map(Value::take).unwrap_or_default(),
            errors: answer.errors().to_vec(),
        }
    }

    /// An error that names no issue counts against each.
    pub fn issues(&self) -> impl Iterator<Item = (&Value, Coverage)> {
        nodes(&self.connection).enumerate().map(|(index, issue)| {
            let concerns_it = |error: &&QueryError| {
                let named = error.path.iter().flatten().find_map(Value::as_u64);
                named.is_none_or(|named| named == index as u64)
            };
            (issue, coverage(self.errors.iter().filter(concerns_it)))
        })
    }

    pub fn coverage(&self) -> Coverage {
        coverage(self.errors.iter())
    }

    pub fn first_error(&self) -> &str {
        self.errors
            .first()
            .map_or("the answer has no issues", |error| &error.message)
    }
}

fn coverage<'a>(errors: impl Iterator<Item = &'a QueryError>) -> Coverage {
    let each = errors.map(|error| {
        if error.is_denial() {
            Coverage::Denied
        } else {
            Coverage::Lost
        }
    });
    each.max().unwrap_or(Coverage::Complete)
}
