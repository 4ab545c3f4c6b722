//! Walks a REST listing in order of change, past the limits that GitHub puts on page numbers.

use chrono::{SecondsFormat, TimeDelta};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::set_cursor;
use crate::{Client, Error, Pages, Refusal};
use triage_history::{Change, Time};

const SECOND: TimeDelta = TimeDelta::seconds(1);

pub trait Listed: DeserializeOwned {
    fn updated_at(&self) -> Time;
}

pub struct Listing<T> {
    client: Client,
    /// Ends in `?` or `&`.
    path: String,
    since: Option<Time>,
    pages: Pages<T>,
    /// False once the server has ignored the order or `since`: then only its links reach everything.
    is_sorted: bool,
    /// The latest change that has been listed.
    pub reached: Option<Time>,
    /// A second with more changes than GitHub would page through.
    pub skipped: Option<Time>,
}

impl<T: Listed> Listing<T> {
    /// Starts a second before `reached`, since more may have changed within that second.
    pub fn new(client: &Client, path: String, reached: Option<Time>) -> Self {
        let since = reached.map(|time| time - SECOND);
        Self {
            client: client.clone(),
            pages: client.pages(&first_page(&path, since)),
            path,
            since,
            is_sorted: true,
            reached,
            skipped: None,
        }
    }

    /// An item may come more than once.
    pub async fn next_page(&mut self) -> Result<Option<Vec<T>>, Error> {
        loop {
            match (self.pages.next_page().await, self.reached) {
                (Ok(Some(items)), _) => {
                    self.advance(&items);
                    return Ok(Some(items));
                }
                // The page number is too deep.
                (Err(error), Some(reached))
                    if error.refusal() == Some(Refusal::Invalid)
                        && self.is_sorted
                        && self.next_has_param("page")
                        && Some(reached) >= self.since =>
                {
                    let is_stuck = Some(reached) == self.since;
                    self.skipped = is_stuck.then_some(reached).or(self.skipped);
                    self.restart(Some(reached + SECOND * i32::from(is_stuck)));
                }
                (result, _) => return result,
            }
        }
    }

    /// Saves where a later walk may start. Apply it together with the pages given so far.
    pub fn checkpoint(&self, name: &str) -> Option<Change> {
        (self.is_sorted || self.pages.next_url().is_none())
            .then(|| set_cursor(name, Some(json!(self.reached))))
    }

    /// Page numbers run out, and shift when an item changes during the walk. So unless the link
    /// has a cursor, a later `since` takes its place.
    fn advance(&mut self, items: &[T]) {
        let times = items.iter().map(|item| Some(item.updated_at()));
        self.is_sorted &= std::iter::once(self.since).chain(times.clone()).is_sorted();
        self.reached = times.fold(self.reached, Option::max);
        let later = self.reached.map(|time| time - SECOND);
        let lacks_cursor = self.pages.next_url().is_some() && !self.next_has_param("after");
        if self.is_sorted && lacks_cursor && later > self.since {
            self.restart(later);
        }
    }

    fn restart(&mut self, since: Option<Time>) {
        self.since = since;
        self.pages = self.client.pages(&first_page(&self.path, since));
    }

    fn next_has_param(&self, name: &str) -> bool {
        let url = self.pages.next_url().unwrap_or_default();
        let query = url.split_once('?').unwrap_or_default().1;
        form_urlencoded::parse(query.as_bytes()).any(|(key, _)| key == name)
    }
}

fn first_page(path: &str, since: Option<Time>) -> String {
    let since =
        since.map(|time| format!("&since={}", time.to_rfc3339_opts(SecondsFormat::Secs, true)));
    format!(
        "{path}sort=updated&direction=asc&per_page=100{}",
        since.unwrap_or_default()
    )
}
