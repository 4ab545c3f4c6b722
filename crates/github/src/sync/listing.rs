//! Walks a REST listing in order of change, past the limits that GitHub puts on page numbers.

use chrono::{SecondsFormat, TimeDelta};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::set_cursor;
use crate::{Client, Error};
use triage_history::{Change, Time};

const SECOND: TimeDelta = TimeDelta::seconds(1);

pub trait Listed: DeserializeOwned {
    fn updated_at(&self) -> Time;
}

pub struct Listing {
    /// Ends in `?` or `&`.
    path: String,
    since: Option<Time>,
    next: Option<String>,
    /// False once the server has ignored the order or `since`: then only its links reach everything.
    is_orderly: bool,
    /// The latest change that has been given.
    pub reached: Option<Time>,
    /// A second with more changes than GitHub would page through.
    pub skipped: Option<Time>,
}

impl Listing {
    /// Starts a second before `reached`, since more may have changed within that second.
    pub fn new(path: String, reached: Option<Time>) -> Self {
        let mut listing = Self {
            path,
            since: None,
            next: None,
            is_orderly: true,
            reached,
            skipped: None,
        };
        listing.restart(reached.map(|time| time - SECOND));
        listing
    }

    /// The next page. An item may come more than once.
    pub async fn page<T: Listed>(&mut self, client: &Client) -> Result<Option<Vec<T>>, Error> {
        while let Some(target) = self.next.take() {
            match (client.page::<T>(&target).await, self.reached) {
                (Ok(page), _) => {
                    let times = page.items.iter().map(|item| Some(item.updated_at()));
                    self.is_orderly &= std::iter::once(self.since).chain(times.clone()).is_sorted();
                    self.reached = times.fold(self.reached, Option::max);
                    self.follow(page.next.filter(|next| *next != target));
                    return Ok(Some(page.items));
                }
                (Err(Error::Refused { status: 422, .. }), Some(reached))
                    if self.is_orderly
                        && has_param(&target, "page")
                        && Some(reached) >= self.since =>
                {
                    let is_stuck = Some(reached) == self.since;
                    self.skipped = is_stuck.then_some(reached).or(self.skipped);
                    self.restart(Some(reached + SECOND * i32::from(is_stuck)));
                }
                (Err(error), _) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Where a later walk may start, once the pages given so far are stored.
    pub fn bookmark(&self, name: &str) -> Option<Change> {
        (self.is_orderly || self.next.is_none())
            .then(|| set_cursor(name, Some(json!(self.reached))))
    }

    /// Page numbers run out, and shift when an item changes during the walk. So unless the link
    /// has a cursor, a later `since` takes its place.
    fn follow(&mut self, next: Option<String>) {
        let later = self.reached.map(|time| time - SECOND);
        match next {
            Some(next) if self.is_orderly && !has_param(&next, "after") && later > self.since => {
                self.restart(later)
            }
            next => self.next = next,
        }
    }

    fn restart(&mut self, since: Option<Time>) {
        let mut target = format!("{}sort=updated&direction=asc&per_page=100", self.path);
        if let Some(since) = since {
            target += "&since=";
            target += &since.to_rfc3339_opts(SecondsFormat::Secs, true);
        }
        (self.since, self.next) = (since, Some(target));
    }
}

fn has_param(target: &str, name: &str) -> bool {
    let query = target.split_once('?').unwrap_or_default().1;
    form_urlencoded::parse(query.as_bytes()).any(|(key, _)| key == name)
}
