//! The project's `requirements.txt`, and the pins in it that a `pip install` leaves behind.

use std::ops::Bound;

use pep508_rs::Requirement;

use super::distributions::{Environment, are_disjoint, argument, bounds};
use super::pip::is_upgrade;
use crate::machine::text_of;
use triage_engine::template::Text;

pub fn listed() -> Vec<Requirement> {
    let text = text_of("requirements.txt").unwrap_or_default();
    let lines = text.lines().filter_map(|line| line.split('#').next());
    lines.filter_map(|line| line.trim().parse().ok()).collect()
}

/// A sentence for the step that gives these arguments to `pip install`, if the file would undo it.
pub fn to_change(environment: &Environment, arguments: &[String]) -> Option<Text> {
    let upgrades = arguments.iter().any(|word| is_upgrade(word));
    let named = arguments.iter().filter_map(|word| word.parse().ok());
    let mut wanted: Vec<Requirement> = named.collect();
    if upgrades {
        // What a package holds with `==` or `<=` moves with it, as `jaxlib` does with `jax`.
        let installed = wanted
            .iter()
            .filter_map(|one| environment.named(one.name.as_ref()));
        let capped = installed.flat_map(|one| environment.requirements_of(one));
        let capped =
            Vec::from_iter(capped.filter(|one| matches!(bounds(one).1, Bound::Included(_))));
        for dependency in capped {
            if wanted.iter().all(|one| one.name != dependency.name) {
                wanted.extend(dependency.name.as_ref().parse::<Requirement>().ok());
            }
        }
    }
    let listed = listed();
    let changes = wanted.into_iter().filter_map(|wanted| {
        let pin = listed.iter().find(|pin| pin.name == wanted.name)?;
        let is_exact =
            matches!(bounds(pin), (Bound::Included(low), Bound::Included(high)) if low == high);
        let rises = upgrades && is_exact && environment.satisfies(pin);
        (rises || are_disjoint(pin, &wanted)).then(|| (argument(pin), argument(&wanted)))
    });
    let mut text = Text::default();
    for (index, (old, new)) in changes.enumerate() {
        let lead = match index {
            0 => " So that the next install keeps this, change `requirements.txt`: `",
            _ => ", and `",
        };
        text.append(Text::written(lead));
        text.append(Text::reported(&old));
        text.append(Text::written("` to `"));
        text.append(Text::reported(&new));
        text.append(Text::written("`"));
    }
    (text != Text::default()).then(|| {
        text.append(Text::written("."));
        text
    })
}
