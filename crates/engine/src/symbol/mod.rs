//! Names of symbols as linkers, loaders and backtraces print them.

mod qualified;
pub mod stack;

use std::fmt::{self, Write};

/// Longer names are left mangled: real ones are far shorter, and demangling can blow up.
const MAX_MANGLED: usize = 4096;
const MAX_DEMANGLED: usize = 8192;
/// The MSVC demangler recurses without a limit of its own.
const MAX_MSVC_MANGLED: usize = 600;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// With its parameters.
    pub demangled: String,
    /// Qualified, with no return type, template arguments or parameters.
    pub name: String,
    /// `c`, `c++` or `rust`.
    pub language: &'static str,
    /// What follows `@` in a versioned ELF symbol.
    pub version: Option<String>,
}

impl Symbol {
    /// Reads a name that is mangled, or that the linker has already demangled.
    pub fn parse(printed: &str) -> Self {
        let printed = printed.trim().trim_matches(['"', '\'', '`']);
        let printed = printed.strip_prefix("__imp_").unwrap_or(printed);
        let (bare, version) = match printed.split_once('@') {
            Some((bare, version)) if !printed.contains('?') => {
                (bare, Some(version.trim_start_matches('@')))
            }
            _ => (printed, None),
        };
        // `_name@8` is a stdcall function with eight bytes of arguments.
        let is_stdcall = version.is_some_and(|version| version.parse::<u32>().is_ok());
        let bare = if is_stdcall {
            bare.strip_prefix('_').unwrap_or(bare)
        } else {
            bare
        };
        let (demangled, language) = demangle_with_language(bare).unwrap_or_else(|| {
            let is_cxx = bare.contains(['(', ':', ' ', '['])
                || bare.starts_with("_Z")
                || bare.starts_with('?');
            (bare.to_owned(), if is_cxx { "c++" } else { "c" })
        });
        let name = if language == "rust" {
            demangled.clone()
        } else {
            qualified::name(&demangled)
        };
        Self {
            demangled,
            name,
            language,
            version: version.filter(|_| !is_stdcall).map(str::to_owned),
        }
    }

    /// The name without `vtable for` and the like.
    pub fn scope(&self) -> &str {
        qualified::split_special(&self.name).1
    }

    pub fn base(&self) -> &str {
        self.scope().rsplit("::").next().unwrap_or_default()
    }
}

/// The readable form of an Itanium, MSVC or Rust name.
pub fn demangle(mangled: &str) -> Option<String> {
    demangle_with_language(mangled).map(|(text, _)| text)
}

fn demangle_with_language(mangled: &str) -> Option<(String, &'static str)> {
    if mangled.len() > MAX_MANGLED {
        return None;
    }
    if mangled.starts_with('?') && mangled.len() <= MAX_MSVC_MANGLED {
        // It also indexes without checks on malformed names.
        let flags = msvc_demangler::DemangleFlags::llvm();
        return Some((
            std::panic::catch_unwind(|| msvc_demangler::demangle(mangled, flags).ok()).ok()??,
            "c++",
        ));
    }
    // Mach-O adds an underscore, and a pattern may have taken one away.
    let stem = mangled.trim_start_matches('_');
    if !(stem.starts_with('Z') || mangled.starts_with('_') && stem.starts_with('R')) {
        return None;
    }
    let mangled = format!("_{stem}");
    let mut text = Bounded(String::new());
    if is_rust(&mangled) {
        write!(text, "{:#}", rustc_demangle::try_demangle(&mangled).ok()?).ok()?;
        return Some((text.0, "rust"));
    }
    let symbol = cpp_demangle::Symbol::new(mangled.as_bytes()).ok()?;
    symbol
        .structured_demangle(&mut text, &cpp_demangle::DemangleOptions::new())
        .ok()?;
    Some((spell_tables_as_gcc_does(text.0), "c++"))
}

/// Rust's older scheme is Itanium's, with a hash as the last part.
fn is_rust(mangled: &str) -> bool {
    let hash = mangled
        .rsplit_once("17h")
        .and_then(|(_, hash)| hash.split_at_checked(16));
    mangled.starts_with("_R")
        || hash.is_some_and(|(hex, end)| {
            end.starts_with('E') && hex.bytes().all(|b| b.is_ascii_hexdigit())
        })
}

fn spell_tables_as_gcc_does(text: String) -> String {
    let class = |prefix: &str| text.strip_prefix(prefix)?.strip_suffix(")}");
    let vtable = class("{vtable(").map(|class| format!("vtable for {class}"));
    vtable
        .or_else(|| class("{vtt(").map(|class| format!("VTT for {class}")))
        .unwrap_or(text)
}

/// Fails once the text is too long, which ends the demangling.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_in_every_scheme() {
        for (printed, name, language) in [
            (
                "_ZN4absl9ParseTimeERKSsS1_PNS_4TimeEPSs",
                "absl::ParseTime",
                "c++",
            ),
            ("__ZN3foo3barEv", "foo::bar", "c++"),
            ("_ZTVN3foo6WidgetE", "vtable for foo::Widget", "c++"),
            ("_ZTIN3foo6WidgetE", "typeinfo for foo::Widget", "c++"),
            ("?draw@Widget@ui@@QEAAXH@Z", "ui::Widget::draw", "c++"),
            ("__imp_?draw@Widget@ui@@QEAAXH@Z", "ui::Widget::draw", "c++"),
            (
                "_ZN4core9panicking5panic17h0123456789abcdefE",
                "core::panicking::panic",
                "rust",
            ),
            ("_RNvCs1234_5hello4main", "hello::main", "rust"),
            ("pthread_create@@GLIBC_2.2.5", "pthread_create", "c"),
            ("_WSAStartup@8", "WSAStartup", "c"),
            ("ZSTD_compress", "ZSTD_compress", "c"),
        ] {
            let symbol = Symbol::parse(printed);
            assert_eq!(
                (&*symbol.name, symbol.language),
                (name, language),
                "{printed}"
            );
        }
    }

    #[test]
    fn the_version_is_split_off() {
        assert_eq!(
            Symbol::parse("memcpy@GLIBC_2.14").version.as_deref(),
            Some("GLIBC_2.14")
        );
    }
}
