//! What each of our posted comments quotes.

use anyhow::Result;
use rusqlite::Params;

use super::Store;
use triage_github::model::Id;

pub struct Quote {
    pub id: i64,
    /// The issue that our comment is on.
    pub repository: Id,
    pub number: Id,
    /// The quoted comment or issue.
    pub url: String,
}

impl Store {
    /// Those in our comment on this issue.
    pub fn quotes_in(&self, repository: Id, number: Id) -> Result<Vec<Quote>> {
        self.quotes("repository = ?1 AND number = ?2", [repository, number])
    }

    /// Those taken from the repository with this `owner/name`.
    pub fn quotes_from(&self, name: &str) -> Result<Vec<Quote>> {
        self.quotes("instr(lower(url), lower(?1))", [format!("/{name}/")])
    }

    fn quotes(&self, condition: &str, params: impl Params) -> Result<Vec<Quote>> {
        let sql = format!(
            "SELECT quotes.id, repository, number, url FROM quotes JOIN remarks ON remarks.id = remark
             WHERE ended IS NULL AND comment IS NOT NULL AND {condition}"
        );
        self.0.rows(&sql, params, |row| {
            let (id, repository, number, url) = row.try_into()?;
            Ok(Quote {
                id,
                repository,
                number,
                url,
            })
        })
    }
}
