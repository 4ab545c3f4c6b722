//! Packages whose versions do not fit each other.

use pep508_rs::Requirement;

use super::{Failure, top_of};
use crate::machine::python::distributions::{Distribution, are_disjoint, argument};
use crate::machine::{arguments, nearby_path, read, text_of, word};
use triage_engine::facts::Observations;

/// Metadata has no date, but lists the Pythons of its day, and there is one a year.
const OUTDATED_YEARS: u32 = 2;

impl Failure<'_, '_, '_> {
    /// A package in the traceback asks for another version than is there, as `pip check` would say.
    pub(super) fn unmet(&self) -> Option<Observations> {
        let environment = self.environment;
        let lacks_package = self
            .missing
            .as_ref()
            .is_some_and(|module| !environment.has_module(top_of(module)));
        let named = self.words.iter().filter_map(|word| environment.named(word));
        self.callers.iter().copied().chain(named).find_map(|asker| {
            let mut unmet = environment.requirements_of(asker);
            // An absent one may have a twin, such as `opencv-python-headless`, so it counts only if a module is missing.
            unmet.retain(|one| {
                !environment.satisfies(one)
                    && (lacks_package || environment.named(one.name.as_ref()).is_some())
            });
            let is_culprit = |one: &&Requirement| match environment.named(one.name.as_ref()) {
                Some(provider) => !lacks_package && self.is_involved(provider),
                None => self.provides_missing(one),
            };
            let fails_on_import =
                !lacks_package && self.scope.value("inspect_python_import").is_some();
            let culprit = unmet
                .iter()
                .copied()
                .find(is_culprit)
                .or(unmet.first().copied().filter(|_| fails_on_import))?;
            let installed = environment.named(culprit.name.as_ref());
            let mut facts = vec![
                read("inspect.asker", &asker.label()),
                read("inspect.requirement", &argument(culprit)),
            ];
            facts.extend(installed.map(|one| read("inspect.provider", &one.label())));
            let rival = self.rival(asker, culprit);
            let wanted = match rival {
                Some(rival) => vec![asker.name.clone(), rival.name.clone()],
                None => unmet.iter().map(|one| argument(one)).collect(),
            };
            facts.push(word(
                "inspect.python_fault",
                if rival.is_some() {
                    "requirements-clash"
                } else {
                    "requirement-unmet"
                },
            ));
            facts.extend(rival.map(|rival| read("inspect.rival", &rival.label())));
            facts.push((
                "inspect.flags",
                arguments(wanted.into_iter().map(|one| ("", one))),
            ));
            Some(facts)
        })
    }

    /// The file that failed uses an optional dependency, which is there in a version that its package refuses.
    pub(super) fn unfit_option(&self) -> Option<Observations> {
        let (environment, file) = (
            self.environment,
            self.last_file.filter(|_| self.missing.is_none())?,
        );
        let (asker, source) = (environment.owner_of(file)?, text_of(file)?);
        environment
            .options_of(asker)
            .into_iter()
            .find_map(|wanted| {
                let installed = environment
                    .named(wanted.name.as_ref())
                    .filter(|_| !environment.satisfies(wanted))?;
                let module = installed.name.replace('-', "_");
                let uses = [format!("import {module}"), format!("from {module}")];
                uses.iter().any(|words| source.contains(words)).then(|| {
                    vec![
                        word("inspect.python_fault", "requirement-unmet"),
                        read("inspect.asker", &asker.label()),
                        read("inspect.requirement", &argument(wanted)),
                        read("inspect.provider", &installed.label()),
                        read("inspect.flags", &argument(wanted)),
                    ]
                })
            })
    }

    /// Another package that meeting this requirement would break.
    fn rival(&self, asker: &Distribution, wanted: &Requirement) -> Option<&Distribution> {
        let clashes = |one: &&Requirement| {
            one.name == wanted.name && self.environment.satisfies(one) && are_disjoint(one, wanted)
        };
        let mut others = self
            .environment
            .distributions
            .iter()
            .filter(|other| other.name != asker.name);
        others.find(|other| self.environment.requirements_of(other).iter().any(clashes))
    }

    /// The exception refuses a version as too old, and one package has it, whatever name it goes by there.
    pub(super) fn refused_version(&self) -> Option<Observations> {
        let version = self.scope.plain_value("inspect_refused_version")?;
        let all = self.environment.distributions.iter();
        let [package] = Vec::from_iter(all.filter(|one| one.version == version))[..] else {
            return None;
        };
        Some(self.too_old("version-refused", package))
    }

    /// This proves no cause. It names the package that the project imported.
    pub(super) fn fails_on_import(&self) -> Option<Observations> {
        self.scope.value("inspect_python_import")?;
        let imported = self.callers.last()?;
        Some(self.too_old("fails-on-import", imported))
    }

    /// This proves no cause either. The exception comes from a package that is years newer than the one that called it.
    pub(super) fn outdated_caller(&self) -> Option<Observations> {
        let (caller, callee) = self.callers.windows(2).find_map(|pair| {
            let years = pair[0]
                .newest_python()?
                .checked_sub(pair[1].newest_python()?)?;
            (years >= OUTDATED_YEARS).then_some((pair[1], pair[0]))
        })?;
        let mut facts = self.too_old("outdated-caller", caller);
        facts.push(read("inspect.provider", &callee.label()));
        Some(facts)
    }

    fn too_old(&self, fault: &str, package: &Distribution) -> Observations {
        let mut facts = vec![
            word("inspect.python_fault", fault),
            read("inspect.asker", &package.label()),
            read("inspect.requirement", &package.name),
            nearby_path("inspect.interpreter", &self.environment.python.program),
            read("inspect.present", &package.version),
        ];
        // Python 3.N came late in the year 2011 + N, and a package may take a year to list it.
        let year = package
            .newest_python()
            .map(|minor| minor.saturating_add(2013));
        facts.extend(year.map(|year| word("inspect.year", &year.to_string())));
        facts
    }
}
