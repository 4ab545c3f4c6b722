//! What a plug-in may expect of the program that loads it, from the table `plugin_hosts`.

use super::elf::Elf;
use super::process::{Missing, Process};
use triage_engine::catalogue::knowledge::{Knowledge, Row, Table};

pub struct Host<'a> {
    table: &'a Table,
    row: &'a Row,
}

impl<'a> Host<'a> {
    /// The hosts whose entry point a library defines, or whose symbols or parts it misses.
    pub fn of(
        knowledge: &'a Knowledge,
        library: &Elf,
        unresolved: &[String],
        missing: &[Missing],
    ) -> Vec<Self> {
        let Some(table) = knowledge.table("plugin_hosts") else {
            return Vec::new();
        };
        // Entry points are C functions, and a large C++ library has very many others.
        let exported = library
            .exported_names()
            .filter(|name| !name.starts_with(b"_Z"));
        let by_entry =
            exported.filter_map(|name| table.look_up("entries", str::from_utf8(name).ok()?, true));
        let by_symbol = unresolved
            .iter()
            .filter_map(|name| table.look_up("symbols", name, true));
        let by_part = missing
            .iter()
            .filter_map(|missing| table.look_up("parts", &missing.name, true));
        let mut hosts: Vec<Self> = Vec::new();
        for row in by_entry.chain(by_symbol).chain(by_part) {
            if !hosts.iter().any(|host| std::ptr::eq(host.row, row)) {
                hosts.push(Self { table, row });
            }
        }
        hosts.retain(|host| {
            !host
                .column("starts")
                .iter()
                .any(|symbol| unresolved.contains(symbol))
        });
        hosts
    }

    pub fn name(&self) -> &'a str {
        self.column("name").first().map_or("", String::as_str)
    }

    /// The libraries that it has loaded before any plug-in.
    pub fn libraries(&self) -> &'a [String] {
        self.column("libraries")
    }

    pub fn has_part(&self, library: &str) -> bool {
        self.column("parts").iter().any(|part| part == library)
    }

    pub fn owns(&self, symbol: &str) -> bool {
        self.table
            .look_up("symbols", symbol, true)
            .is_some_and(|row| std::ptr::eq(row, self.row))
    }

    /// Whether its symbols have no common prefix, so that any C name could be one.
    pub fn may_own_any_symbol(&self) -> bool {
        self.column("symbols").is_empty()
    }

    /// Whether its own binary is loaded, so that nothing about it need be assumed.
    pub fn is_in(&self, process: &Process) -> bool {
        let is_defined = |marker: &String| {
            process
                .objects
                .iter()
                .any(|object| object.elf.exports(marker.as_bytes(), None))
        };
        self.column("marker").iter().any(is_defined)
    }

    fn column(&self, name: &str) -> &'a [String] {
        self.row.get(name).map_or(&[], |cell| cell.values())
    }
}
