//! The packages in a Python environment, from their `dist-info`.

use std::cell::OnceCell;
use std::env::consts;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use pep508_rs::pep440_rs::{Version, VersionSpecifiers, release_specifiers_to_ranges};
use pep508_rs::{
    MarkerEnvironment, MarkerEnvironmentBuilder, MarkerExpression, MarkerValueExtra, Requirement,
    VersionOrUrl,
};

use super::interpreter::Interpreter;
use crate::elf::file_name;
use crate::machine::{entries, field, text_of};

pub struct Environment {
    pub python: Interpreter,
    pub folders: Vec<PathBuf>,
    /// An earlier one hides a later one of its name.
    pub distributions: Vec<Distribution>,
}

pub struct Distribution {
    /// [`normalised`].
    pub name: String,
    pub version: String,
    pub info: PathBuf,
    requirements: OnceCell<Vec<Requirement>>,
    record: OnceCell<String>,
}

impl Environment {
    /// `first` are the folders of `PYTHONPATH`.
    pub fn read(python: Interpreter, first: Vec<PathBuf>) -> Self {
        let folders = [first, python.package_folders()].concat();
        let distributions = folders
            .iter()
            .flat_map(entries)
            .filter_map(Distribution::of)
            .collect();
        Self {
            python,
            folders,
            distributions,
        }
    }

    pub fn named(&self, name: &str) -> Option<&Distribution> {
        let name = normalised(name);
        self.distributions.iter().find(|one| one.name == name)
    }

    /// The one that installed this file.
    pub fn owner_of(&self, file: &Path) -> Option<&Distribution> {
        let mut parts = file
            .iter()
            .skip_while(|part| *part != "site-packages" && *part != "dist-packages");
        parts.next()?;
        let relative = parts.collect::<PathBuf>().display().to_string();
        // Most are named like their folder, which spares reading every record.
        let namesake = self.named(relative.split(['/', '.']).next()?);
        let entry = format!("\n{relative},");
        namesake
            .into_iter()
            .chain(&self.distributions)
            .find(|one| one.record().contains(&entry))
    }

    pub fn has_module(&self, name: &str) -> bool {
        let mut folders = self.folders.iter();
        folders
            .any(|folder| folder.join(name).is_dir() || folder.join(format!("{name}.py")).is_file())
    }

    /// Whether it is installed in a version that fits.
    pub fn satisfies(&self, requirement: &Requirement) -> bool {
        self.named(requirement.name.as_ref())
            .is_some_and(|installed| {
                let version = installed.version.parse::<Version>();
                specifiers(requirement)
                    .is_none_or(|range| version.ok().is_none_or(|version| range.contains(&version)))
            })
    }

    /// Those that hold for this Python with no extra.
    pub fn requirements_of<'d>(&self, asker: &'d Distribution) -> Vec<&'d Requirement> {
        let Some(markers) = self.markers() else {
            return Vec::new();
        };
        let requirements = asker.requirements().iter();
        requirements
            .filter(|one| one.evaluate_markers(&markers, &[]))
            .collect()
    }

    /// Those that hold for this Python only with an extra. Extras for development are left out.
    pub fn options_of<'d>(&self, asker: &'d Distribution) -> Vec<&'d Requirement> {
        let is_option =
            |one: &&Requirement, markers: &MarkerEnvironment| match one.marker.top_level_extra() {
                Some(MarkerExpression::Extra {
                    name: MarkerValueExtra::Extra(extra),
                    ..
                }) => {
                    let is_for_users = !["dev", "test", "doc", "lint"]
                        .iter()
                        .any(|word| extra.as_ref().contains(word));
                    is_for_users && one.evaluate_markers(markers, &[extra])
                }
                _ => false,
            };
        let markers = self.markers();
        let requirements = asker.requirements().iter();
        requirements
            .filter(|one| {
                markers
                    .as_ref()
                    .is_some_and(|markers| is_option(one, markers))
            })
            .collect()
    }

    fn markers(&self) -> Option<MarkerEnvironment> {
        let is_mac = cfg!(target_os = "macos");
        let stated = self
            .python
            .venv
            .as_ref()
            .and_then(|venv| field(venv, "version ="));
        let full = stated.unwrap_or(&self.python.version);
        let markers = MarkerEnvironmentBuilder {
            implementation_name: "cpython",
            implementation_version: full,
            os_name: "posix",
            platform_machine: if is_mac && consts::ARCH == "aarch64" {
                "arm64"
            } else {
                consts::ARCH
            },
            platform_python_implementation: "CPython",
            platform_release: "",
            platform_system: if is_mac { "Darwin" } else { "Linux" },
            platform_version: "",
            python_full_version: full,
            python_version: &self.python.version,
            sys_platform: if is_mac { "darwin" } else { "linux" },
        };
        markers.try_into().ok()
    }
}

impl Distribution {
    /// From a folder such as `numpy-2.1.0.dist-info` or `six-1.16.0-py3.11.egg-info`.
    fn of(info: PathBuf) -> Option<Self> {
        let folder = file_name(&info);
        let mut parts = folder
            .strip_suffix(".dist-info")
            .or(folder.strip_suffix(".egg-info"))?
            .split('-');
        Some(Self {
            name: normalised(parts.next()?),
            version: parts.next().unwrap_or_default().to_owned(),
            info,
            requirements: OnceCell::new(),
            record: OnceCell::new(),
        })
    }

    /// With those of its extras.
    pub fn requirements(&self) -> &[Requirement] {
        self.requirements.get_or_init(|| {
            let metadata = text_of(self.info.join("METADATA")).unwrap_or_default();
            let headers = metadata.lines().take_while(|line| !line.is_empty());
            headers
                .filter_map(|line| line.strip_prefix("Requires-Dist:")?.trim().parse().ok())
                .collect()
        })
    }

    /// Its files, each after a line feed.
    fn record(&self) -> &str {
        self.record.get_or_init(|| {
            format!(
                "\n{}",
                text_of(self.info.join("RECORD")).unwrap_or_default()
            )
        })
    }

    pub fn has_module(&self, name: &str) -> bool {
        ["/", "."]
            .iter()
            .any(|end| self.record().contains(&format!("\n{name}{end}")))
    }

    pub fn has_package(&self, name: &str) -> bool {
        self.record().contains(&format!("\n{name}/__init__.py,"))
    }

    /// The one Python that its wheel is for, such as `3.10`. None if it is pure or has the stable ABI.
    pub fn built_for(&self) -> Option<String> {
        let wheel = text_of(self.info.join("WHEEL"))?;
        let abi = field(&wheel, "Tag:")?.split('-').nth(1)?;
        Some(format!(
            "3.{}",
            abi.strip_prefix("cp3")?
                .trim_end_matches(char::is_alphabetic)
        ))
    }

    /// The minor version of the newest Python 3 among its classifiers.
    pub fn newest_python(&self) -> Option<u32> {
        let metadata = text_of(self.info.join("METADATA"))?;
        let minor = |line: &str| {
            let minor = line.strip_prefix("Classifier: Programming Language :: Python :: 3.")?;
            minor.parse().ok()
        };
        metadata.lines().filter_map(minor).max()
    }

    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.version)
    }
}

/// In lower case, with `-` for `_` and `.`.
pub fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

pub fn specifiers(requirement: &Requirement) -> Option<&VersionSpecifiers> {
    match requirement.version_or_url.as_ref()? {
        VersionOrUrl::VersionSpecifier(specifiers) => Some(specifiers),
        VersionOrUrl::Url(_) => None,
    }
}

/// The lowest and the highest version that fit.
pub fn bounds(requirement: &Requirement) -> (Bound<Version>, Bound<Version>) {
    let range = specifiers(requirement)
        .cloned()
        .map(release_specifiers_to_ranges);
    let ends = range.as_ref().and_then(|range| range.bounding_range());
    ends.map_or((Bound::Unbounded, Bound::Unbounded), |(low, high)| {
        (low.cloned(), high.cloned())
    })
}

/// Whether no version fits both.
pub fn are_disjoint(one: &Requirement, other: &Requirement) -> bool {
    let range = |one| specifiers(one).cloned().map(release_specifiers_to_ranges);
    range(one)
        .zip(range(other))
        .is_some_and(|(one, other)| one.is_disjoint(&other))
}

/// As pip takes it, with no marker.
pub fn argument(requirement: &Requirement) -> String {
    let range = specifiers(requirement).map(ToString::to_string);
    format!(
        "{}{}",
        requirement.name,
        range.unwrap_or_default().replace(' ', "")
    )
}
