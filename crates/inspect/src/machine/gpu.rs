//! The GPUs, their driver and the toolkits, as the facts that the support tables are read with.

use std::path::{Path, PathBuf};

use super::{Machine, entries, field, text_of, word};
use crate::search::find_program;
use triage_engine::facts::{Observations, Scope};

const NVIDIA: &str = "0x10de";
const AMD: &str = "0x1002";

#[derive(Debug, Default, PartialEq)]
pub struct Gpu {
    nvidia_model: Option<String>,
    nvidia_driver: Option<String>,
    /// A driver's device file is there: NVIDIA's own, WSL's or Jetson's.
    has_nvidia_device: bool,
    /// The PCI ids of the makers of the graphics and compute cards, with or without a driver.
    vendors: Vec<String>,
    /// The one with most compute units, since integrated graphics may come first.
    amd_target: Option<String>,
}

impl Gpu {
    /// From what the kernel publishes below `root`. `nvidia-smi` can take seconds.
    fn read(root: &Path) -> Self {
        let cards = entries(root.join("proc/driver/nvidia/gpus")).into_iter();
        let mut cards = cards.filter_map(|card| text_of(card.join("information")));
        let banner = text_of(root.join("proc/driver/nvidia/version")).unwrap_or_default();
        let is_version = |word: &&str| {
            word.contains('.') && word.chars().all(|c| c.is_ascii_digit() || c == '.')
        };
        let devices = entries(root.join("sys/bus/pci/devices")).into_iter();
        let is_card = |device: &PathBuf| {
            text_of(device.join("class"))
                .is_some_and(|class| class.starts_with("0x03") || class.starts_with("0x12"))
        };
        let nodes = entries(root.join("sys/class/kfd/kfd/topology/nodes")).into_iter();
        let targets = nodes.filter_map(|node| {
            let properties = text_of(node.join("properties"))?;
            let number = |key| field(&properties, key)?.parse::<u32>().ok();
            // 90010 is gfx90a. A CPU has 0.
            let target = number("gfx_target_version ").filter(|&target| target > 0)?;
            Some((
                number("simd_count "),
                format!(
                    "gfx{}{:x}{:x}",
                    target / 10_000,
                    target / 100 % 100,
                    target % 100
                ),
            ))
        });
        Self {
            nvidia_model: cards.find_map(|card| Some(field(&card, "Model:")?.to_owned())),
            nvidia_driver: banner
                .lines()
                .take(1)
                .flat_map(str::split_whitespace)
                .find(is_version)
                .map(str::to_owned),
            has_nvidia_device: ["dev/nvidiactl", "dev/dxg", "dev/nvhost-gpu"]
                .iter()
                .any(|file| root.join(file).exists()),
            vendors: devices
                .filter(is_card)
                .filter_map(|device| Some(text_of(device.join("vendor"))?.trim().to_owned()))
                .collect(),
            amd_target: targets.max().map(|(_, target)| target),
        }
    }
}

fn gpu<'m>(machine: &'m Machine<'_>) -> &'m Gpu {
    machine.gpu.get_or_init(|| Gpu::read(Path::new("/")))
}

pub fn fact(machine: &Machine<'_>, name: &str) -> Option<String> {
    let series = |version: &str| Vec::from_iter(version.trim().split('.').take(2)).join(".");
    match name {
        "stated_gpu" => {
            let names = [&gpu(machine).nvidia_model, &gpu(machine).amd_target];
            Some(Vec::from_iter(names.into_iter().flatten().cloned()).join(", "))
                .filter(|names| !names.is_empty())
        }
        "driver_version" => gpu(machine).nvidia_driver.as_deref().map(series),
        "cuda_version" => {
            let of_compiler = || {
                Some(
                    find_program(Path::new("nvcc"))?
                        .canonicalize()
                        .ok()?
                        .ancestors()
                        .nth(2)?
                        .to_owned(),
                )
            };
            let home = machine.command.variable("CUDA_HOME").map(PathBuf::from);
            let home = home
                .or_else(of_compiler)
                .unwrap_or("/usr/local/cuda".into());
            let header = text_of(home.join("include/cuda.h"))?;
            let number: u32 = field(&header, "#define CUDA_VERSION")?.parse().ok()?;
            Some(format!("{}.{}", number / 1000, number % 1000 / 10))
        }
        "rocm_version" | "rocm_full_version" => {
            let home = machine
                .command
                .variable("ROCM_PATH")
                .unwrap_or("/opt/rocm".into());
            let text = text_of(Path::new(&home).join(".info/version"))?;
            let full = text.trim().split('-').next()?;
            Some(if name == "rocm_version" {
                series(full)
            } else {
                full.to_owned()
            })
        }
        _ => None,
    }
}

/// Why CUDA or ROCm may see no GPU at all.
pub fn check(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope
        .value("inspect_wants_gpu")
        .filter(|_| cfg!(target_os = "linux"))?;
    machine.note("the GPUs and their driver".to_owned());
    let gpu = gpu(machine);
    let visible = machine.command.variable_if_set("CUDA_VISIBLE_DEVICES");
    let has_card = |vendor: &str| gpu.vendors.iter().any(|one| one == vendor);
    let fault = match gpu.has_nvidia_device || gpu.amd_target.is_some() {
        true if visible.is_some_and(|devices| ["", "-1"].contains(&&*devices)) => "hidden",
        false if has_card(NVIDIA) && gpu.nvidia_driver.is_none() => "no-driver",
        false if !has_card(NVIDIA) && !has_card(AMD) => "no-gpu",
        _ => "none",
    };
    Some(vec![word("inspect.gpu_fault", fault)])
}

/// The toolkit's usual place is not on `PATH` until someone puts it there.
pub fn compiler(machine: &Machine<'_>, scope: &Scope<'_>) -> Option<Observations> {
    scope.value("inspect_needs_nvcc")?;
    machine.note("/usr/local/cuda".to_owned());
    let nvcc = Some(Path::new("/usr/local/cuda/bin/nvcc")).filter(|file| file.is_file())?;
    Some(vec![super::path("inspect.cuda_compiler", nvcc)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_files_give_the_gpus() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            (
                "proc/driver/nvidia/version",
                "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.15  Tue Mar  5 22:23:56 UTC 2024\nGCC version:  gcc version 12.2.0\n",
            ),
            (
                "proc/driver/nvidia/gpus/0000:01:00.0/information",
                "Model: \t\t NVIDIA GeForce RTX 3090\nIRQ:   \t\t 151\n",
            ),
            ("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n"),
            ("sys/bus/pci/devices/0000:01:00.0/class", "0x030000\n"),
            (
                "sys/class/kfd/kfd/topology/nodes/0/properties",
                "simd_count 0\ngfx_target_version 0\n",
            ),
            (
                "sys/class/kfd/kfd/topology/nodes/1/properties",
                "simd_count 4\ngfx_target_version 100306\n",
            ),
            (
                "sys/class/kfd/kfd/topology/nodes/2/properties",
                "simd_count 416\ngfx_target_version 90010\n",
            ),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let expected = Gpu {
            nvidia_model: Some("NVIDIA GeForce RTX 3090".into()),
            nvidia_driver: Some("550.54.15".into()),
            has_nvidia_device: false,
            vendors: vec![NVIDIA.into()],
            amd_target: Some("gfx90a".into()),
        };
        assert_eq!(Gpu::read(root.path()), expected);
        assert_eq!(Gpu::read(&root.path().join("dev")), Gpu::default());
    }
}
