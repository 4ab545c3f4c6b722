//! Why no loaded file defines a symbol.

use std::cmp::Reverse;

use super::analysis::Analysis;
use super::elf::{Elf, Import};
use super::fault::{Fault, shown};
use super::lookalike::{Difference, Name};
use super::process::Object;
use super::search::is_in_system;

/// Each costs a search of every loaded file, and they mostly share a cause.
const MAX_EXPLAINED: usize = 24;

impl Analysis<'_> {
    /// A fault for each of the first symbols that neither a loaded file nor a plug-in's host defines.
    pub fn binding_faults(&self) -> Vec<Fault> {
        let hosts = self.absent_hosts();
        let trusts_any =
            self.lacks_host_parts || hosts.iter().any(|host| host.may_own_any_symbol());
        let mut unresolved = self.unresolved();
        unresolved.retain(|(_, import)| {
            let name = import.text();
            !(trusts_any && !name.starts_with("_Z") || hosts.iter().any(|host| host.owns(&name)))
        });
        let explained = unresolved.iter().take(MAX_EXPLAINED);
        let mut faults: Vec<_> = explained
            .map(|(requester, import)| self.undefined_symbol(*requester, import))
            .collect();
        faults
            .sort_by_key(|fault| fault.fact("inspect.fault").as_deref() == Some("defined-nowhere"));
        faults
    }

    pub fn undefined_symbol(&self, requester: usize, import: &Import<'_>) -> Fault {
        let symbol = UndefinedSymbol {
            analysis: self,
            requester: &self.process.objects[requester],
            import,
            wanted: Name::new(&import.text()),
        };
        let host = self.hosts.iter().find(|host| host.owns(&import.text()));
        let fault = match host {
            // It does not matter whether another Python on this machine has the symbol.
            Some(host) => symbol
                .fault("not-in-host")
                .with_word("inspect.plugin_of", host.name()),
            None => symbol.explain(),
        };
        fault
            .with("inspect.wanted", &symbol.wanted.readable())
            .with_privilege(self.process.loader.privilege)
    }
}

struct UndefinedSymbol<'a> {
    analysis: &'a Analysis<'a>,
    requester: &'a Object,
    import: &'a Import<'a>,
    wanted: Name,
}

impl UndefinedSymbol<'_> {
    fn explain(&self) -> Fault {
        if let Some(fault) = self.shadowed().or_else(|| self.under_other_version()) {
            return fault;
        }
        let exporters = self
            .analysis
            .unloaded()
            .iter()
            .filter(|(elf, _)| elf.provides(self.import));
        let (copies, mut unrelated): (Vec<_>, Vec<_>) =
            exporters.partition(|(elf, _)| self.analysis.loaded_copy_of(elf).is_some());
        // A library that loads this one is its host, and no dependency that was left out.
        let name = self.requester.elf.library_name();
        unrelated.retain(|(elf, _)| !elf.dynamic.needed.contains(&name));
        // Sanitizers and allocators define the system's symbols too, but few libraries depend on them.
        unrelated.sort_by_cached_key(|(elf, _)| {
            is_in_system(&elf.path).then(|| Reverse(self.analysis.dependents_of(elf)))
        });
        // A library may be linked with a dependency left out, which a program may not.
        let may_be_left_out = !self.requester.elf.dynamic.is_program && copies.is_empty();
        let is_convincing = |(difference, _, object): &(Difference, Name, &Object)| match unrelated
            .first()
        {
            Some((_, is_close)) if may_be_left_out => {
                !is_in_system(&object.real_path) && (!is_close || *difference < Difference::Linkage)
            }
            _ => true,
        };
        if let Some((difference, present, object)) = self.lookalike().filter(is_convincing) {
            return self.differing(difference, &present, object);
        }
        match (copies.first(), unrelated.first()) {
            (Some((copy, _)), _) => {
                let loaded = self
                    .analysis
                    .loaded_copy_of(copy)
                    .map(|index| &self.analysis.process.objects[index]);
                loaded
                    .into_iter()
                    .fold(self.with_copy("in-other-copy", copy), Fault::with_library)
            }
            (None, Some((library, _))) => self.with_copy("not-a-dependency", library),
            (None, None) => self
                .expected_library()
                .into_iter()
                .fold(self.fault("defined-nowhere"), Fault::with_library),
        }
    }

    fn shadowed(&self) -> Option<Fault> {
        let process = &self.analysis.process;
        process
            .objects
            .iter()
            .enumerate()
            .find_map(|(index, loaded)| {
                let (copy, _) = process
                    .shadowed_by(index)
                    .into_iter()
                    .find(|(copy, _)| copy.provides(self.import))?;
                Some(self.with_copy("shadowed", &copy).with_library(loaded))
            })
    }

    fn under_other_version(&self) -> Option<Fault> {
        self.others().find_map(|object| {
            let versions = object.elf.versions_of(self.import.name);
            (!versions.is_empty()).then(|| {
                self.fault("other-symbol-version")
                    .with_library(object)
                    .with_list("inspect.present", &versions)
            })
        })
    }

    fn lookalike(&self) -> Option<(Difference, Name, &Object)> {
        let objects = self.analysis.process.objects.iter();
        let found = objects.filter_map(|object| {
            self.wanted
                .lookalike_in(&object.elf)
                .map(|(difference, name)| (difference, name, object))
        });
        // A caller's own overloads are no evidence, but its own C++ definition of a C name is.
        let relevant = found.filter(|(difference, _, object)| {
            *difference != Difference::Parameters || !std::ptr::eq(*object, self.requester)
        });
        relevant.min_by_key(|(difference, ..)| *difference)
    }

    fn differing(&self, difference: Difference, present: &Name, object: &Object) -> Fault {
        let fault = match difference {
            Difference::NotExported => self.fault("not-exported"),
            Difference::StringAbi => self.fault("other-string-abi").with_word(
                "inspect.difference",
                if self.wanted.has_new_string_abi() {
                    "cxx11"
                } else {
                    "old"
                },
            ),
            Difference::StandardLibrary => self.fault("other-standard-library"),
            Difference::InlineNamespace => self.fault("other-inline-namespace"),
            Difference::Linkage => self.fault("other-linkage").with_word(
                "inspect.difference",
                if self.wanted.is_c() { "c" } else { "c++" },
            ),
            Difference::Parameters => self.fault("other-parameters"),
        };
        fault
            .with_library(object)
            .with("inspect.present", &present.readable())
    }

    /// The library that defined it when the file was linked, if its version tells.
    fn expected_library(&self) -> Option<&Object> {
        let process = &self.analysis.process;
        Some(&process.objects[process.named(&self.import.version?.library)?])
    }

    fn others(&self) -> impl Iterator<Item = &Object> {
        self.analysis
            .process
            .objects
            .iter()
            .filter(|object| !std::ptr::eq(*object, self.requester))
    }

    fn with_copy(&self, kind: &'static str, copy: &Elf) -> Fault {
        self.fault(kind)
            .with_copy(&copy.path, &self.requester.origin)
    }

    fn fault(&self, kind: &'static str) -> Fault {
        let version = self
            .import
            .version
            .map(|version| format!(", version {}", version.name))
            .unwrap_or_default();
        let message = format!(
            "symbol lookup error: {}: undefined symbol: {}{version}",
            shown(&self.requester.elf.path),
            self.import.text()
        );
        Fault::new(kind, &self.requester.elf, message)
    }
}
