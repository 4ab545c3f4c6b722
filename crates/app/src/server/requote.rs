//! Queues a new diagnosis for each comment of ours whose quote has gone stale.

use anyhow::Result;
use chrono::Utc;

use super::Service;
use crate::event::{Event, STALE_QUOTE};
use crate::queue::Delivery;
use triage_github::model::Id;
use triage_history::Thread;

/// Call it when threads or comments may have left this repository's history.
pub fn after_change_in(service: &Service, source: Id) -> Result<()> {
    // A comment that cannot be edited, as in shadow mode, is tried once an hour at most.
    let hour = Utc::now().timestamp() / 3600;
    let mut deliveries = Vec::new();
    for quote in service.bot.stale_quotes_from(source)? {
        let Some(watched) = service.bot.store.watched(quote.repository)? else {
            continue;
        };
        deliveries.push(Delivery {
            guid: format!("stale-quote-{}-{hour}", quote.id),
            event: Event {
                repository: Some(watched.repository()),
                issue: Some(Thread {
                    number: quote.number,
                    ..Thread::default()
                }),
                ..Event::synthetic("issues", STALE_QUOTE, watched.installation)
            },
        });
    }
    service.queue.add(&deliveries)?;
    service.stored.notify_one();
    Ok(())
}
