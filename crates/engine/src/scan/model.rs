//! What is kept of a report after the one pass over it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::sample::Sample;
use crate::pattern::{SearchablePage, Span};
use crate::read::{Origin, Source, SourceKind};

/// GitHub's limit.
const MAX_TITLE_CHARS: usize = 256;

/// A signature's pattern matched here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    /// The signature's index in the catalogue.
    pub entry: usize,
    pub pattern: usize,
    pub span: Span,
}

/// A page of the report with some lines of its neighbours on both sides.
#[derive(Debug, Default)]
pub struct Window {
    pub page: SearchablePage,
    /// The lines that are not its neighbours'.
    pub own: Range<usize>,
    /// How many cleaned lines of the report come before its first.
    pub lines_before: usize,
    /// In order of position.
    pub hits: Vec<Hit>,
}

impl Window {
    /// How many cleaned lines of the report come before the hit.
    pub fn position_of(&self, hit: &Hit) -> usize {
        self.lines_before + hit.span.lines.start
    }

    /// With the folded copy that a search for facts makes.
    pub fn bytes(&self) -> usize {
        self.page.bytes() + self.page.text().len() + size_of_val(&self.hits[..])
    }

    pub fn own_text(&self) -> &str {
        &self.page.text()[self.page.bytes_of(self.own.clone())]
    }
}

pub struct Scan {
    /// Where facts are sought first: the first and last pages, and then the lines that were sampled between them.
    pub overview: Vec<Rc<Window>>,
    /// The first and last pages, and those with each signature's first and last hits, in order.
    pub windows: Vec<Rc<Window>>,
    pub sample: Sample,
    /// How often each signature matched, on all pages.
    pub counts: BTreeMap<usize, u64>,
    pub line_count: usize,
    /// The budget ran out before all was read and searched.
    pub is_partial: bool,
    pub sources: Vec<Source>,
    /// The position at which each source starts. Empty ones at the end are left out.
    pub(super) source_starts: Vec<usize>,
}

impl Scan {
    /// In order of position.
    pub fn hits(&self) -> impl Iterator<Item = (&Window, &Hit)> {
        let windows = self.windows.iter().map(|window| &**window);
        windows.flat_map(|window| window.hits.iter().map(move |hit| (window, hit)))
    }

    /// The first and last pages: all of a short report.
    pub fn ends(&self) -> &[Rc<Window>] {
        &self.overview[..self.overview.len() - 1]
    }

    /// The windows that are not in the overview.
    pub fn middle(&self) -> impl Iterator<Item = &Window> {
        let windows = self.windows.iter().map(|window| &**window);
        windows.filter(|window| !self.is_in_overview(window))
    }

    pub fn is_in_overview(&self, window: &Window) -> bool {
        self.overview
            .iter()
            .any(|kept| std::ptr::eq(&**kept, window))
    }

    /// Whether the windows hold every line.
    pub fn is_whole(&self) -> bool {
        let kept = self.windows.iter().map(|window| window.own.len());
        !self.is_partial && kept.sum::<usize>() == self.line_count
    }

    /// The kept line that begins there.
    pub fn line_at(&self, origin: Origin) -> Option<(&Window, usize)> {
        let mut windows = self.windows.iter().chain(&self.overview);
        windows.find_map(|window| {
            let is_there = |&line: &usize| window.page.line(line).origin == origin;
            Some((&**window, window.own.clone().find(is_there)?))
        })
    }

    /// The name of a line's file, where there are several.
    pub fn file_of(&self, origin: Origin) -> Option<String> {
        let source = self.sources.get(origin.source as usize)?;
        (self.sources.len() > 1).then(|| source.name.clone())
    }

    pub fn source_at(&self, position: usize) -> u32 {
        let started = self
            .source_starts
            .partition_point(|&start| start <= position);
        started.saturating_sub(1) as u32
    }

    /// The positions of a source's lines.
    pub fn lines_of(&self, source: u32) -> Range<usize> {
        let start_of = |source: u32| self.source_starts.get(source as usize).copied();
        start_of(source).unwrap_or(self.line_count)..start_of(source + 1).unwrap_or(self.line_count)
    }

    /// Whether a source is known to be a person's text: an issue or a comment.
    pub fn is_written(&self, source: u32) -> bool {
        match self.sources[source as usize].kind {
            SourceKind::Issue | SourceKind::Comment => true,
            SourceKind::IssueOrLog => self.title().is_some(),
            SourceKind::Log => false,
        }
    }

    /// An issue's first line. In a file that may also be a log, an empty line must set it apart.
    pub fn title(&self) -> Option<&str> {
        let mut lines = self.overview.first()?.page.lines();
        let first = lines.next()?;
        let is_title = match self.sources[0].kind {
            SourceKind::Issue => first.origin == Origin { source: 0, line: 1 },
            SourceKind::IssueOrLog => {
                first.origin == Origin { source: 0, line: 1 }
                    && lines.next()?.origin > Origin { source: 0, line: 2 }
                    && first.text.chars().count() <= MAX_TITLE_CHARS
            }
            SourceKind::Comment | SourceKind::Log => false,
        };
        is_title.then_some(first.text)
    }
}
