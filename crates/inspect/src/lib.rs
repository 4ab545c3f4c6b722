//! Reads this machine to learn why something failed on it. It never runs the project's code.
//!
//! `elf` reads one file, `search` and `process` do the loader's work, and `loading`, `binding` and
//! `registry` say what is wrong, as facts. The signatures turn those facts into causes.
//! `machine` adds all that is not the loader's: headers, the link, Python, Node.js, the display and the GPU.

mod analysis;
mod binding;
mod cache;
mod elf;
mod fault;
mod file;
mod hosts;
mod hwcaps;
mod jni;
mod loading;
mod log;
mod lookalike;
mod machine;
mod nearby;
mod privilege;
mod process;
mod registry;
mod search;

use std::path::Path;
use std::rc::Rc;

use anyhow::anyhow;

pub use elf::Elf;
use elf::Unreadable;
pub use file::{Outcome, diagnose_file};
pub use log::LogContext;
pub use machine::Machine;

/// Opens a file that the user names. A bare name that is no file here is sought on `PATH`.
pub fn open(path: &Path) -> anyhow::Result<Rc<Elf>> {
    let on_path = search::find_program(path).filter(|_| !path.is_file());
    let path = on_path.as_deref().unwrap_or(path);
    Elf::open(path).map(Rc::new).map_err(|why| {
        let scope = if matches!(why, Unreadable::OtherFormat(_)) {
            "; only ELF programs and shared libraries can be inspected"
        } else {
            ""
        };
        anyhow!("cannot inspect {}: {why}{scope}", path.display())
    })
}
