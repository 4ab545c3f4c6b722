//! GraphQL queries. GitHub answers 200 even when it fails, and may give a part of the data together with errors.

use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::Client;
use crate::error::Error;
use crate::response::Response;

/// Where there is an error, a null in `data` may stand for something that was lost.
#[derive(Deserialize)]
pub(crate) struct Answer {
    #[serde(default)]
    pub data: Value,
    errors: Option<Vec<QueryError>>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct QueryError {
    #[serde(rename = "type")]
    error_type: Option<String>,
    /// The field names and list indexes that lead to what is missing.
    pub path: Option<Vec<Value>>,
    #[serde(default)]
    pub message: String,
}

impl Answer {
    pub fn errors(&self) -> &[QueryError] {
        self.errors.as_deref().unwrap_or_default()
    }
}

impl QueryError {
    /// Whether these credentials may not see it, so that asking again would not help.
    pub fn is_denial(&self) -> bool {
        matches!(
            self.error_type.as_deref(),
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES" | "NOT_FOUND")
        )
    }
}

impl Client {
    /// Returns `data` only if it is complete. An answer with errors is [`Error::Refused`].
    pub async fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
    ) -> Result<T, Error> {
        let response = self.post_query(query, variables).await?;
        let answer: Answer = response.json()?;
        if answer.data.is_null() || !answer.errors().is_empty() {
            return Err(response.into_error());
        }
        serde_json::from_value(answer.data).map_err(|error| response.unreadable(&error))
    }

    pub(crate) async fn graphql_partial(
        &self,
        query: &str,
        variables: Value,
    ) -> Result<Answer, Error> {
        self.post_query(query, variables).await?.json()
    }

    async fn post_query(&self, query: &str, variables: Value) -> Result<Response, Error> {
        let body = json!({"query": query, "variables": variables});
        self.request(Method::POST, &self.host().graphql(), Some(&body))
            .await
    }
}
