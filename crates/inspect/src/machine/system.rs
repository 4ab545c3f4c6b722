//! The operating system, in the words of an issue form, so that the rules for reports read it too.

use std::env::consts;
use std::path::Path;

use super::{Machine, field, text_of};
use crate::elf::Architecture;
use crate::search::find_program;
use triage_engine::template::Text;

pub struct System {
    name: String,
    /// `ID` and `ID_LIKE`, which name the family of a distribution that no table knows.
    family: String,
    kernel: String,
}

impl System {
    fn read() -> Self {
        let release = text_of("/etc/os-release").unwrap_or_default();
        let ids = ["ID=", "ID_LIKE="].map(|key| field(&release, key).unwrap_or_default());
        Self {
            name: field(&release, "PRETTY_NAME=")
                .unwrap_or(consts::OS)
                .to_owned(),
            family: ids.join(" "),
            kernel: text_of("/proc/sys/kernel/osrelease").unwrap_or_default(),
        }
    }
}

pub fn fact(machine: &Machine<'_>, name: &str) -> Option<String> {
    let system = || machine.system.get_or_init(System::read);
    let known = |is_so: bool| is_so.then(|| "yes".to_owned());
    match name {
        "stated_system" => {
            let System {
                name,
                family,
                kernel,
            } = system();
            machine.note(name.clone());
            let (os, arch) = (consts::OS, consts::ARCH);
            Some(format!(
                "{name} ({family}), {os} {arch}, kernel {}",
                kernel.trim()
            ))
        }
        "multiarch_folder" => Some(format!(
            "/usr/include/{}",
            Architecture::of_this_machine()?.multiarch()?
        )),
        "wsl" => known(system().kernel.to_lowercase().contains("microsoft")),
        "termux" => known(machine.command.variable("TERMUX_VERSION").is_some()),
        "conda" => known(machine.command.variable("CONDA_PREFIX").is_some()),
        "container" => known(
            ["/.dockerenv", "/run/.containerenv"]
                .iter()
                .any(|file| Path::new(file).exists()),
        ),
        _ => None,
    }
}

/// A container often has no `sudo`, and its root needs none. conda's rivals take its arguments.
pub fn adapt(fix: &mut [Text]) {
    let is_here = |program: &str| find_program(Path::new(program)).is_some();
    for step in fix {
        let text = step.plain();
        if text.contains("sudo ") && !is_here("sudo") {
            step.replace_command("sudo ", "");
        }
        if text.contains("conda ")
            && let Some(conda) = ["conda", "mamba", "micromamba"]
                .into_iter()
                .find(|name| is_here(name))
        {
            step.replace_command("conda ", &format!("{conda} "));
        }
    }
}
