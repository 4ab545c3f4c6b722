//! Extension modules that were built for another Python.

use std::path::{Path, PathBuf};

use super::{Failure, top_of};
use crate::elf::file_name;
use crate::machine::python::distributions::Environment;
use crate::machine::python::interpreter::Interpreter;
use crate::machine::{nearby_path, path, read, word};
use triage_engine::facts::Observations;

impl Failure<'_, '_, '_> {
    pub(super) fn extension_for_other_python(&self) -> Option<Observations> {
        let ours = &self.environment.python.version;
        let named = self
            .words
            .iter()
            .filter_map(|word| self.environment.named(word));
        let mut involved = self.callers.iter().copied().chain(named);
        let wheel =
            involved.find_map(|one| Some((one, one.built_for().filter(|theirs| theirs != ours)?)));
        let (mut facts, theirs) = match wheel {
            Some((one, theirs)) => {
                let folder = one.info.parent()?;
                let is_foreign = !self
                    .environment
                    .python
                    .package_folders()
                    .iter()
                    .any(|own| own == folder);
                let mut facts = vec![
                    read("inspect.asker", &one.label()),
                    read("inspect.requirement", &one.name),
                ];
                facts.extend(is_foreign.then(|| path("inspect.folder", folder)));
                (facts, theirs)
            }
            None => {
                let stem = format!("{}.cpython-3", self.missing.as_ref()?.rsplit('.').next()?);
                let files = Vec::from_iter(
                    self.machine
                        .disk()
                        .project_files(|name| name.starts_with(&stem) && name.ends_with(".so")),
                );
                let version = |file: &PathBuf| {
                    format!(
                        "3.{}",
                        String::from_iter(
                            file_name(file)[stem.len()..]
                                .chars()
                                .take_while(char::is_ascii_digit)
                        )
                    )
                };
                let file = files
                    .first()
                    .filter(|_| files.iter().all(|file| version(file) != *ours))?;
                let mut facts = vec![nearby_path("inspect.python_file", file)];
                facts.extend(self.bundled(file).into_iter().flatten());
                (facts, version(file))
            }
        };
        let mut others = Interpreter::all(&self.machine.command).into_iter();
        facts.extend(
            others
                .find(|one| one.version == theirs)
                .map(|one| nearby_path("inspect.interpreter", &one.program)),
        );
        facts.extend([
            word("inspect.python_fault", "built-for-other-python"),
            read("inspect.provider", &theirs),
        ]);
        Some(facts)
    }

    /// The package of a file that `pip install --target` put among the project's.
    fn bundled(&self, extension: &Path) -> Option<Observations> {
        let module = top_of(self.missing.as_ref()?);
        let folder = extension
            .ancestors()
            .find(|folder| folder.ends_with(module))?
            .parent()?;
        let bundle = Environment::read(self.environment.python.clone(), vec![folder.to_owned()]);
        let mut distributions = bundle.distributions.iter();
        let owner =
            distributions.find(|one| one.info.starts_with(folder) && one.has_module(module))?;
        Some(vec![
            read(
                "inspect.requirement",
                &format!("{}=={}", owner.name, owner.version),
            ),
            nearby_path("inspect.copy_folder", folder),
        ])
    }
}
