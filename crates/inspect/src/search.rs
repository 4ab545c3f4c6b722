//! Where the loader looks for a library, and in which order.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::cache;
use super::elf::{Architecture, Elf, file_name};
use super::hwcaps::Hwcaps;
use super::privilege::{Privilege, is_set_user_id};

/// More folders in one list than this are a sign of damage.
const MAX_FOLDERS: usize = 512;

/// The variables of this process, and those that a command sets over them.
#[derive(Clone, Default)]
pub struct Environment(Vec<(String, String)>);

impl Environment {
    pub fn set(&mut self, name: &str, value: String) {
        self.0.push((name.to_owned(), value));
    }

    pub fn get(&self, name: &str) -> Option<OsString> {
        let set = self.0.iter().rfind(|(other, _)| other == name);
        set.map(|(_, value)| value.into())
            .or_else(|| std::env::var_os(name))
    }

    /// The folders that a variable lists.
    pub fn folders(&self, name: &str) -> Vec<PathBuf> {
        let list = self.get(name).filter(|list| !list.is_empty());
        list.iter().flat_map(std::env::split_paths).collect()
    }
}

/// What leads the loader to a file.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Via {
    #[strum(serialize = "its full path")]
    FullPath,
    #[strum(serialize = "RPATH")]
    Rpath,
    #[strum(serialize = "LD_LIBRARY_PATH")]
    LibraryPath,
    #[strum(serialize = "RUNPATH")]
    Runpath,
    #[strum(serialize = "ld.so.cache")]
    Cache,
    #[strum(serialize = "the default folders")]
    DefaultFolders,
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
    /// If the program has one, the loader distrusts the environment and `$ORIGIN`.
    pub privilege: Option<Privilege>,
    cache_path: Option<PathBuf>,
    hwcaps: Hwcaps,
    default_folders: Vec<PathBuf>,
    pub environment: Environment,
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
        let runs_here =
            Architecture::of_this_machine().is_some_and(|machine| machine.runs(architecture));
        let glibc = path
            .as_deref()
            .filter(|_| runs_here && musl_name.is_none())
            .and_then(|path| Elf::open_for(path, architecture).ok());
        Self {
            hwcaps: Hwcaps::of(glibc.as_ref(), architecture),
            privilege: Privilege::gained_by(&first.path).filter(|_| first.dynamic.is_program),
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
        let is_allowed = |name: &&str| {
            let is_marked = |folder: &PathBuf| is_set_user_id(&folder.join(name));
            self.privilege.is_none()
                || !self.is_musl
                    && !name.contains('/')
                    && self.default_folders.iter().any(is_marked)
        };
        let separators = [':', ' ', '\n', '\t'];
        let preload = self.environment.get("LD_PRELOAD").unwrap_or_default();
        let preload = preload.to_string_lossy();
        let names = preload.split(separators).filter(is_allowed);
        names
            .chain(listed.split(separators))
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
            self.folders(list.as_deref().unwrap_or_default().as_ref(), file, via)
        };
        let rpath = |file| listed(file, &file.elf.dynamic.rpath, Via::Rpath);
        let runpath = |file| listed(file, &file.elf.dynamic.runpath, Via::Runpath);
        let mut places = Vec::new();
        if !self.is_musl && asker.elf.dynamic.runpath.is_none() {
            places.extend(chain.iter().flat_map(rpath));
        }
        if self.privilege.is_none() {
            places.extend(self.library_path(program));
        }
        if self.is_musl {
            places.extend(
                chain
                    .iter()
                    .flat_map(|file| [rpath(file), runpath(file)].concat()),
            );
        } else {
            places.extend(runpath(asker));
        }
        places.extend(
            self.cache_path
                .iter()
                .map(|path| (path.clone(), Via::Cache)),
        );
        if !self.skips_default_folders(asker.elf) {
            places.extend(
                self.default_folders
                    .iter()
                    .map(|folder| (folder.clone(), Via::DefaultFolders)),
            );
        }
        places
    }

    /// Whether the file was linked with `-z nodefaultlib`, which musl ignores.
    pub fn skips_default_folders(&self, file: &Elf) -> bool {
        file.dynamic.skips_default_folders && !self.is_musl
    }

    /// The folders of `LD_LIBRARY_PATH`, if the loader ignores it.
    pub fn ignored_folders(&self, program: &Requester<'_>) -> Vec<(PathBuf, Via)> {
        let ignored = self.privilege.map(|_| self.library_path(program));
        ignored.unwrap_or_default()
    }

    fn library_path(&self, program: &Requester<'_>) -> Vec<(PathBuf, Via)> {
        let list = self.environment.get("LD_LIBRARY_PATH").unwrap_or_default();
        self.folders(&list, program, Via::LibraryPath)
    }

    /// Each path to try for a library, in order.
    pub fn candidates(&self, name: &str, chain: &[Requester<'_>]) -> Vec<(PathBuf, Via)> {
        let Some(asker) = chain.first() else {
            return Vec::new();
        };
        if name.contains('/') {
            return Vec::from_iter(self.expand(name, asker).map(|path| (path, Via::FullPath)));
        }
        let mut candidates = Vec::new();
        for (place, via) in self.places(chain) {
            if via == Via::Cache {
                candidates.extend(self.cached(name, asker.elf).map(|path| (path.clone(), via)));
            } else {
                let subfolders = self.hwcaps.subfolders.iter();
                candidates
                    .extend(subfolders.map(|subfolder| (place.join(subfolder).join(name), via)));
            }
        }
        candidates
    }

    /// With `-z nodefaultlib`, the loader gives up on the cache if its entry is below a default folder.
    fn cached(&self, name: &str, asker: &Elf) -> impl Iterator<Item = &PathBuf> {
        let is_barred = |path: &Path| {
            self.skips_default_folders(asker)
                && self.is_below_default_folder(path)
                && Elf::open_for(path, self.architecture).is_ok()
        };
        let entries = self.cache.iter().filter(move |(cached, _)| cached == name);
        entries
            .map(|(_, path)| path)
            .take_while(move |path| !is_barred(path))
    }

    /// Splits a search path of `file`.
    fn folders(&self, list: &OsStr, file: &Requester<'_>, via: Via) -> Vec<(PathBuf, Via)> {
        let separators: &[u8] = match (self.is_musl, via) {
            (true, _) => b":\n",
            (false, Via::LibraryPath) => b":;",
            (false, _) => b":",
        };
        let folder = |entry: &[u8]| match str::from_utf8(entry) {
            Ok("") => (!self.is_musl && !list.is_empty()).then(|| ".".into()),
            Ok(entry) if !(self.is_musl && via == Via::LibraryPath) => self.expand(entry, file),
            #[cfg(unix)]
            _ => Some(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(entry).into()),
            #[cfg(not(unix))]
            text => text.ok().map(PathBuf::from),
        };
        let bytes = list.as_encoded_bytes();
        let entries = bytes.split(|byte| separators.contains(byte));
        entries
            .take(MAX_FOLDERS)
            .filter_map(|entry| Some((folder(entry)?, via)))
            .collect()
    }

    /// Substitutes `$ORIGIN`, `$LIB` and `$PLATFORM`. None if the loader would drop the path.
    fn expand(&self, text: &str, file: &Requester<'_>) -> Option<PathBuf> {
        let library_folder = self
            .default_folders
            .first()
            .and_then(|folder| folder.strip_prefix("/").ok());
        let variables = [
            ("ORIGIN", file.origin.as_os_str()),
            (
                "LIB",
                library_folder.unwrap_or(Path::new("lib")).as_os_str(),
            ),
            ("PLATFORM", self.hwcaps.platform.as_ref()),
        ];
        let mut pieces = text.split('$');
        let mut path = OsString::from(pieces.next().unwrap_or_default());
        let mut must_be_trusted = false;
        for piece in pieces {
            let variable = variables.iter().find_map(|&(name, value)| {
                let bare = piece.strip_prefix(name).filter(|rest| {
                    !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                });
                Some((
                    name,
                    value,
                    bare.or_else(|| piece.strip_prefix(&format!("{{{name}}}")))?,
                ))
            });
            let (name, value, rest) = variable.unwrap_or(("", "$".as_ref(), piece));
            // Anyone can move a program's origin with a hard link, so a privileged one may use it
            // only as a path's first component, and only to reach the default folders.
            if name == "ORIGIN" && self.privilege.is_some() {
                if !path.is_empty() || !(rest.is_empty() || rest.starts_with('/')) {
                    return None;
                }
                must_be_trusted = file.elf.dynamic.is_program;
            }
            path.push(value);
            path.push(rest);
        }
        let path = PathBuf::from(path);
        (!must_be_trusted || !self.is_musl && self.is_below_default_folder(&path)).then_some(path)
    }

    /// The loader compares the text, with `..` resolved and no link followed.
    fn is_below_default_folder(&self, path: &Path) -> bool {
        let mut normal = PathBuf::new();
        for component in path.components() {
            match component {
                Component::ParentDir => _ = normal.pop(),
                _ => normal.push(component),
            }
        }
        self.default_folders
            .iter()
            .any(|folder| normal.starts_with(folder))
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
    Environment::default()
        .folders("PATH")
        .into_iter()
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
