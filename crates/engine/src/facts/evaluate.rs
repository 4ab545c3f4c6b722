//! Decides whether a condition is true, false or unknown.

use std::ops::Range;

use super::{Scope, Value};
use crate::catalogue::condition::Condition;
use crate::pattern::{Captures, Pattern, Span, whole_message};
use crate::read::{Origin, SourceKind};
use crate::scan::{Candidates, NEAR_LINES, Window};
use crate::version;

pub(super) const MAX_VALUES_OF_A_RULE: usize = 500;

#[derive(Clone, Debug)]
pub enum Truth {
    True(Support),
    False,
    Unknown,
}

/// What in the report makes a condition true.
#[derive(Clone, Debug, Default)]
pub struct Support {
    pub origin: Option<Origin>,
    pub captures: Captures,
}

/// The condition that rules a match or a cause out.
#[derive(Clone, Copy)]
pub enum Obstacle<'c> {
    /// One that it `needs`.
    False(&'c Condition),
    Unknown(&'c Condition),
    /// One that it `excludes`, and that is true.
    Excluded(&'c Condition),
}

impl Truth {
    pub fn support(self) -> Option<Support> {
        match self {
            Self::True(support) => Some(support),
            Self::False | Self::Unknown => None,
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::True(_))
    }

    fn found(support: Option<Support>) -> Self {
        support.map_or(Self::False, Self::True)
    }

    fn and(self, other: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::False) {
            return self;
        }
        match (self, other()) {
            (Self::True(first), Self::True(second)) => Self::True(Support {
                origin: first.origin.or(second.origin),
                captures: [first.captures, second.captures].concat(),
            }),
            (_, Self::False) => Self::False,
            _ => Self::Unknown,
        }
    }

    fn or(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Self::True(_) => self,
            Self::False => other(),
            Self::Unknown => other().support().map_or(Self::Unknown, Self::True),
        }
    }

    fn not(self) -> Self {
        match self {
            Self::True(_) => Self::False,
            Self::False => Self::True(Support::default()),
            Self::Unknown => Self::Unknown,
        }
    }
}

impl<'a> Scope<'a> {
    /// Gives what supports each need, if all are true and no exclusion is.
    pub fn require<'c>(
        &self,
        needs: impl IntoIterator<Item = &'c Condition>,
        excludes: impl IntoIterator<Item = &'c Condition>,
    ) -> Result<Vec<(&'c Condition, Support)>, Obstacle<'c>> {
        let supported = needs.into_iter().map(|need| match self.test(need) {
            Truth::True(support) => Ok((need, support)),
            Truth::False => Err(Obstacle::False(need)),
            Truth::Unknown => Err(Obstacle::Unknown(need)),
        });
        let supported = supported.collect::<Result<_, _>>()?;
        match excludes
            .into_iter()
            .find(|exclude| self.test(exclude).is_true())
        {
            Some(exclude) => Err(Obstacle::Excluded(exclude)),
            None => Ok(supported),
        }
    }

    pub fn test(&self, condition: &Condition) -> Truth {
        if self.is_late() {
            return Truth::Unknown;
        }
        let mut truth = Truth::True(Support::default());
        if let Some(fact) = &condition.fact {
            truth = self.test_fact(fact, condition);
        }
        if let Some(pattern) = &condition.line {
            truth = truth.and(|| self.on_matched_lines(pattern));
        }
        if let Some(pattern) = &condition.near {
            truth = truth.and(|| {
                Truth::found(
                    self.near(pattern)
                        .next()
                        .map(|(window, span)| support_at(pattern, window, &span)),
                )
            });
        }
        if let Some(pattern) = &condition.report {
            truth = truth.and(|| self.in_report(pattern));
        }
        if let Some(pattern) = &condition.prose {
            truth = truth.and(|| self.in_prose(pattern));
        }
        if let Some(pattern) = &condition.title {
            let origin = Some(Origin { source: 0, line: 1 });
            let captures = || pattern.captures_in(self.title()?).into_iter().next();
            truth =
                truth.and(|| Truth::found(captures().map(|captures| Support { origin, captures })));
        }
        truth = condition
            .all
            .iter()
            .fold(truth, |truth, part| truth.and(|| self.test(part)));
        if !condition.any.is_empty() {
            truth = truth.and(|| {
                condition
                    .any
                    .iter()
                    .fold(Truth::False, |truth, part| truth.or(|| self.test(part)))
            });
        }
        if let Some(inner) = &condition.not {
            truth = truth.and(|| match self.test(inner).not() {
                // The fact that fails the test is the evidence.
                Truth::True(_) => Truth::True(Support {
                    origin: self.origin_of_fact(inner),
                    captures: Captures::new(),
                }),
                other => other,
            });
        }
        truth
    }

    /// Each match of the condition's pattern, for a fact with many values.
    pub(super) fn every_support(&self, condition: &Condition) -> Vec<Support> {
        let Some(first) = self.test(condition).support() else {
            return Vec::new();
        };
        let mut places: Vec<(&Window, Span)> = Vec::new();
        let pattern = if let Some(pattern) = &condition.near {
            places.extend(self.near(pattern));
            pattern
        } else if let Some(pattern) = &condition.report {
            let windows = self
                .facts
                .scan
                .overview
                .iter()
                .map(|window| &**window)
                .chain(self.window_outside_overview());
            places.extend(windows.flat_map(|window| {
                window
                    .page
                    .find_until(pattern, window.own.clone(), self.facts.deadline.get())
                    .map(move |span| (window, span))
            }));
            pattern
        } else if let (Some(pattern), Some((window, span))) = (&condition.line, self.place) {
            places.push((window, span.clone()));
            pattern
        } else {
            return vec![first];
        };
        let supports = places.into_iter().flat_map(|(window, span)| {
            let page = &window.page;
            let origin = Some(page.line(span.lines.start).origin);
            let every_match =
                pattern.captures_in(page.text()[page.bytes_of(span.lines)].trim_end());
            every_match
                .into_iter()
                .map(move |captures| Support { origin, captures })
        });
        supports.take(MAX_VALUES_OF_A_RULE).collect()
    }

    /// For a match, a saved file of one line is an issue with no body.
    fn title(&self) -> Option<&'a str> {
        let scan = self.facts.scan;
        let is_lone_line =
            || scan.line_count == 1 && scan.sources[0].kind == SourceKind::IssueOrLog;
        let (window, _) = match (scan.title(), self.place) {
            (None, Some(place)) if is_lone_line() => place,
            (title, _) => return title,
        };
        Some(window.page.line(0).text)
    }

    fn origin_of_fact(&self, condition: &Condition) -> Option<Origin> {
        self.value(condition.fact.as_ref()?)?.origin
    }

    fn test_fact(&self, name: &str, condition: &Condition) -> Truth {
        let values = self.values(name);
        if values.is_empty() && condition.tests_a_value() {
            return Truth::Unknown;
        }
        values.iter().fold(Truth::False, |truth, value| {
            truth.or(|| self.test_value(value, condition))
        })
    }

    fn test_value(&self, value: &Value<'_>, condition: &Condition) -> Truth {
        let text = value.text.plain();
        let mut truth = Truth::True(Support {
            origin: value.origin,
            captures: Captures::new(),
        });
        if let Some(wanted) = &condition.is {
            let equals = |wanted: &String| match self.fill(wanted, &Captures::new()) {
                Some(wanted) => {
                    let is_same = wanted.plain().eq_ignore_ascii_case(&text);
                    Truth::found(is_same.then(Support::default))
                }
                None => Truth::Unknown,
            };
            let wanted = wanted.values().iter();
            truth = truth.and(|| wanted.fold(Truth::False, |any, one| any.or(|| equals(one))));
        }
        if let Some(pattern) = &condition.matches {
            let captures = || pattern.captures_in(&text).into_iter().next();
            truth = truth.and(|| {
                Truth::found(captures().map(|captures| Support {
                    origin: None,
                    captures,
                }))
            });
        }
        for (bound, wants_below) in [(&condition.at_least, false), (&condition.below, true)] {
            let Some(bound) = bound else { continue };
            let is_below = || {
                Some(
                    version::parse(&text)?
                        < version::parse(&self.fill(bound, &Captures::new())?.plain())?,
                )
            };
            truth = truth.and(|| {
                is_below().map_or(Truth::Unknown, |below| {
                    Truth::found((below == wants_below).then(Support::default))
                })
            });
        }
        truth
    }

    fn on_matched_lines(&self, pattern: &Pattern) -> Truth {
        let Some((window, span)) = self.place else {
            return Truth::False;
        };
        let page = &window.page;
        let first_in = |text: &str| pattern.captures_in(text).into_iter().next();
        let captures = first_in(page.text()[page.bytes_of(span.lines.clone())].trim_end())
            .or_else(|| first_in(&whole_message(page, span.lines.clone())?));
        Truth::found(captures.map(|captures| Support {
            origin: Some(page.line(span.lines.start).origin),
            captures,
        }))
    }

    /// Matches around ours, nearest first.
    fn near(&self, pattern: &Pattern) -> impl Iterator<Item = (&'a Window, Span)> {
        let mut found = Vec::new();
        if let Some((window, ours)) = self.place {
            found.extend(
                window
                    .page
                    .find_until(pattern, lines_near(window, ours), self.facts.deadline.get())
                    .map(|span| (window, span)),
            );
            found.sort_by_key(|(_, span)| span.lines.start.abs_diff(ours.lines.start));
        }
        found.into_iter()
    }

    fn in_prose(&self, pattern: &Pattern) -> Truth {
        let prose = self.facts.prose();
        let span = prose
            .find_until(pattern, 0..prose.len(), self.facts.deadline.get())
            .next();
        Truth::found(span.map(|span| Support {
            origin: Some(prose.line(span.lines.start).origin),
            captures: pattern.captures_at(prose, &span),
        }))
    }

    /// Unknown if lines of a very long report that might match were not kept.
    fn in_report(&self, pattern: &Pattern) -> Truth {
        let scan = self.facts.scan;
        let counts = |source: u32| {
            !self.facts.skips_logs || scan.sources[source as usize].kind != SourceKind::Log
        };
        let first_in = |window: &Window| {
            let source_of = |line: usize| window.page.line(line).origin.source;
            // Logs come after what was written, so a window that starts in one holds nothing else.
            window
                .own
                .clone()
                .next()
                .filter(|&first| counts(source_of(first)))?;
            let mut spans =
                window
                    .page
                    .find_until(pattern, window.own.clone(), self.facts.deadline.get());
            let span = spans.find(|span| counts(source_of(span.lines.start)))?;
            Some(support_at(pattern, window, &span))
        };
        let search = || {
            let found = scan.overview.iter().find_map(|window| first_in(window));
            Truth::found(found).or(|| match scan.sample.candidates(pattern) {
                Candidates::None => Truth::False,
                candidates => match scan.middle().find_map(first_in) {
                    None if candidates == Candidates::Many && !scan.is_whole() => Truth::Unknown,
                    found => Truth::found(found),
                },
            })
        };
        let mut results = self.facts.report_results.borrow_mut();
        if let Some(known) = results.get(&std::ptr::from_ref(pattern)) {
            return known.clone();
        }
        let truth = search();
        if !self.is_late() {
            results.insert(pattern, truth.clone());
        }
        truth
    }

    fn window_outside_overview(&self) -> Option<&'a Window> {
        let window = self.place.map(|(window, _)| window);
        window.filter(|window| !self.facts.scan.is_in_overview(window))
    }
}

fn lines_near(window: &Window, span: &Span) -> Range<usize> {
    span.lines.start.saturating_sub(NEAR_LINES)..window.page.len().min(span.lines.end + NEAR_LINES)
}

fn support_at(pattern: &Pattern, window: &Window, span: &Span) -> Support {
    let page = &window.page;
    Support {
        origin: Some(page.line(span.lines.start).origin),
        captures: pattern.captures_at(page, span),
    }
}
