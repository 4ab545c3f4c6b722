//! Limits how much of one kind of work runs at once, and shares that fairly among installations.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use anyhow::Result;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use triage_github::model::Id;

/// An installation can hold or wait for only its share of the slots. So however much work it has, another's waits
/// behind no more than that share.
pub struct Slots {
    total: u32,
    share: u32,
    all: Arc<Semaphore>,
    shares: Mutex<HashMap<Id, Weak<Semaphore>>>,
}

/// Held while the work runs.
pub struct Slot {
    _permits: [OwnedSemaphorePermit; 2],
}

/// What may not run beside a piece of work.
#[derive(Clone, Copy)]
pub enum Exclude {
    Nothing,
    Installation,
    Everything,
}

impl Slots {
    pub fn new(total: u32, share: u32) -> Self {
        Self {
            total,
            share,
            all: Arc::new(Semaphore::new(total as usize)),
            shares: Mutex::default(),
        }
    }

    pub async fn acquire(&self, installation: Id) -> Result<Slot> {
        self.acquire_excluding(installation, Exclude::Nothing).await
    }

    pub async fn acquire_excluding(&self, installation: Id, exclude: Exclude) -> Result<Slot> {
        let (of_share, of_all) = match exclude {
            Exclude::Nothing => (1, 1),
            Exclude::Installation => (self.share, 1),
            Exclude::Everything => (self.share, self.total),
        };
        let share = self.share_of(installation);
        let _permits = [
            share.acquire_many_owned(of_share).await?,
            self.all.clone().acquire_many_owned(of_all).await?,
        ];
        Ok(Slot { _permits })
    }

    fn share_of(&self, installation: Id) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(share) = shares.get(&installation).and_then(Weak::upgrade) {
            return share;
        }
        shares.retain(|_, share| share.strong_count() > 0);
        let share = Arc::new(Semaphore::new(self.share as usize));
        shares.insert(installation, Arc::downgrade(&share));
        share
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn an_installation_with_much_work_leaves_room_for_another() {
        let slots = Slots::new(3, 2);
        let take = |installation| slots.acquire(installation).now_or_never();
        let (first, second) = (take(1).unwrap(), take(1).unwrap());
        let mut third = Box::pin(slots.acquire(1));
        assert!((&mut third).now_or_never().is_none());
        let other = take(2).unwrap();

        // A newcomer goes before the work that waits for its installation's share.
        let mut newcomer = Box::pin(slots.acquire(3));
        assert!((&mut newcomer).now_or_never().is_none());
        drop(first);
        assert!((&mut third).now_or_never().is_none());
        assert!(newcomer.now_or_never().is_some());
        drop((second, other));
        assert!(third.now_or_never().is_some());
    }
}
