//! The files that the loader would map, breadth first as it does, and those that it would miss.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::elf::{Elf, Import, Unreadable};
use super::search::{Environment, Loader, Requester, Via};

/// musl's loader is also all of these libraries.
const PARTS_OF_MUSL: [&str; 7] = [
    "libc.",
    "libpthread.",
    "librt.",
    "libm.",
    "libdl.",
    "libutil.",
    "libxnet.",
];

pub struct Process {
    pub loader: Loader,
    /// In the order in which symbols are sought.
    pub objects: Vec<Object>,
    pub missing: Vec<Missing>,
    /// The index of the first object whose dependencies are not loaded yet.
    next_to_expand: usize,
}

pub struct Object {
    pub elf: Rc<Elf>,
    pub found_via: Via,
    pub origin: PathBuf,
    pub real_path: PathBuf,
    /// The object that asked for it first.
    pub requester: Option<usize>,
    /// What it was asked for as, and its `SONAME`.
    pub names: Vec<String>,
}

pub struct Missing {
    pub name: String,
    pub requester: usize,
    /// The last file of that name that the loader could not use.
    pub refused: Option<(PathBuf, Unreadable)>,
}

impl Process {
    /// Loads a program, or a library as a program with no search path of its own would.
    pub fn start(first: Rc<Elf>, environment: &Environment) -> Self {
        let loader = Loader::of(&first, environment);
        let mut process = Self {
            loader,
            objects: Vec::new(),
            missing: Vec::new(),
            next_to_expand: 0,
        };
        process.add(first, Via::FullPath, None);
        for name in process.loader.preloaded() {
            // The loader goes on without a library that it cannot preload.
            let _ = process.find(&name, 0);
        }
        process.load_dependencies();
        process
    }

    /// Loads a library as `dlopen` with `RTLD_GLOBAL` does, and gives its index.
    pub fn open(&mut self, elf: Rc<Elf>) -> usize {
        let program = Some(0).filter(|_| self.objects[0].elf.dynamic.is_program);
        let index = self.add(elf, Via::FullPath, program);
        self.load_dependencies();
        index
    }

    /// Loads a library by name if it can be found. It is no fault if not.
    pub fn open_if_found(&mut self, name: &str) {
        if self.find(name, 0).is_ok() {
            self.load_dependencies();
        }
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        self.objects
            .iter()
            .position(|object| object.names.iter().any(|known| known == name))
    }

    /// The imports of an object that no other one provides.
    pub fn unresolved(&self, index: usize) -> Vec<Import<'_>> {
        let others = || {
            self.objects
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != index)
        };
        let mut imports = self.objects[index].elf.imports();
        if self.loader.is_musl {
            imports.iter_mut().for_each(|import| import.version = None);
        }
        imports.retain(|import| {
            // Most symbols are in the library that their version names.
            let likeliest = import
                .version
                .and_then(|version| self.named(&version.library));
            !likeliest.is_some_and(|library| self.objects[library].elf.provides(import))
                && !others().any(|(_, object)| object.elf.provides(import))
        });
        imports
    }

    /// An object, the one that asked for it, and so on.
    pub fn chain(&self, index: usize) -> Vec<Requester<'_>> {
        let indexes = std::iter::successors(Some(index), |&index| self.objects[index].requester);
        indexes
            .map(|index| &self.objects[index])
            .map(|object| Requester {
                elf: &object.elf,
                origin: &object.origin,
            })
            .collect()
    }

    /// The copies of a loaded library that the search would have come to later.
    pub fn shadowed_by(&self, index: usize) -> Vec<(Elf, Via)> {
        let object = &self.objects[index];
        let (Some(name), Some(requester)) = (object.names.first(), object.requester) else {
            return Vec::new();
        };
        let candidates = self
            .loader
            .candidates(name, &self.chain(requester))
            .into_iter();
        let others = candidates.filter(|(path, _)| {
            path.canonicalize()
                .is_ok_and(|path| path != object.real_path)
        });
        others
            .filter_map(|(path, via)| {
                Some((Elf::open_for(&path, self.loader.architecture).ok()?, via))
            })
            .collect()
    }

    fn load_dependencies(&mut self) {
        while let Some(object) = self.objects.get(self.next_to_expand) {
            let (requester, elf) = (self.next_to_expand, object.elf.clone());
            self.next_to_expand += 1;
            for name in &elf.dynamic.needed {
                if !self.missing.iter().any(|missing| missing.name == *name)
                    && let Err(missing) = self.find(name, requester)
                {
                    self.missing.push(missing);
                }
            }
        }
    }

    fn find(&mut self, name: &str, requester: usize) -> Result<(), Missing> {
        if self.named(name).is_some() {
            return Ok(());
        }
        let is_loader = |path: &&Path| {
            path.ends_with(name)
                || self.loader.is_musl && PARTS_OF_MUSL.iter().any(|part| name.starts_with(part))
        };
        let loader = self
            .loader
            .path
            .as_deref()
            .filter(is_loader)
            .map(|path| (path.to_owned(), Via::FullPath));
        let mut refused = None;
        for (path, via) in loader
            .into_iter()
            .chain(self.loader.candidates(name, &self.chain(requester)))
        {
            match Elf::open_for(&path, self.loader.architecture) {
                Ok(elf) => {
                    let index = self.add(Rc::new(elf), via, Some(requester));
                    self.objects[index].names.insert(0, name.to_owned());
                    return Ok(());
                }
                Err(Unreadable::Absent) => {}
                Err(why @ (Unreadable::Io(_) | Unreadable::OtherArchitecture(_))) => {
                    refused = Some((path, why))
                        .filter(|(path, _)| path.exists())
                        .or(refused);
                }
                // A damaged file ends the search.
                Err(why) => {
                    refused = Some((path, why));
                    break;
                }
            }
        }
        Err(Missing {
            name: name.to_owned(),
            requester,
            refused,
        })
    }

    fn add(&mut self, elf: Rc<Elf>, found_via: Via, requester: Option<usize>) -> usize {
        let real_path = elf.path.canonicalize().unwrap_or_else(|_| elf.path.clone());
        if let Some(index) = self
            .objects
            .iter()
            .position(|object| object.real_path == real_path)
        {
            return index;
        }
        // Links are followed for a program's `$ORIGIN`, but not for a library's.
        let path = if elf.dynamic.is_program {
            real_path.clone()
        } else {
            std::path::absolute(&elf.path).unwrap_or_default()
        };
        let origin = path.parent().unwrap_or(&path).to_owned();
        let mut names: Vec<_> = elf.dynamic.soname.iter().cloned().collect();
        // A library with no `SONAME` that the user names stands for its file name.
        if names.is_empty() && found_via == Via::FullPath && !elf.dynamic.is_program {
            names.push(elf.file_name());
        }
        self.objects.push(Object {
            elf,
            found_via,
            origin,
            real_path,
            requester,
            names,
        });
        self.objects.len() - 1
    }
}
