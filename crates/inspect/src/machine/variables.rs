//! Environment variables that break a command.

use std::path::Path;

use super::{Machine, read, text_of, word};
use triage_engine::facts::{Observations, Scope};

/// Only one whose folder the error names.
pub fn stale_home(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    let line = scope.plain_value("inspect_line")?;
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    // XDG's are made when they are first needed.
    let mut names = names.filter(|name| name.ends_with("_HOME") && !name.starts_with("XDG_"));
    names.find_map(|name| {
        let folder = machine.command.variable(&name)?;
        let is_stale =
            folder.starts_with('/') && line.contains(&folder) && !Path::new(&folder).exists();
        is_stale.then(|| {
            machine.note(name.clone());
            vec![read("inspect.stale_variable", &name)]
        })
    })
}

/// The variable with an option that the compiler refused, which `configure` tells only its log.
pub fn rejected_flag(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("inspect_configure_log")?;
    let log = text_of(machine.resolve("config.log", scope)?)?;
    machine.note("config.log".to_owned());
    let is_refusal = |line: &&str| {
        let words = [
            "unrecognized",
            "unknown argument",
            "unsupported option",
            "cannot find -l",
        ];
        words.iter().any(|words| line.contains(words))
    };
    let refused = Vec::from_iter(
        log.lines()
            .filter(is_refusal)
            .flat_map(|line| line.split([' ', '\'', '‘', '’', ':'])),
    );
    ["CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LIBS"]
        .into_iter()
        .find_map(|name| {
            let value = machine.command.variable(name)?;
            let flag = value
                .split(' ')
                .find(|flag| flag.starts_with('-') && refused.contains(flag))?;
            Some(vec![
                word("inspect.flags_variable", name),
                read("inspect.rejected_flag", flag),
            ])
        })
}
