//! The facts that code supplies. All others are defined in `knowledge/`.

/// Before a package's name, in lower case and with `_` for `-`, it gives the version that the report lists.
pub const PACKAGE_VERSION: &str = "version.";

/// Each name, and what it is.
pub const CODE_FACTS: [(&str, &str); 9] = [
    (
        "project_version",
        "The newest version of the project that the report gives: beside a name in the signature's `project`, or after a bare label such as `Version:`.",
    ),
    (
        "symbol.demangled",
        "The capture `symbol`, demangled if it is an Itanium, MSVC or Rust name. Parameters are kept.",
    ),
    (
        "symbol.name",
        "Its qualified name with no return type, template arguments, parameters or version.",
    ),
    (
        "symbol.scope",
        "That name with no `vtable for` or `typeinfo for`: the key for finding its library.",
    ),
    ("symbol.base", "The last part of the name."),
    ("symbol.language", "`c`, `c++` or `rust`."),
    (
        "symbol.version",
        "The version after `@`, as in `GLIBC_2.34`.",
    ),
    (
        "stack.frames",
        "The demangled function names of a backtrace, innermost first.",
    ),
    (
        "stack.caller",
        "The first of them outside the container, the runtime and the assertion machinery.",
    ),
];

/// The names that an inspector may give. `docs/inspect.md` describes them.
pub const INSPECTION_FACTS: &[&str] = &[
    "inspect.fault",
    "inspect.file",
    "inspect.file_kind",
    "inspect.plugin_of",
    "inspect.library",
    "inspect.library_kind",
    "inspect.searched",
    "inspect.found_through",
    "inspect.copy",
    "inspect.copy_folder",
    "inspect.copy_from_origin",
    "inspect.copy_link_name",
    "inspect.wanted",
    "inspect.present",
    "inspect.difference",
    "inspect.needed_for",
    "inspect.libraries",
    "inspect.registrar",
    "inspect.opens_plugins",
    "inspect.privilege",
    "inspect.nodeflib",
    "inspect.command",
    "inspect.mended_command",
    "inspect.flags",
    "inspect.folder",
    "inspect.member",
    "inspect.missing_package",
    "inspect.python_fault",
    "inspect.asker",
    "inspect.provider",
    "inspect.requirement",
    "inspect.interpreter",
    "inspect.python_file",
    "inspect.node_package",
    "inspect.node_range",
    "inspect.node_major",
    "inspect.main_class",
    "inspect.class_path",
    "inspect.flags_variable",
    "inspect.rejected_flag",
    "inspect.rustup_folder",
    "inspect.script",
    "inspect.local_program",
    "inspect.other_packages",
    "inspect.other_libraries",
    "inspect.make_target",
    "inspect.qt_major",
    "inspect.year",
    "inspect.crate",
    "inspect.rival",
    "inspect.stale_variable",
    "inspect.variables",
    "inspect.display",
    "inspect.display_socket",
    "inspect.newer_libstdcxx",
    "inspect.gpu_fault",
    "inspect.cuda_compiler",
];
