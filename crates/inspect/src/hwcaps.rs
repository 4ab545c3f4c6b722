//! The subfolders that glibc's loader tries in each folder first, for builds that suit the processor.

use std::path::PathBuf;

use super::elf::{Architecture, Elf};

/// What the loader makes of this machine's processor.
pub struct Hwcaps {
    /// The value of `$PLATFORM`.
    pub platform: &'static str,
    /// Best first. The last is empty: the folder itself.
    pub subfolders: Vec<PathBuf>,
}

#[derive(Default)]
struct Processor {
    /// The subfolders of `glibc-hwcaps`, best first.
    levels: Vec<&'static str>,
    platform: &'static str,
    /// The legacy names of its features, outermost folder first.
    features: Vec<&'static str>,
}

impl Hwcaps {
    /// `loader` is glibc's, or None for one that has no such subfolders.
    ///
    /// glibc 2.33 added `glibc-hwcaps`, and 2.37 dropped the legacy subfolders. Distributions
    /// backport such changes, so the loader's own strings tell what it does, not its version.
    pub fn of(loader: Option<&Elf>, architecture: Architecture) -> Self {
        let has = |text: &str| loader.is_some_and(|loader| loader.contains(text));
        let processor = Processor::detect(architecture, has);
        let mut subfolders = Vec::new();
        if has("glibc-hwcaps") {
            let levels = processor.levels.iter();
            subfolders.extend(levels.map(|level| PathBuf::from_iter(["glibc-hwcaps", level])));
        }
        let mut legacy = Vec::new();
        if loader.is_some() && (has("Legacy HWCAP") || !has("glibc-hwcaps")) {
            legacy = [vec!["tls", processor.platform], processor.features].concat();
        }
        subfolders.extend(combinations(&legacy));
        Self {
            platform: processor.platform,
            subfolders,
        }
    }
}

/// Every subset of the names as a path, in the loader's order: `a/b`, `a`, `b`, and the empty one.
fn combinations(names: &[&str]) -> Vec<PathBuf> {
    let Some((first, others)) = names.split_first() else {
        return vec![PathBuf::new()];
    };
    let without = combinations(others);
    let with = without.iter().map(|rest| PathBuf::from(first).join(rest));
    with.chain(without.iter().cloned()).collect()
}

impl Processor {
    /// `knows` tells whether the loader has a name. Those of x86 processors came with glibc 2.26.
    #[cfg(target_arch = "x86_64")]
    fn detect(architecture: Architecture, knows: impl Fn(&str) -> bool) -> Self {
        macro_rules! has {
            ($($feature:tt),+) => { $(is_x86_feature_detected!($feature))&&+ };
        }
        if !architecture.is_64 {
            return Self {
                platform: "i686",
                features: vec!["sse2"],
                ..Self::default()
            };
        }
        let v2 = has!("cmpxchg16b", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2");
        let v3 = v2 && has!("avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe");
        let v4 = v3 && has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl");
        // glibc gives the legacy names to Intel's processors only.
        let vendor = std::arch::x86_64::__cpuid(0);
        let is_intel = vendor.ebx.to_le_bytes() == *b"Genu";
        let is_haswell = is_intel && v3 && knows("haswell");
        Self {
            levels: supported([("x86-64-v4", v4), ("x86-64-v3", v3), ("x86-64-v2", v2)]),
            platform: if is_haswell { "haswell" } else { "x86_64" },
            features: supported([
                ("avx512_1", is_haswell && v4),
                ("x86_64", knows("avx512_1")),
            ]),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn detect(_: Architecture, _knows: impl Fn(&str) -> bool) -> Self {
        #[cfg(target_arch = "aarch64")]
        let features = [(
            "atomics",
            std::arch::is_aarch64_feature_detected!("lse") && _knows("atomics"),
        )];
        #[cfg(not(target_arch = "aarch64"))]
        let features = [];
        Self {
            platform: std::env::consts::ARCH,
            features: supported(features),
            ..Self::default()
        }
    }
}

fn supported<const N: usize>(names: [(&'static str, bool); N]) -> Vec<&'static str> {
    names
        .into_iter()
        .filter_map(|(name, is_supported)| is_supported.then_some(name))
        .collect()
}
