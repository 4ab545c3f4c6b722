//! The one pager of REST listings.
//!
//! octocrab reads a page and its links. Its `all_pages` is not used, because it would bypass the client's deadline,
//! rate limits and retries, and would follow a link to any host and in circles.

use std::collections::HashSet;
use std::marker::PhantomData;

use http::Method;
use serde::de::DeserializeOwned;

use crate::client::Client;
use crate::error::Error;

pub struct Pages<T> {
    client: Client,
    next_url: Option<String>,
    visited: HashSet<String>,
    items: PhantomData<fn() -> T>,
}

impl Client {
    /// Requests nothing until the first page is asked for.
    pub fn pages<T>(&self, target: &str) -> Pages<T> {
        Pages {
            client: self.clone(),
            next_url: Some(target.into()),
            visited: HashSet::new(),
            items: PhantomData,
        }
    }

    /// Every item of a listing that is known to be short.
    pub async fn all<T: DeserializeOwned>(&self, target: &str) -> Result<Vec<T>, Error> {
        let (mut pages, mut all) = (self.pages(target), Vec::new());
        while let Some(page) = pages.next_page().await? {
            all.extend(page);
        }
        Ok(all)
    }
}

impl<T: DeserializeOwned> Pages<T> {
    /// Follows GitHub's link unchanged, because counting pages fails on large repositories.
    pub async fn next_page(&mut self) -> Result<Option<Vec<T>>, Error> {
        let Some(url) = &self.next_url else {
            return Ok(None);
        };
        let page = self
            .client
            .request(Method::GET, url, None)
            .await?
            .page()
            .await?;
        self.visited.insert(url.clone());
        let next = page.next.map(|uri| uri.to_string());
        self.next_url = next.filter(|next| !self.visited.contains(next));
        Ok(Some(page.items))
    }

    /// None after the last page. A page that failed is still the next one.
    pub fn next_url(&self) -> Option<&str> {
        self.next_url.as_deref()
    }
}
