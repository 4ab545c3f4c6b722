//! Draws facts from a report, on demand, and evaluates conditions and texts against them.

mod code;
mod evaluate;
mod inspection;
mod packages;
pub mod project_version;
mod system;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use crate::budget::Deadline;
use crate::catalogue::knowledge::{self, Fact, Knowledge, Row, Rule};
use crate::catalogue::{Catalogue, Entry};
use crate::pattern::{Captures, Pattern, SearchablePage, Span};
use crate::read::{Origin, Page};
use crate::scan::{Scan, Window};
use crate::template::{self, Text};
pub use evaluate::{Obstacle, Support, Truth};
pub use inspection::{Inspector, Observations};
pub use system::System;

/// A project's facts can refer to each other without end, and double a value each time.
const MAX_DEPTH: usize = 24;
/// How many values of one fact a text shows.
const MAX_JOINED: usize = 8;
const MAX_ADDED_VALUE_BYTES: usize = 1000;

/// A fact's value, and the line that it came from.
#[derive(Clone, Debug)]
pub struct Value<'a> {
    pub text: Text,
    pub origin: Option<Origin>,
    row: Option<&'a Row>,
}

impl Value<'_> {
    fn reported(text: &str, origin: Origin) -> Self {
        Self {
            text: Text::reported(text),
            origin: Some(origin),
            row: None,
        }
    }
}

/// What all the matches in one report share.
pub struct Facts<'a> {
    knowledge: &'a Knowledge,
    scan: &'a Scan,
    inspector: Option<&'a dyn Inspector>,
    /// After it, every condition is unknown.
    pub deadline: Cell<Deadline>,
    /// `report` patterns pass over logs.
    skips_logs: bool,
    /// The result of each `report` pattern that was tried.
    report_results: RefCell<HashMap<*const Pattern, Truth>>,
    prose: OnceCell<SearchablePage>,
    packages: OnceCell<packages::Packages>,
}

/// The report as seen from one match, or from none.
pub struct Scope<'a> {
    facts: &'a Facts<'a>,
    place: Option<(&'a Window, &'a Span)>,
    /// The names by which the signature knows its project.
    project: &'a [String],
    /// For an added signature, which also sees the facts and tables of the added ones.
    added: Option<&'a Catalogue>,
    /// How many facts are being worked out.
    depth: Cell<usize>,
    known: RefCell<HashMap<String, Rc<[Value<'a>]>>>,
    observed: RefCell<Option<Rc<Observations>>>,
}

impl<'a> Facts<'a> {
    pub fn new(knowledge: &'a Knowledge, scan: &'a Scan) -> Self {
        Self {
            knowledge,
            scan,
            inspector: None,
            deadline: Cell::default(),
            skips_logs: false,
            report_results: RefCell::default(),
            prose: OnceCell::new(),
            packages: OnceCell::new(),
        }
    }

    /// Facts from the issue and the reporter's comments alone.
    pub fn of_written_sources(knowledge: &'a Knowledge, scan: &'a Scan) -> Self {
        Self {
            skips_logs: true,
            ..Self::new(knowledge, scan)
        }
    }

    pub fn with_inspector(self, inspector: Option<&'a dyn Inspector>) -> Self {
        Self { inspector, ..self }
    }

    /// The same report, for a match that lives less long than these facts.
    pub fn again<'b>(&'b self) -> Facts<'b> {
        let facts = Facts::new(self.knowledge, self.scan).with_inspector(self.inspector);
        facts.deadline.set(self.deadline.get());
        facts
    }

    pub fn is_late(&self) -> bool {
        self.deadline.get().has_passed()
    }

    /// The title and the reporter's own sentences.
    pub fn prose(&self) -> &SearchablePage {
        self.prose.get_or_init(|| {
            let mut page = Page::default();
            let lines = self.scan.written_lines();
            lines
                .filter(|line| self.scan.is_prose(*line))
                .for_each(|line| page.push(line));
            SearchablePage::new(page)
        })
    }

    fn packages(&self) -> &packages::Packages {
        self.packages.get_or_init(|| packages::listed(self.scan))
    }

    pub fn whole_report(&'a self) -> Scope<'a> {
        Scope {
            facts: self,
            place: None,
            project: &[],
            added: None,
            depth: Cell::default(),
            known: RefCell::default(),
            observed: RefCell::default(),
        }
    }

    pub fn at(&'a self, window: &'a Window, span: &'a Span, captures: &Captures) -> Scope<'a> {
        let origin = window.page.line(span.lines.start).origin;
        let known = captures
            .iter()
            .map(|(name, text)| (name.clone(), [Value::reported(text, origin)].into()));
        Scope {
            facts: self,
            place: Some((window, span)),
            project: &[],
            added: None,
            depth: Cell::default(),
            known: RefCell::new(known.collect()),
            observed: RefCell::default(),
        }
    }
}

impl<'a> Scope<'a> {
    pub fn is_late(&self) -> bool {
        self.facts.is_late()
    }

    pub fn prose(&self) -> &SearchablePage {
        self.facts.prose()
    }

    /// As that signature sees the report.
    pub fn of_signature(self, entry: &'a Entry, catalogue: &'a Catalogue) -> Self {
        Self {
            project: entry.signature().map_or(&[], |one| &one.project),
            added: (!entry.is_built_in()).then_some(catalogue),
            ..self
        }
    }

    /// The values of a capture or fact; none if it is unknown.
    pub fn values(&self, name: &str) -> Rc<[Value<'a>]> {
        if let Some(values) = self.known.borrow().get(name) {
            return values.clone();
        }
        if self.depth.get() == MAX_DEPTH {
            return Rc::new([]);
        }
        // A fact is unknown to its own rules, so a cycle ends.
        self.known.borrow_mut().insert(name.to_owned(), Rc::new([]));
        self.depth.update(|depth| depth + 1);
        let values = self
            .added_fact(name)
            .or_else(|| self.system_fact(name))
            .or_else(|| self.code_fact(name))
            .or_else(|| self.inspection_fact(name))
            .unwrap_or_else(|| match self.facts.knowledge.facts().get(name) {
                Some(fact) => self.apply_rules(fact).collect(),
                None => self.column(name).unwrap_or_default(),
            });
        self.depth.update(|depth| depth - 1);
        let values: Rc<[Value<'a>]> = values.into();
        self.known
            .borrow_mut()
            .insert(name.to_owned(), values.clone());
        values
    }

    pub fn value(&self, name: &str) -> Option<Value<'a>> {
        self.values(name).first().cloned()
    }

    /// Fills in a text, or gives None if it names something unknown. `captures` come before facts.
    pub fn fill(&self, template: &str, captures: &Captures) -> Option<Text> {
        template::fill(
            template,
            &|name| match captures.iter().find(|(capture, _)| capture == name) {
                Some((_, text)) => Some(Text::reported(text)),
                None => match name.strip_suffix(template::EVERY_VALUE) {
                    Some(name) => self.every_value(name),
                    None => self.value(name).map(|value| value.text),
                },
            },
        )
    }

    /// The first few distinct ones, parted by spaces.
    fn every_value(&self, name: &str) -> Option<Text> {
        let mut distinct: Vec<Text> = Vec::new();
        for value in self.values(name).iter() {
            if distinct.len() < MAX_JOINED
                && distinct.iter().all(|one| one.plain() != value.text.plain())
            {
                distinct.push(value.text.clone());
            }
        }
        distinct.into_iter().reduce(|mut all, next| {
            all.append(Text::written(" "));
            all.append(next);
            all
        })
    }

    fn added_fact(&self, name: &str) -> Option<Vec<Value<'a>>> {
        let values = self.apply_rules(self.added?.added_fact(name)?);
        let small = values.take_while(|value| value.text.plain().len() <= MAX_ADDED_VALUE_BYTES);
        Some(small.take(evaluate::MAX_VALUES_OF_A_RULE).collect())
    }

    fn apply_rules(&self, fact: &'a Fact) -> impl Iterator<Item = Value<'a>> {
        let values = fact.rules.iter().flat_map(move |rule| {
            let supports = if fact.many {
                self.every_support(&rule.condition)
            } else {
                self.test(&rule.condition).support().into_iter().collect()
            };
            supports
                .into_iter()
                .filter_map(move |support| self.apply(rule, support))
        });
        values.take(if fact.many { usize::MAX } else { 1 })
    }

    fn apply(&self, rule: &'a Rule, support: Support) -> Option<Value<'a>> {
        let template = rule.value.as_ref().or(rule.key.as_ref())?;
        let text = self.fill(template, &support.captures)?;
        let origin = support
            .origin
            .or_else(|| template::names(template).find_map(|name| self.value(name)?.origin));
        let Some(table) = &rule.table else {
            return Some(Value {
                text,
                origin,
                row: None,
            });
        };
        let added = self.added.and_then(|added| added.added_table(table));
        let rows = added.or_else(|| Some(self.facts.knowledge.table(table)?.rows()))?;
        let row = knowledge::look_up(rows, rule.column.as_ref()?, &text.plain(), rule.match_case)?;
        Some(Value {
            text: Text::written(row.get("name")?.values().first()?),
            origin,
            row: Some(row),
        })
    }

    /// `fact.column`, for a fact that is a row of a table. A cell that is a list gives many values.
    fn column(&self, name: &str) -> Option<Vec<Value<'a>>> {
        let (fact, column) = name.split_once('.')?;
        let mut values = Vec::new();
        for value in self.values(fact).iter() {
            let cells = value.row.and_then(|row| row.get(column)).into_iter();
            values.extend(cells.flat_map(|cell| cell.values()).map(|cell| Value {
                text: Text::written(cell),
                origin: value.origin,
                row: None,
            }));
        }
        Some(values)
    }
}
