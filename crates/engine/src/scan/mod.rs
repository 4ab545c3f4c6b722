//! The streaming pass: finds the signatures' matches page by page, and keeps a bounded report.

mod model;
mod ordered_worker;
mod prose;
mod sample;
mod search;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use crate::budget::{Budget, Deadline};
use crate::catalogue::Catalogue;
use crate::pattern::SearchablePage;
use crate::pattern::prefilter::{Owner, Prefilter};
use crate::read::{Page, Source};
pub use model::{Hit, Scan, Window};
use ordered_worker::OrderedWorker;
pub use sample::Candidates;
use sample::Sample;
pub use search::holds_all;
use search::{Found, search};
use triage_literals::pattern::folded;

/// How many lines on each side of a match count as near it.
pub const NEAR_LINES: usize = 30;
/// Less is kept of the neighbouring pages where their lines are this long together.
const MARGIN_BYTES: usize = 16 * 1024;
/// Smaller pages are joined to the next, so that an issue is always one window.
const MIN_PAGE_BYTES: usize = 48 * 1024;
const OVERVIEW_PAGES_AT_EACH_END: usize = 2;
/// Most CI logs fit in these, so their failed step can be found.
const PAGES_KEPT_WHOLE: usize = 48;
const FIRST_PAGES_OF_A_SIGNATURE: usize = 3;
const MAX_FIRST_PAGES: usize = 200;
/// The prefilter is tuned to the log after so many pages, and again whenever they have quadrupled.
const FIRST_TUNING: usize = 16;
const TUNING_BYTES_OF_A_PAGE: usize = 2048;
const MAX_TUNING_BYTES: usize = 256 * 1024;

pub struct Scanner<'a> {
    catalogue: &'a Catalogue,
    deadline: Deadline,
    max_bytes: usize,
    /// Some of the report was not searched.
    is_partial: bool,
    is_full: bool,
    /// The end of the page before `pending`.
    margin: Page,
    /// Scanned when the lines after it are known.
    pending: Page,
    searches: OrderedWorker<(Window, Found)>,
    page_count: usize,
    /// Some folded text of the latest pages.
    tuning_text: VecDeque<u8>,
    tuned: Option<Arc<Prefilter>>,
    head: Vec<Rc<Window>>,
    tail: VecDeque<Rc<Window>>,
    first_windows: Vec<Rc<Window>>,
    /// For each signature, on how many pages it matched, and the last of them.
    last_windows: HashMap<usize, (usize, Rc<Window>)>,
    sample: Sample,
    sampled_lines: Page,
    source_starts: Vec<usize>,
    counts: BTreeMap<usize, u64>,
    line_count: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(catalogue: &'a Catalogue, budget: &Budget) -> Self {
        Self {
            catalogue,
            deadline: budget.scan_deadline(),
            max_bytes: budget.memory,
            is_partial: false,
            is_full: false,
            margin: Page::default(),
            pending: Page::default(),
            searches: OrderedWorker::new(),
            page_count: 0,
            tuning_text: VecDeque::new(),
            tuned: None,
            head: Vec::new(),
            tail: VecDeque::new(),
            first_windows: Vec::new(),
            last_windows: HashMap::new(),
            sample: Sample::new(catalogue),
            sampled_lines: Page::default(),
            source_starts: Vec::new(),
            counts: BTreeMap::new(),
            line_count: 0,
        }
    }

    /// Takes a page whose lines are all of one source. Breaks once the budget is spent.
    pub fn feed(&mut self, page: Page) -> ControlFlow<()> {
        if self.is_full || self.deadline.has_passed() {
            self.is_partial = true;
            return ControlFlow::Break(());
        }
        if let Some(first) = page.lines().next() {
            let position = self.line_count + self.pending.len();
            self.source_starts
                .resize(first.origin.source as usize + 1, position);
        }
        if self.pending.text().len() < MIN_PAGE_BYTES || page.text().len() < MARGIN_BYTES {
            self.pending.extend(&page, 0..page.len());
            if self.pending.text().len() > 4 * MIN_PAGE_BYTES {
                self.scan_pending(Page::default());
            }
        } else {
            self.scan_pending(page);
        }
        ControlFlow::Continue(())
    }

    pub fn finish(mut self, sources: Vec<Source>) -> Scan {
        self.scan_pending(Page::default());
        while let Some((window, found)) = self.searches.wait() {
            self.keep(window, found);
        }
        let mut windows = self.first_windows;
        windows.extend(self.last_windows.into_values().map(|(_, window)| window));
        windows.extend(self.tail.iter().cloned());
        windows.sort_by_key(|window| window.lines_before + window.own.start);
        windows.dedup_by(|a, b| Rc::ptr_eq(a, b));
        let sampled = Window {
            own: 0..self.sampled_lines.len(),
            page: SearchablePage::new(self.sampled_lines),
            ..Window::default()
        };
        let overview = self
            .head
            .into_iter()
            .chain(self.tail)
            .chain([Rc::new(sampled)])
            .collect();
        Scan {
            overview,
            windows,
            counts: self.counts,
            line_count: self.line_count,
            sources,
            is_partial: self.is_partial || self.deadline.has_passed(),
            sample: self.sample,
            source_starts: self.source_starts,
        }
    }

    fn scan_pending(&mut self, next: Page) {
        let pending = std::mem::replace(&mut self.pending, next);
        if pending.is_empty() {
            return;
        }
        let (before, after) = (
            std::mem::take(&mut self.margin),
            margin_lines(self.pending.lines()),
        );
        let own = before.len()..before.len() + pending.len();
        let bytes =
            before.text().len() + pending.text().len() + self.pending.bytes_of(0..after).len();
        let mut page = Page::with_capacity(bytes, own.end + after);
        page.extend(&before, 0..before.len());
        page.extend(&pending, 0..pending.len());
        page.extend(&self.pending, 0..after);
        self.margin.extend(
            &pending,
            pending.len() - margin_lines(pending.lines().rev())..pending.len(),
        );
        let lines_before = self.line_count - own.start;
        self.line_count += pending.len();

        self.tune_to(&pending);
        let (catalogue, tuned) = (self.catalogue.clone(), self.tuned.clone());
        let deadline = self.deadline;
        let is_head = self.page_count <= OVERVIEW_PAGES_AT_EACH_END;
        self.searches.start(move || {
            let prefilter = match &tuned {
                Some(tuned) => tuned,
                None if is_head => catalogue.prefilter(),
                None => &catalogue.watchlist().prefilter,
            };
            let found = search(&catalogue, prefilter, &page, own.clone(), deadline);
            (
                Window {
                    lines_before,
                    page: SearchablePage::new(page),
                    own,
                    hits: Vec::new(),
                },
                found,
            )
        });
        while let Some((window, found)) = self.searches.ready() {
            self.keep(window, found);
        }
    }

    /// Changes how fast the later pages are searched, and not what is found in them.
    fn tune_to(&mut self, page: &Page) {
        let text = page.text().as_bytes();
        self.tuning_text
            .extend(folded(&text[..text.len().min(TUNING_BYTES_OF_A_PAGE)]));
        self.tuning_text
            .drain(..self.tuning_text.len().saturating_sub(MAX_TUNING_BYTES));
        self.page_count += 1;
        let is_power_of_four =
            self.page_count.is_power_of_two() && self.page_count.ilog2().is_multiple_of(2);
        if self.page_count >= FIRST_TUNING && is_power_of_four {
            let is_wanted = |owner| match owner {
                Owner::Signature { .. } => true,
                Owner::Watchlist { literal } => self.sample.wants(literal),
            };
            let prefilter = &self.catalogue.watchlist().prefilter;
            let tuned = prefilter.tuned(self.tuning_text.make_contiguous(), is_wanted);
            self.tuned = Some(Arc::new(tuned));
        }
    }

    fn keep(&mut self, mut window: Window, found: Found) {
        window.hits = found.hits;
        self.is_partial |= !found.is_whole;
        if self.head.len() == OVERVIEW_PAGES_AT_EACH_END {
            self.sample
                .take(&window.page, &found.watched, &mut self.sampled_lines);
        }
        let window = Rc::new(window);
        let mut is_early = self.first_windows.len() < PAGES_KEPT_WHOLE;
        for same in window
            .hits
            .chunk_by(|a, b| (a.entry, a.span.lines.start) == (b.entry, b.span.lines.start))
        {
            let entry = same[0].entry;
            *self.counts.entry(entry).or_default() += 1;
            let (pages, last) = self
                .last_windows
                .entry(entry)
                .or_insert_with(|| (1, window.clone()));
            if !Rc::ptr_eq(last, &window) {
                (*pages, *last) = (*pages + 1, window.clone());
            }
            is_early |= *pages <= FIRST_PAGES_OF_A_SIGNATURE;
        }
        if is_early && self.first_windows.len() < MAX_FIRST_PAGES {
            self.first_windows.push(window.clone());
        }
        if self.head.len() < OVERVIEW_PAGES_AT_EACH_END {
            self.head.push(window);
        } else {
            self.tail.push_back(window);
            self.tail
                .drain(..self.tail.len().saturating_sub(OVERVIEW_PAGES_AT_EACH_END));
        }
        self.is_full = self.max_bytes < usize::MAX && self.kept_bytes() > self.max_bytes;
    }

    fn kept_bytes(&self) -> usize {
        let mut seen = HashSet::new();
        let last = self.last_windows.values().map(|(_, window)| window);
        let windows = self.first_windows.iter().chain(last).chain(&self.tail);
        let distinct = windows.filter(|window| seen.insert(Rc::as_ptr(window)));
        distinct.map(|window| window.bytes()).sum()
    }
}

/// How many of these lines a neighbouring page keeps.
fn margin_lines<'a>(lines: impl Iterator<Item = crate::read::Line<'a>>) -> usize {
    let mut bytes = 0;
    let fits = |line: &crate::read::Line<'_>| {
        let had_room = bytes < MARGIN_BYTES;
        bytes += line.text.len();
        had_room
    };
    lines.take(2 * NEAR_LINES).take_while(fits).count()
}
