//! GraphQL queries. GitHub answers 200 even when it fails, and may give data together with errors.

use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::Client;
use crate::error::Error;
use crate::response::Response;

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    data: Value,
}

impl Client {
    /// Returns `data`, even if it is partial. Errors that come with no data are [`Error::Refused`].
    pub async fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
    ) -> Result<T, Error> {
        let response = self.post_query(query, variables).await?;
        match response.json::<Answer>()?.data {
            Value::Null => Err(response.into_error()),
            data => serde_json::from_value(data).map_err(|error| response.unreadable(&error)),
        }
    }

    async fn post_query(&self, query: &str, variables: Value) -> Result<Response, Error> {
        let body = json!({"query": query, "variables": variables});
        self.request(Method::POST, &self.host().graphql(), Some(&body))
            .await
    }
}
