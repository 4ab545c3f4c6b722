//! The processor, word size and byte order that a file is built for.

use std::fmt;

use object::{Endian, Endianness, elf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture {
    machine: elf::Machine,
    pub is_64: bool,
    pub endian: Endianness,
}

struct Known {
    machine: elf::Machine,
    is_64: bool,
    /// As Rust's `std::env::consts::ARCH` has it.
    rust_name: &'static str,
    name: &'static str,
    /// Debian's folder for its libraries.
    multiarch: &'static str,
    copy_relocation: u32,
}

#[rustfmt::skip]
const KNOWN: [Known; 8] = [
    Known { machine: elf::EM_X86_64, is_64: true, rust_name: "x86_64", name: "x86-64", multiarch: "x86_64-linux-gnu", copy_relocation: 5 },
    Known { machine: elf::EM_386, is_64: false, rust_name: "x86", name: "x86", multiarch: "i386-linux-gnu", copy_relocation: 5 },
    Known { machine: elf::EM_AARCH64, is_64: true, rust_name: "aarch64", name: "AArch64", multiarch: "aarch64-linux-gnu", copy_relocation: 1024 },
    Known { machine: elf::EM_ARM, is_64: false, rust_name: "arm", name: "ARM", multiarch: "arm-linux-gnueabihf", copy_relocation: 20 },
    Known { machine: elf::EM_RISCV, is_64: true, rust_name: "riscv64", name: "RISC-V", multiarch: "riscv64-linux-gnu", copy_relocation: 4 },
    Known { machine: elf::EM_PPC64, is_64: true, rust_name: "powerpc64", name: "PowerPC", multiarch: "powerpc64le-linux-gnu", copy_relocation: 19 },
    Known { machine: elf::EM_S390, is_64: true, rust_name: "s390x", name: "s390x", multiarch: "s390x-linux-gnu", copy_relocation: 9 },
    Known { machine: elf::EM_LOONGARCH, is_64: true, rust_name: "loongarch64", name: "LoongArch", multiarch: "loongarch64-linux-gnu", copy_relocation: 4 },
];

impl Architecture {
    /// Reads the fields that stand at the same place in every ELF header.
    pub fn of_header(header: &[u8]) -> Option<Self> {
        let is_64 = match header.get(4)? {
            1 => false,
            2 => true,
            _ => return None,
        };
        let endian = match header.get(5)? {
            1 => Endianness::Little,
            2 => Endianness::Big,
            _ => return None,
        };
        let bytes = *header.get(18..)?.first_chunk()?;
        let machine = if endian.is_big_endian() {
            u16::from_be_bytes(bytes)
        } else {
            u16::from_le_bytes(bytes)
        };
        Some(Self {
            machine: elf::Machine(machine),
            is_64,
            endian,
        })
    }

    pub fn of_this_machine() -> Option<Self> {
        let known = KNOWN
            .iter()
            .find(|known| known.rust_name == std::env::consts::ARCH)?;
        Some(Self {
            machine: known.machine,
            is_64: known.is_64,
            endian: Endianness::default(),
        })
    }

    /// Whether a processor of this kind runs the other's code without emulation.
    pub fn runs(self, other: Self) -> bool {
        self == other
            || matches!(
                (self.machine, other.machine),
                (elf::EM_X86_64, elf::EM_386) | (elf::EM_AARCH64, elf::EM_ARM)
            )
    }

    pub fn multiarch(self) -> Option<&'static str> {
        self.known()
            .filter(|known| known.is_64 == self.is_64)
            .map(|known| known.multiarch)
    }

    pub(super) fn copy_relocation(self) -> Option<u32> {
        self.known().map(|known| known.copy_relocation)
    }

    fn known(self) -> Option<&'static Known> {
        KNOWN.iter().find(|known| known.machine == self.machine)
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = if self.is_64 { 64 } else { 32 };
        let order = if self.endian.is_big_endian() {
            "big-endian "
        } else {
            ""
        };
        match self.known() {
            Some(known) => write!(formatter, "{bits}-bit {order}{}", known.name),
            None => write!(
                formatter,
                "{bits}-bit {order}ELF machine {}",
                self.machine.0
            ),
        }
    }
}
