//! The few facts that patterns and tables cannot express.

use super::project_version::reported_version;
use super::{Scope, Value};
use crate::catalogue::fact_names::{CODE_FACTS, PACKAGE_VERSION};
use crate::symbol::{Symbol, stack};

impl<'a> Scope<'a> {
    /// None if the name is not one of these facts.
    pub(super) fn code_fact(&self, name: &str) -> Option<Vec<Value<'a>>> {
        if let Some(package) = name.strip_prefix(PACKAGE_VERSION) {
            let listed = self.facts.packages().get(package);
            let value = listed.map(|(version, origin)| Value::reported(version, *origin));
            return Some(value.into_iter().collect());
        }
        CODE_FACTS.iter().find(|(fact, _)| *fact == name)?;
        Some(match name.split_once('.') {
            Some(("symbol", aspect)) => self.symbol_fact(aspect).into_iter().collect(),
            Some((_, aspect)) => self.stack_fact(aspect == "caller"),
            None => self.project_version().into_iter().collect(),
        })
    }

    fn project_version(&self) -> Option<Value<'a>> {
        let windows = self.facts.scan.overview.iter();
        let lines =
            windows.flat_map(|window| window.own.clone().map(|line| window.page.line(line)));
        let lines = lines.map(|line| (line.origin, line.text));
        let (origin, version) = reported_version(lines, self.project, true)?;
        Some(Value::reported(version, origin))
    }

    fn symbol_fact(&self, aspect: &str) -> Option<Value<'a>> {
        let printed = self.value("symbol")?;
        let symbol = Symbol::parse(&printed.text.plain());
        let text = match aspect {
            "demangled" => &symbol.demangled,
            "name" => &symbol.name,
            "scope" => symbol.scope(),
            "base" => symbol.base(),
            "language" => symbol.language,
            _ => symbol.version.as_ref()?,
        };
        printed
            .origin
            .filter(|_| !text.is_empty())
            .map(|origin| Value::reported(text, origin))
    }

    fn stack_fact(&self, only_caller: bool) -> Vec<Value<'a>> {
        let frames = self
            .place
            .into_iter()
            .flat_map(|(window, span)| stack::frames(&window.page, span.lines.start));
        let wanted = frames.filter(|frame| !only_caller || !frame.is_machinery());
        let values = wanted.map(|frame| Value::reported(&frame.name, frame.origin));
        values
            .take(if only_caller { 1 } else { usize::MAX })
            .collect()
    }
}
