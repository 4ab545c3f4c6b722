//! A stack of lists kept among the cursors, for work that must outlive an interrupted sync.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Run, set_cursor};
use triage_history::Change;

/// The cursor of this name holds the number of batches, and `NAME.INDEX` holds each.
pub struct Batches(pub &'static str);

impl Batches {
    pub async fn len(&self, run: &Run<'_>) -> Result<usize> {
        Ok(run.cursor(self.0).await?.unwrap_or(0))
    }

    pub async fn get<T: DeserializeOwned>(&self, run: &Run<'_>, index: usize) -> Result<Vec<T>> {
        Ok(run.cursor(&self.name(index)).await?.unwrap_or_default())
    }

    /// The changes that add a batch.
    pub async fn push<T: Serialize>(&self, run: &Run<'_>, batch: Vec<T>) -> Result<Vec<Change>> {
        let index = self.len(run).await?;
        Ok(vec![
            set_cursor(&self.name(index), Some(json!(batch))),
            set_cursor(self.0, Some(json!(index + 1))),
        ])
    }

    /// The changes that keep only the first `len` batches.
    pub async fn truncate(&self, run: &Run<'_>, len: usize) -> Result<Vec<Change>> {
        let dropped = (len..self.len(run).await?).map(|index| set_cursor(&self.name(index), None));
        Ok(dropped
            .chain([set_cursor(self.0, Some(json!(len)))])
            .collect())
    }

    fn name(&self, index: usize) -> String {
        format!("{}.{index}", self.0)
    }
}
