//! Finds the line of a hand-written Makefile that takes more flags.

use crate::machine::{Machine, text_of};

pub fn line(machine: &Machine<'_>, is_for_linker: bool) -> Option<usize> {
    // With these, make reads another file.
    let mut words = machine.command.parts.iter().flatten();
    if words.any(|word| word.starts_with("-C") || word.starts_with("-f")) {
        return None;
    }
    let line = line_for(&text_of("Makefile")?, is_for_linker)?;
    machine.note("the Makefile".to_owned());
    Some(line)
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
