//! Something that would stop the loader, with the facts that show why.

use std::path::{Component, Path};

use super::elf::{Elf, file_name};
use super::privilege::Privilege;
use super::process::Object;
use super::search::is_in_system;
use triage_engine::facts::Observations;
use triage_engine::template::Text;

pub struct Fault {
    /// What the loader would print.
    pub message: String,
    /// The libraries, versions or programs by which a log would name it.
    pub subjects: Vec<String>,
    pub facts: Observations,
}

impl Fault {
    /// `kind` becomes the fact `inspect.fault`, and `file` is what cannot be loaded.
    pub fn new(kind: &'static str, file: &Elf, message: String) -> Self {
        // Names come from the file, and must not start a line of their own.
        let message = message.replace(char::is_control, "?");
        Self {
            message,
            subjects: Vec::new(),
            facts: Vec::new(),
        }
        .with_word("inspect.fault", kind)
        .with_path("inspect.file", &file.path)
        .with_word(
            "inspect.file_kind",
            if file.dynamic.is_program {
                "program"
            } else {
                "library"
            },
        )
    }

    pub fn about(self, subjects: Vec<String>) -> Self {
        Self { subjects, ..self }
    }

    /// A value that is read from a file.
    pub fn with(mut self, fact: &'static str, value: &str) -> Self {
        self.facts.push((fact, Text::reported(value)));
        self
    }

    /// A value in our own words.
    pub fn with_word(mut self, fact: &'static str, word: &str) -> Self {
        self.facts.push((fact, Text::written(word)));
        self
    }

    pub fn with_list(mut self, fact: &'static str, values: &[String]) -> Self {
        self.facts
            .extend((!values.is_empty()).then(|| (fact, Text::reported_list(values))));
        self
    }

    pub fn with_path(self, fact: &'static str, path: &Path) -> Self {
        self.with(fact, &shown(path))
    }

    pub fn with_privilege(self, privilege: Option<Privilege>) -> Self {
        match privilege {
            Some(privilege) => self.with_word("inspect.privilege", privilege.into()),
            None => self,
        }
    }

    /// The loaded file that falls short.
    pub fn with_library(self, library: &Object) -> Self {
        let kind = match (
            library.elf.dynamic.is_program,
            is_in_system(&library.real_path),
        ) {
            (true, _) => "program",
            (false, true) => "system",
            (false, false) => "private",
        };
        self.with_path("inspect.library", &library.elf.path)
            .with_word("inspect.library_kind", kind)
            .with_word("inspect.found_through", library.found_via.into())
    }

    /// A file that would do, but is not loaded. `origin` is the folder of the file that needs it.
    pub fn with_copy(self, copy: &Path, origin: &Path) -> Self {
        let folder = copy.parent().unwrap_or(copy);
        let name = file_name(copy);
        let stem = |name: &str| Some(name.strip_prefix("lib")?.split(".so").next()?.to_owned());
        // The development link may be named otherwise, as `libyaml.so` is for `libyaml-0.so.2`.
        let alias = || {
            let real = copy.canonicalize().ok();
            let mut links = crate::machine::entries(folder).into_iter();
            links.find(|link| file_name(link).ends_with(".so") && link.canonicalize().ok() == real)
        };
        let link_name = stem(&name)
            .filter(|stem| copy.with_file_name(format!("lib{stem}.so")).exists())
            .or_else(|| stem(&file_name(&alias()?)))
            .unwrap_or(format!(":{name}"));
        self.with_path("inspect.copy", copy)
            .with_path("inspect.copy_folder", folder)
            .with("inspect.copy_from_origin", &from_origin(folder, origin))
            .with("inspect.copy_link_name", &link_name)
    }

    pub fn fact(&self, name: &str) -> Option<String> {
        self.facts
            .iter()
            .find(|(fact, _)| *fact == name)
            .map(|(_, value)| value.plain())
    }
}

/// A path without the `..` that `$ORIGIN` leaves in it.
pub fn shown(path: &Path) -> String {
    let has_parent_steps =
        path.is_absolute() && path.components().any(|part| part == Component::ParentDir);
    let direct = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    has_parent_steps
        .then(|| direct().or_else(|| path.canonicalize().ok()))
        .flatten()
        .as_deref()
        .unwrap_or(path)
        .display()
        .to_string()
}

/// A folder as an rpath would name it.
fn from_origin(folder: &Path, origin: &Path) -> String {
    let [folder, origin] =
        [folder, origin].map(|path| path.canonicalize().unwrap_or_else(|_| path.to_owned()));
    // Only files in one tree move together.
    let common = origin
        .ancestors()
        .take(3)
        .enumerate()
        .find(|(_, ancestor)| ancestor.parent().is_some() && folder.starts_with(ancestor));
    let Some((steps_up, ancestor)) = common else {
        return folder.display().to_string();
    };
    let down = folder.strip_prefix(ancestor).unwrap_or(&folder).display();
    format!("$ORIGIN{}/{down}", "/..".repeat(steps_up))
        .trim_end_matches('/')
        .to_owned()
}
