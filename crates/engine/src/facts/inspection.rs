//! Facts that come from the binaries on this machine. No text in a report can give one.

use std::rc::Rc;

use super::{Scope, Value};
use crate::catalogue::fact_names::INSPECTION_FACTS;
use crate::template::Text;

/// Facts and their values. A fact with many values is repeated.
pub type Observations = Vec<(&'static str, Text)>;

/// Looks at the machine for one match. Only the command line has one.
pub trait Inspector {
    /// Empty if there is nothing here to look at.
    fn observe(&self, scope: &Scope<'_>) -> Observations;
}

impl<'a> Scope<'a> {
    pub fn has_inspector(&self) -> bool {
        self.facts.inspector.is_some()
    }

    /// Whether an inspector saw anything for this match. Without that, nothing is proven.
    pub fn is_inspected(&self) -> bool {
        !self.observations().is_empty()
    }

    /// None if the name is not one of these facts.
    pub(super) fn inspection_fact(&self, name: &str) -> Option<Vec<Value<'a>>> {
        let observations = INSPECTION_FACTS
            .contains(&name)
            .then(|| self.observations())?;
        let values = observations.iter().filter(|(fact, _)| *fact == name);
        let value = |(_, text): &(_, Text)| Value {
            text: text.clone(),
            origin: None,
            row: None,
        };
        Some(values.map(value).collect())
    }

    fn observations(&self) -> Rc<Observations> {
        let Some(inspector) = self.facts.inspector.filter(|_| self.place.is_some()) else {
            return Rc::default();
        };
        if let Some(observed) = &*self.observed.borrow() {
            return observed.clone();
        }
        // The inspector reads facts too, and its own are unknown to them.
        self.observed.replace(Some(Rc::default()));
        let observed = Rc::new(inspector.observe(self));
        self.observed.replace(Some(observed.clone()));
        observed
    }
}
