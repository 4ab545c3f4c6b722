//! Keeps a `pip install` from breaking what is installed. pip heeds only the packages that its command names.

use std::ops::Bound;

use pep508_rs::Requirement;
use pep508_rs::pep440_rs::Version;

use super::distributions::{Distribution, Environment, are_disjoint, bounds};
use super::pip::is_upgrade;

/// More would make the command too long to read.
const MAX_ADDED: usize = 6;
/// A shorter name begins others by chance.
const LEAST_FAMILY_NAME: usize = 4;

/// What to add to these arguments of `pip install`.
pub fn to_name(environment: &Environment, arguments: &[String]) -> Vec<String> {
    let upgrades = arguments.iter().any(|word| is_upgrade(word));
    let wanted = arguments.iter().filter(|word| !is_upgrade(word));
    // With a file or another option, what will move is not known.
    let Ok(wanted) = Result::<Vec<Requirement>, _>::from_iter(wanted.map(|word| word.parse()))
    else {
        return Vec::new();
    };
    let is_named = |name: &str| wanted.iter().any(|one| one.name.as_ref() == name);
    let (installed, new): (Vec<_>, Vec<_>) = wanted
        .iter()
        .filter(|one| upgrades || !environment.satisfies(one))
        .partition(|one| environment.named(one.name.as_ref()).is_some());
    let mut added = Vec::new();
    for other in &environment.distributions {
        if is_named(&other.name) {
            continue;
        }
        let is_family = |one: &&Requirement| {
            other.name.len() >= LEAST_FAMILY_NAME && one.name.as_ref().starts_with(&other.name)
        };
        let is_crossed = |limit: &&Requirement| {
            environment.satisfies(limit) && installed.iter().any(|one| may_cross(one, limit))
        };
        if new.iter().any(is_family) {
            // The newest `torchvision` would bring the newest `torch`.
            added.push(format!("{}=={}", other.name, other.version));
        } else if !installed.is_empty() && environment.requirements_of(other).iter().any(is_crossed)
        {
            added.push(other.name.clone());
        }
    }
    let dragged = dragged_down(environment, &installed);
    for other in &environment.distributions {
        let sets_floor = |limit: &&Requirement| {
            dragged.contains(&limit.name.as_ref()) && bounds(limit).0 != Bound::Unbounded
        };
        if !dragged.is_empty()
            && !is_named(&other.name)
            && !added.contains(&other.name)
            && environment.requirements_of(other).iter().any(sets_floor)
        {
            added.push(other.name.clone());
        }
    }
    let mut moved = installed
        .iter()
        .filter_map(|one| environment.named(one.name.as_ref()));
    if !is_named("numpy")
        && moved.any(|one| uses_numpy(environment, one))
        && needs_numpy_1(environment, &is_named)
    {
        added.push("numpy<2".to_owned());
    }
    added.dedup();
    added.truncate(MAX_ADDED);
    added
}

/// The dependencies that a downgrade may take with it. One that a package caps today, its older releases capped lower.
fn dragged_down<'e>(environment: &'e Environment, wanted: &[&Requirement]) -> Vec<&'e str> {
    let lowered = wanted.iter().filter_map(|one| {
        let installed = environment.named(one.name.as_ref())?;
        let version: Version = installed.version.parse().ok()?;
        let is_lower = match bounds(one).1 {
            Bound::Included(top) => top < version,
            Bound::Excluded(top) => top <= version,
            Bound::Unbounded => false,
        };
        is_lower.then_some(installed)
    });
    let dependencies = lowered.flat_map(|one| environment.requirements_of(one));
    let capped = dependencies.filter(|one| bounds(one).1 != Bound::Unbounded);
    capped.map(|one| one.name.as_ref()).collect()
}

/// Whether the newest release that fits `wanted` may lie outside `limit`.
fn may_cross(wanted: &Requirement, limit: &Requirement) -> bool {
    let is_above = match (bounds(wanted).1, bounds(limit).1) {
        (_, Bound::Unbounded) => false,
        (Bound::Unbounded, _) => true,
        (
            Bound::Included(top) | Bound::Excluded(top),
            Bound::Included(end) | Bound::Excluded(end),
        ) => top > end,
    };
    wanted.name == limit.name && (is_above || are_disjoint(wanted, limit))
}

fn uses_numpy(environment: &Environment, package: &Distribution) -> bool {
    let requirements = environment.requirements_of(package);
    requirements.iter().any(|one| one.name.as_ref() == "numpy")
}

/// Extensions that were built for NumPy 1 fail to load under 2, and their metadata seldom says so.
fn needs_numpy_1(environment: &Environment, is_named: &dyn Fn(&str) -> bool) -> bool {
    let numpy = environment.named("numpy");
    let mut others = environment.distributions.iter();
    numpy.is_some_and(|numpy| numpy.version.starts_with("1."))
        && others.any(|one| {
            !is_named(&one.name) && uses_numpy(environment, one) && one.built_for().is_some()
        })
}
