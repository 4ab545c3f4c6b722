//! The libraries that a link can use, and the folders in which the linker looks for them.

use std::path::{Path, PathBuf};

use super::archive::Archive;
use super::{entries, text_of};
use crate::elf::{Architecture, Elf, file_name};
use crate::fault::shown;
use crate::lookalike::{Name, Sieve};

pub struct Library {
    pub path: PathBuf,
    pub symbols: Symbols,
}

pub enum Symbols {
    Shared(Box<Elf>),
    Static(Archive),
    /// A linker script, such as glibc's `libm.so`.
    Group(Vec<Library>),
}

impl Library {
    /// None unless a link for this machine could use it.
    pub fn open(path: &Path) -> Option<Self> {
        let symbols = Self::open_binary(path).or_else(|| {
            let is_small = path.metadata().is_ok_and(|file| file.len() < 4096);
            let script = text_of(Some(path).filter(|_| is_small)?)?;
            let files = script
                .split([' ', '(', ')', '\n'])
                .filter(|word| word.contains(".so"));
            let parts = files.filter_map(|file| {
                let path = path.with_file_name(file);
                Some(Self {
                    symbols: Self::open_binary(&path)?,
                    path,
                })
            });
            Some(Symbols::Group(
                Some(Vec::from_iter(parts)).filter(|parts| !parts.is_empty())?,
            ))
        })?;
        Some(Self {
            path: path.to_owned(),
            symbols,
        })
    }

    fn open_binary(path: &Path) -> Option<Symbols> {
        let shared = Elf::open_for(path, Architecture::of_this_machine()?).ok();
        (shared.map(|elf| Symbols::Shared(Box::new(elf))))
            .or_else(|| Archive::open(path).map(Symbols::Static))
    }

    /// As `-l` takes it.
    pub fn name(&self) -> String {
        link_name(&self.path).unwrap_or_default()
    }

    pub fn sifted(&self, sieve: &Sieve) -> Vec<(Name, bool)> {
        match &self.symbols {
            Symbols::Shared(elf) => sieve.sift(elf.definitions_with(&sieve.rarest)).collect(),
            Symbols::Static(archive) => sieve
                .sift(archive.definitions_with(&sieve.rarest))
                .collect(),
            Symbols::Group(parts) => parts.iter().flat_map(|part| part.sifted(sieve)).collect(),
        }
    }
}

/// Shared ones first, as the linker prefers them.
pub fn libraries_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = entries(folder);
    files.retain(|file| link_name(file).is_some());
    files.sort_by_key(|file| file.extension().is_some_and(|extension| extension == "a"));
    files
}

pub fn link_name(file: &Path) -> Option<String> {
    let name = file_name(file);
    let name = name.strip_prefix("lib")?;
    Some(
        name.strip_suffix(".so")
            .or(name.strip_suffix(".a"))?
            .to_owned(),
    )
}

/// Those that GCC gives the linker, with links resolved.
pub fn system_folders() -> Vec<PathBuf> {
    let multiarch = Architecture::of_this_machine().and_then(Architecture::multiarch);
    let compilers = entries("/usr/lib/gcc")
        .into_iter()
        .filter(|target| multiarch.is_none_or(|name| target.ends_with(name)));
    let usual = ["/usr/local/lib", "/usr/lib"].into_iter().flat_map(|lib| {
        let own = multiarch.map(|name| format!("{lib}/{name}"));
        own.into_iter().chain([format!("{lib}64"), lib.to_owned()])
    });
    let folders = usual
        .map(PathBuf::from)
        .chain(compilers.filter_map(|target| entries(target).pop()));
    folders
        .filter_map(|folder| folder.canonicalize().ok())
        .collect()
}

pub fn is_system_folder(folder: &Path) -> bool {
    folder
        .canonicalize()
        .is_ok_and(|folder| system_folders().contains(&folder))
}

/// What lets the linker find this library, and the loader too if it is shared.
pub fn folder_flags(file: &Path) -> Vec<(&'static str, String)> {
    let folder = shown(file.parent().unwrap_or(file));
    let is_shared = file.extension().is_some_and(|extension| extension == "so");
    let rpath = is_shared.then(|| ("-Wl,-rpath,", folder.clone()));
    [("-L", folder)].into_iter().chain(rpath).collect()
}
