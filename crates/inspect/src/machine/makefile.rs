//! Says where in a hand-written Makefile a step's flags go.

use std::sync::LazyLock;

use regex::Regex;

use super::{Machine, text_of};
use triage_engine::facts::Scope;
use triage_engine::template::Text;

/// A step that adds options, and does not take any away.
static ADDS_FLAGS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^(In the Makefile, a|A)dd `(-[^`]+)`|^(Put|Compile with|Build with|Link) `(-[^`]+)`";
    Regex::new(pattern).expect("a valid pattern")
});

pub fn adapt(machine: &Machine<'_>, fix: &mut [Text], scope: &Scope<'_>) -> Option<()> {
    let step = fix.first_mut()?;
    let plain = step.plain();
    let found = ADDS_FLAGS.captures(&plain)?;
    let flags = found.get(2).or(found.get(4))?.as_str();
    scope.value("plain_make")?;
    // With these, make reads another file.
    let mut words = machine.command.plain()?.iter();
    if words.any(|word| word.starts_with("-C") || word.starts_with("-f")) {
        return None;
    }
    let is_for_linker = ["-l", "-L", "-Wl,"]
        .iter()
        .any(|start| flags.starts_with(start));
    let line = line_for(&text_of("Makefile")?, is_for_linker)?;
    machine.note("the Makefile".to_owned());
    let rebuild = if plain.contains("make -B") {
        ""
    } else {
        ", followed by `make -B`"
    };
    step.append(Text::written(&format!(
        " Here that is the end of line {line} of `Makefile`{rebuild}."
    )));
    Some(())
}

/// The number of the one line that sets such flags, or else of the one command that needs them.
fn line_for(makefile: &str, is_for_linker: bool) -> Option<usize> {
    let variables: &[&str] = if is_for_linker {
        &["LDLIBS", "LIBS"]
    } else {
        &["CFLAGS", "CXXFLAGS"]
    };
    let sets = |line: &str| {
        let name = line.split([' ', '=', '+', ':', '?']).next();
        name.is_some_and(|name| variables.contains(&name))
    };
    let needs = |line: &str| {
        let program = line
            .strip_prefix('\t')
            .and_then(|rest| rest.split(' ').next());
        let compilers = [
            "$(CC)", "$(CXX)", "cc", "c++", "gcc", "g++", "clang", "clang++",
        ];
        program.is_some_and(|program| compilers.contains(&program))
            && !(is_for_linker && line.contains(" -c "))
    };
    let lines = Vec::from_iter(makefile.lines());
    let places = |test: &dyn Fn(&str) -> bool| {
        Vec::from_iter((0..lines.len()).filter(|&at| test(lines[at])))
    };
    let places = Some(places(&sets))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| places(&needs));
    let [start] = places[..] else { return None };
    let end = (start..lines.len()).find(|&at| !lines[at].ends_with('\\'))?;
    (!lines[end].contains(['#', ';', '&'])).then_some(end + 1)
}

#[cfg(test)]
mod tests {
    use super::line_for;

    #[test]
    fn flags_go_where_only_one_line_can_take_them() {
        let two_steps = "app: a.o\n\t$(CC) a.o -o app\na.o: a.c\n\t$(CC) -c a.c\n";
        assert_eq!(line_for(two_steps, true), Some(2));
        assert_eq!(line_for(two_steps, false), None);
        assert_eq!(
            line_for(&format!("CFLAGS := -O2 \\\n  -g\n{two_steps}"), false),
            Some(2)
        );
        assert_eq!(line_for("LDLIBS = -lz # packing\n", true), None);
    }
}
