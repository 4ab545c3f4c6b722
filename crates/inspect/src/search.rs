//! Where the loader looks for a library, and in which order.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use super::cache;
use super::elf::{Architecture, Elf, file_name};

/// More folders in one list than this are a sign of damage.
const MAX_FOLDERS: usize = 512;

/// The variables that steer the loader.
#[derive(Clone, Default)]
pub struct Environment {
    pub library_path: OsString,
    pub preload: String,
}

impl Environment {
    pub fn current() -> Self {
        Self {
            library_path: std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default(),
            preload: std::env::var("LD_PRELOAD").unwrap_or_default(),
        }
    }
}

/// What leads the loader to a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    FullPath,
    Rpath,
    LibraryPath,
    Runpath,
    Cache,
    DefaultFolders,
}

impl Via {
    pub fn name(self) -> &'static str {
        match self {
            Self::FullPath => "its full path",
            Self::Rpath => "RPATH",
            Self::LibraryPath => "LD_LIBRARY_PATH",
            Self::Runpath => "RUNPATH",
            Self::Cache => "ld.so.cache",
            Self::DefaultFolders => "the default folders",
        }
    }
}

/// A file that asks for a library, and the folder that `$ORIGIN` stands for in it.
#[derive(Clone, Copy)]
pub struct Requester<'a> {
    pub elf: &'a Elf,
    pub origin: &'a Path,
}

/// The loader of one process: glibc's or musl's.
pub struct Loader {
    pub architecture: Architecture,
    pub is_musl: bool,
    /// The loader's own file, where it is known.
    pub path: Option<PathBuf>,
    pub cache: Vec<(String, PathBuf)>,
    cache_path: Option<PathBuf>,
    default_folders: Vec<PathBuf>,
    environment: Environment,
}

impl Loader {
    /// The loader that `first` names, or for a library that of this system's programs.
    pub fn of(first: &Elf, environment: &Environment) -> Self {
        let architecture = first.architecture;
        let of_system = || {
            Elf::open_for(Path::new("/bin/sh"), architecture)
                .ok()?
                .dynamic
                .interpreter
        };
        let path = first.dynamic.interpreter.clone().or_else(of_system);
        let name = path.as_deref().map(file_name).unwrap_or_default();
        let musl_name = name
            .strip_suffix(".so.1")
            .filter(|name| name.starts_with("ld-musl-"));
        // The loaders of Nix, Homebrew and private glibc builds do not look in the system's folders.
        let private_folder = path
            .as_deref()
            .filter(|path| !is_in_system(path))
            .and_then(|path| Some(path.canonicalize().ok()?.parent()?.to_owned()))
            .filter(|folder| !is_in_system(folder));
        let (cache_path, default_folders) = match (musl_name, private_folder) {
            (Some(name), _) => (None, musl_folders(name)),
            (None, Some(folder)) => (Some(folder.with_file_name("etc/ld.so.cache")), vec![folder]),
            (None, None) => (Some("/etc/ld.so.cache".into()), glibc_folders(architecture)),
        };
        Self {
            architecture,
            is_musl: musl_name.is_some(),
            path,
            cache: cache_path.as_deref().map(cache::read).unwrap_or_default(),
            cache_path,
            default_folders,
            environment: environment.clone(),
        }
    }

    pub fn preloaded(&self) -> Vec<String> {
        let listed = fs::read_to_string("/etc/ld.so.preload")
            .ok()
            .filter(|_| !self.is_musl)
            .unwrap_or_default();
        let names = [&self.environment.preload, &listed]
            .into_iter()
            .flat_map(|list| list.split([':', ' ', '\n', '\t']));
        names
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// The folders to search, with the cache's own path at its turn.
    /// `chain` is the file that asks, the file that asked for that one, and so on up to the program.
    pub fn places(&self, chain: &[Requester<'_>]) -> Vec<(PathBuf, Via)> {
        let (Some(asker), Some(program)) = (chain.first(), chain.last()) else {
            return Vec::new();
        };
        let listed = |file: &Requester<'_>, list: &Option<String>, via| {
            self.folders(
                list.as_deref().unwrap_or_default().as_ref(),
                file.origin,
                via,
            )
        };
        let rpath = |file| listed(file, &file.elf.dynamic.rpath, Via::Rpath);
        let runpath = |file| listed(file, &file.elf.dynamic.runpath, Via::Runpath);
        let mut places = Vec::new();
        if !self.is_musl && asker.elf.dynamic.runpath.is_none() {
            places.extend(chain.iter().flat_map(rpath));
        }
        places.extend(self.folders(
            &self.environment.library_path,
            program.origin,
            Via::LibraryPath,
        ));
        if self.is_musl {
            places.extend(
                chain
                    .iter()
                    .flat_map(|file| [rpath(file), runpath(file)].concat()),
            );
        } else {
            places.extend(runpath(asker));
        }
        if !asker.elf.dynamic.skips_default_folders {
            places.extend(
                self.cache_path
                    .iter()
                    .map(|path| (path.clone(), Via::Cache)),
            );
            places.extend(
                self.default_folders
                    .iter()
                    .map(|folder| (folder.clone(), Via::DefaultFolders)),
            );
        }
        places
    }

    /// Each path to try for a library, in order.
    pub fn candidates(&self, name: &str, chain: &[Requester<'_>]) -> Vec<(PathBuf, Via)> {
        if name.contains('/') {
            return chain
                .iter()
                .take(1)
                .map(|asker| (self.expand(name, asker.origin), Via::FullPath))
                .collect();
        }
        let mut candidates = Vec::new();
        for (place, via) in self.places(chain) {
            if via == Via::Cache {
                candidates.extend(
                    self.cache
                        .iter()
                        .filter(|(cached, _)| cached == name)
                        .map(|(_, path)| (path.clone(), via)),
                );
            } else {
                candidates.extend(
                    self.processor_levels()
                        .map(|level| (place.join("glibc-hwcaps").join(level).join(name), via)),
                );
                candidates.push((place.join(name), via));
            }
        }
        candidates
    }

    pub fn folders(&self, list: &OsStr, origin: &Path, via: Via) -> Vec<(PathBuf, Via)> {
        let folder = |entry: PathBuf| match entry.to_str() {
            Some("") => ".".into(),
            Some(entry) => self.expand(entry, origin),
            None => entry,
        };
        let entries = std::env::split_paths(list).filter(|_| !list.is_empty());
        entries
            .take(MAX_FOLDERS)
            .map(|entry| (folder(entry), via))
            .collect()
    }

    fn expand(&self, text: &str, origin: &Path) -> PathBuf {
        let library_folder = self
            .default_folders
            .first()
            .and_then(|folder| folder.strip_prefix("/").ok());
        let variables = [
            ("ORIGIN", origin.as_os_str()),
            (
                "LIB",
                library_folder.unwrap_or(Path::new("lib")).as_os_str(),
            ),
            ("PLATFORM", std::env::consts::ARCH.as_ref()),
        ];
        let mut pieces = text.split('$');
        let mut path = OsString::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let value_and_rest = variables.iter().find_map(|(name, value)| {
                let bare = piece.strip_prefix(name).filter(|rest| {
                    !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                });
                Some((
                    *value,
                    bare.or_else(|| piece.strip_prefix(&format!("{{{name}}}")))?,
                ))
            });
            let (value, rest) = value_and_rest.unwrap_or(("$".as_ref(), piece));
            path.push(value);
            path.push(rest);
        }
        path.into()
    }

    /// The subfolders of `glibc-hwcaps` that this processor can use, best first.
    fn processor_levels(&self) -> impl Iterator<Item = &'static str> {
        #[cfg(target_arch = "x86_64")]
        let levels = [
            ("x86-64-v4", is_x86_feature_detected!("avx512vl")),
            ("x86-64-v3", is_x86_feature_detected!("avx2")),
            ("x86-64-v2", is_x86_feature_detected!("sse4.2")),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let levels: [(&str, bool); 0] = [];
        let applies = !self.is_musl && Architecture::of_this_machine() == Some(self.architecture);
        levels
            .into_iter()
            .filter(move |(_, is_supported)| applies && *is_supported)
            .map(|(level, _)| level)
    }
}

/// Whether it belongs to the distribution.
pub fn is_in_system(path: &Path) -> bool {
    let path = path
        .strip_prefix("/usr")
        .or_else(|_| path.strip_prefix("/"))
        .unwrap_or(Path::new(""));
    ["bin", "sbin", "lib", "lib32", "lib64", "libexec"]
        .iter()
        .any(|folder| path.starts_with(folder))
}

/// The file that a shell would run for a command's name.
pub fn find_program(name: &Path) -> Option<PathBuf> {
    if name.components().count() != 1 {
        return None;
    }
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// They are fixed when glibc is built, so they follow from the distribution's layout.
fn glibc_folders(architecture: Architecture) -> Vec<PathBuf> {
    let multiarch = architecture.multiarch().map(|name| format!("lib/{name}"));
    let sized = if architecture.is_64 { "lib64" } else { "lib32" };
    let own = multiarch
        .into_iter()
        .chain([sized.to_owned()])
        .find(|folder| Path::new("/usr").join(folder).is_dir());
    // Where 64-bit libraries are in lib64, lib holds the 32-bit ones.
    let shared = (own.as_deref() != Some("lib64")).then(|| "lib".to_owned());
    own.into_iter()
        .chain(shared)
        .flat_map(|folder| ["/", "/usr"].map(|root| Path::new(root).join(&folder)))
        .collect()
}

fn musl_folders(loader_name: &str) -> Vec<PathBuf> {
    let list = fs::read_to_string(format!("/etc/{loader_name}.path"))
        .unwrap_or_else(|_| "/lib:/usr/local/lib:/usr/lib".to_owned());
    list.split([':', '\n'])
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
        .collect()
}
