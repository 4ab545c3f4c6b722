//! Reads the project's `CMakeLists.txt` files.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::elf::file_name;
use crate::machine::{Machine, short, text_of};
use triage_engine::facts::Scope;

/// A command at the start of a line, with its first two arguments.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m-u)^[ \t]*(\w+)\s*\(\s*"?([\w${}.+-]+)"?\s*(\w*)"#).expect("a valid pattern")
});

pub struct Target {
    name: String,
    file: String,
    /// CMake refuses to mix calls of `target_link_libraries` with and without a keyword.
    takes_keyword: bool,
}

impl Target {
    pub fn failed(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Self> {
        let name = scope.plain_value("inspect_cmake_target")?;
        let mut files = machine
            .disk()
            .project_files(|file| file == "CMakeLists.txt");
        let (file, takes_keyword) = files.find_map(|file| {
            let read = || takes_keyword(&text_of(&file)?, &name);
            Some((short(&file), machine.search_time.spend(read)??))
        })?;
        machine.note(file.clone());
        Some(Self {
            name,
            file,
            takes_keyword,
        })
        .filter(|target| !target.file.contains('`'))
    }

    pub fn edit(&self, flags: &str, is_for_linker: bool) -> String {
        let (call, keyword) = match (is_for_linker, self.takes_keyword) {
            (true, false) => ("target_link_libraries", ""),
            (true, true) => ("target_link_libraries", " PRIVATE"),
            (false, _) => ("target_compile_options", " PRIVATE"),
        };
        let Self { name, file, .. } = self;
        format!("add `{call}({name}{keyword} {flags})` at the end of `{file}`")
    }
}

pub fn fact(machine: &Machine<'_>, name: &str, scope: &Scope<'_>) -> Option<String> {
    let target = || Target::failed(machine, scope);
    match name {
        "cmake_lists" => Some(target()?.file),
        "cmake_link_form" => Some(
            if target()?.takes_keyword {
                "keyword"
            } else {
                "plain"
            }
            .into(),
        ),
        _ => None,
    }
}

/// CMake passes over the files of a language that `project()` leaves out.
pub fn is_listed_for_cxx_only(file: &Path) -> bool {
    let lists = text_of("CMakeLists.txt").unwrap_or_default();
    let call = lists
        .split_once("project(")
        .and_then(|(_, rest)| rest.split(')').next());
    let words = Vec::from_iter(call.unwrap_or_default().split_whitespace());
    lists.contains(&file_name(file)) && words.contains(&"CXX") && !words.contains(&"C")
}

/// None unless the text defines the target.
fn takes_keyword(lists: &str, target: &str) -> Option<bool> {
    let calls = Vec::from_iter(CALL.captures_iter(lists).map(|call| call.extract::<3>().1));
    let named = |command: &'static str| {
        let calls = calls.iter();
        calls.filter(move |[name, ..]| name.eq_ignore_ascii_case(command))
    };
    let is_project = named("project").any(|[_, name, _]| *name == target);
    let is_ours = |[_, name, _]: &&[&str; 3]| {
        *name == target || is_project && name.ends_with("PROJECT_NAME}")
    };
    named("add_executable")
        .chain(named("add_library"))
        .find(is_ours)?;
    let mut links = named("target_link_libraries").filter(is_ours);
    Some(links.all(|[.., word]| ["PRIVATE", "PUBLIC", "INTERFACE"].contains(word)))
}

#[cfg(test)]
mod tests {
    use super::takes_keyword;

    #[test]
    fn a_new_call_takes_the_form_of_the_targets_others() {
        let lists = "project(ring CXX)\nadd_executable(${PROJECT_NAME} a.cpp)\nADD_LIBRARY(core b.cpp)\n\
            target_link_libraries(ring\n  ${CORE})\n# target_link_libraries(core m)\ntarget_link_libraries(core PUBLIC z)";
        assert_eq!(takes_keyword(lists, "ring"), Some(false));
        assert_eq!(takes_keyword(lists, "core"), Some(true));
        assert_eq!(takes_keyword(lists, "other"), None);
    }
}
