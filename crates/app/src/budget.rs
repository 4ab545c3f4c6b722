//! Runs diagnoses within budgets, so that a costly one cannot hold up the many cheap ones.
//!
//! Nothing tells beforehand which is which. So each starts on a small budget, and one that runs out of it starts again
//! on a large one, for which there are separate and fewer slots.

use std::time::Duration;

use anyhow::Result;
use tokio::task::block_in_place;

use crate::slots::Slots;
use triage_engine::{Budget, Diagnosis};
use triage_github::model::Id;

const SMALL: Budget = Budget {
    time: Duration::from_secs(1),
    memory: 16 << 20,
};
const LARGE: Budget = Budget {
    time: Duration::from_secs(30),
    memory: 64 << 20,
};
/// For the log of a workflow, which has a runner to itself.
pub const WORKFLOW_LOG: Budget = Budget {
    time: Duration::from_secs(120),
    memory: 512 << 20,
};

pub struct Budgets([(Budget, Slots); 2]);

impl Default for Budgets {
    fn default() -> Self {
        Self([(SMALL, Slots::new(4, 2)), (LARGE, Slots::new(2, 1))])
    }
}

impl Budgets {
    /// The result is partial if even the large budget was too small.
    pub async fn run(
        &self,
        installation: Id,
        diagnose: impl Fn(Budget) -> Result<Diagnosis>,
    ) -> Result<Diagnosis> {
        let within = async |(budget, slots): &(Budget, Slots)| {
            let _slot = slots.acquire(installation).await?;
            block_in_place(|| diagnose(*budget))
        };
        let [small, large] = &self.0;
        if let Some(whole) = Some(within(small).await?).filter(|first| !first.is_partial) {
            return Ok(whole);
        }
        let diagnosis = within(large).await?;
        if diagnosis.is_partial {
            tracing::warn!("the diagnosis ran out of its budget, and ends with what it has");
        }
        Ok(diagnosis)
    }
}
