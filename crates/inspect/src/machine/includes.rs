//! The other libraries that a source file includes and this machine lacks, since the compiler stops at the first.

use super::{Machine, packages, text_of, word};
use triage_engine::facts::{Observations, Scope};

pub fn other_packages(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope
        .value("header")
        .filter(|_| scope.value("cross_build").is_none())?;
    let (first, manager) = (
        scope.plain_value("inspect_package")?,
        scope.plain_value("package_manager")?,
    );
    let source = text_of(machine.resolve(&scope.plain_value("error_file")?, scope)?)?;
    let knowledge = machine.binaries.knowledge;
    let packages_of = |header: &str| {
        let cell = |table, column| {
            let row = knowledge.table(table)?.look_up("headers", header, true)?;
            row.get(column)?.values().first()
        };
        let of_debian = cell("debian_packages", "name").filter(|_| manager == "apt");
        of_debian.or_else(|| cell("libraries", &manager))
    };
    let is_here = |header: &str| {
        let mut folders = machine
            .disk()
            .folders()
            .map(|folder| &**folder)
            .chain(["/usr/include".as_ref()]);
        folders.any(|folder| folder.join(header).is_file())
    };
    let headers = unconditional_includes(&source).into_iter();
    let names = headers.filter_map(|header| packages_of(header).filter(|_| !is_here(header)));
    let lacking = names.flat_map(|names| names.split(' ')).filter(|name| {
        !first.split(' ').any(|known| known == *name)
            && packages::is_installed(machine, &manager, name) == Some(false)
    });
    Some(
        lacking
            .map(|name| word("inspect.other_libraries", name))
            .collect(),
    )
}

/// The headers in angle brackets that no `#if` makes optional. An include guard is no condition.
fn unconditional_includes(source: &str) -> Vec<&str> {
    let directives = source
        .lines()
        .filter_map(|line| Some(line.trim().strip_prefix('#')?.trim_start()));
    let directives = Vec::from_iter(directives);
    let guard = |at: usize, verb| {
        directives
            .get(at)?
            .strip_prefix(verb)?
            .split_whitespace()
            .next()
    };
    let is_guarded = guard(0, "ifndef").is_some_and(|name| guard(1, "define") == Some(name));
    let (mut depth, mut headers) = (0_u32, Vec::new());
    for directive in &directives[usize::from(is_guarded)..] {
        if directive.starts_with("if") {
            depth += 1;
        } else if directive.starts_with("endif") {
            depth = depth.saturating_sub(1);
        } else if let Some(rest) = directive.strip_prefix("include").filter(|_| depth == 0) {
            headers.extend(
                rest.trim_start()
                    .strip_prefix('<')
                    .and_then(|rest| rest.split('>').next()),
            );
        }
    }
    headers
}

#[cfg(test)]
mod tests {
    use super::unconditional_includes;

    #[test]
    fn optional_and_own_headers_are_left_out() {
        let body = "#include <a.h>\n#ifdef B\n# include <b.h>\n#endif\n#include \"c.h\"\n #include<d/d.h> // d\n";
        assert_eq!(unconditional_includes(body), ["a.h", "d/d.h"]);
        let guarded = format!("#ifndef X_H\n#define X_H 1\n{body}#endif\n");
        assert_eq!(unconditional_includes(&guarded), ["a.h", "d/d.h"]);
        let optional = format!("#ifndef NO_X\n{body}#endif\n");
        assert!(unconditional_includes(&optional).is_empty());
    }
}
