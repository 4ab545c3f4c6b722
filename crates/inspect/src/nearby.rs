//! Libraries that are not loaded, but lie where a person would look for them.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::process::Process;
use super::search::{Via, is_in_system};

/// The walk below each starting folder is bounded, so that a huge tree costs little.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 10_000;
const MAX_TREES: usize = 12;
/// Deep enough for `/opt/NAME/lib` and `/usr/local/cuda/lib64`.
const INSTALL_DEPTH: usize = 2;

pub struct Neighbour {
    pub path: PathBuf,
    /// Beside one of the process's own files, or in a folder that its search paths name.
    pub is_close: bool,
}

/// Nearest first; the system's libraries come last.
pub fn libraries(process: &Process) -> Vec<Neighbour> {
    let own = || {
        process
            .objects
            .iter()
            .filter(|object| object.requester.is_none() || !is_in_system(&object.real_path))
    };
    let origins: Vec<PathBuf> = own()
        .filter_map(|object| object.origin.canonicalize().ok())
        .collect();
    let places: Vec<_> = (0..process.objects.len())
        .flat_map(|index| process.loader.places(&process.chain(index)))
        .chain(process.loader.ignored_folders(&process.chain(0)[0]))
        .collect();
    let folders = |is_default: bool| {
        places
            .iter()
            .filter(move |(_, via)| (*via == Via::DefaultFolders) == is_default)
            .map(|(folder, _)| folder)
    };

    let mut walk = Walk::default();
    origins
        .iter()
        .chain(folders(false))
        .for_each(|folder| walk.below(folder, 0));
    let close = walk.found.len();
    let parents = origins.iter().filter_map(|origin| origin.parent());
    let packages = origins
        .iter()
        .flat_map(|origin| origin.ancestors())
        .filter(|folder| folder.ends_with("site-packages"));
    let mut trees = Vec::new();
    for tree in origins
        .iter()
        .map(PathBuf::as_path)
        .chain(parents)
        .chain(packages)
    {
        if !trees.contains(&tree) && !is_shared_by_everything(tree) {
            trees.push(tree);
        }
    }
    trees
        .into_iter()
        .take(MAX_TREES)
        .for_each(|tree| walk.below(tree, MAX_DEPTH));
    walk.below(Path::new("."), 0);
    let environment = &process.loader.environment;
    for prefix in ["CONDA_PREFIX", "VIRTUAL_ENV", "CMAKE_PREFIX_PATH"]
        .into_iter()
        .flat_map(|name| environment.folders(name))
    {
        walk.below(&prefix.join("lib"), 0);
        walk.below(&prefix.join("lib64"), 0);
    }
    for folder in environment.folders("LIBRARY_PATH") {
        walk.below(&folder, 0);
    }
    folders(true).for_each(|folder| walk.below(folder, 0));
    walk.found.extend(
        process
            .loader
            .cache
            .iter()
            .map(|(_, path)| path.clone())
            .filter(|path| {
                path.parent()
                    .and_then(|folder| folder.canonicalize().ok())
                    .is_some_and(|folder| !walk.listed.contains(&folder))
            }),
    );
    ["/usr/local", "/opt"]
        .iter()
        .for_each(|prefix| walk.below(Path::new(prefix), INSTALL_DEPTH));
    walk.found
        .into_iter()
        .enumerate()
        .map(|(index, path)| Neighbour {
            path,
            is_close: index < close,
        })
        .collect()
}

/// What lies below such a folder has nothing to do with a file in it.
pub fn is_shared_by_everything(folder: &Path) -> bool {
    let is_temporary = folder == std::env::temp_dir()
        || ["/tmp", "/var/tmp"]
            .iter()
            .any(|tmp| folder == Path::new(tmp));
    is_temporary
        || [
            "/",
            "/usr",
            "/usr/lib",
            "/usr/lib64",
            "/lib",
            "/home",
            "/mnt",
        ]
        .iter()
        .any(|top| folder == Path::new(top))
}

#[derive(Default)]
struct Walk {
    found: Vec<PathBuf>,
    listed: HashSet<PathBuf>,
}

impl Walk {
    fn below(&mut self, start: &Path, depth: usize) {
        let mut budget = MAX_ENTRIES;
        let mut folders: VecDeque<_> = start
            .canonicalize()
            .into_iter()
            .map(|folder| (folder, depth))
            .collect();
        while let Some((folder, depth)) = folders.pop_front().filter(|_| budget > 0) {
            let is_new = self.listed.insert(folder.clone());
            if !is_new && depth == 0 {
                continue;
            }
            let mut entries: Vec<_> = fs::read_dir(&folder)
                .into_iter()
                .flatten()
                .flatten()
                .take(MAX_ENTRIES)
                .collect();
            budget = budget.saturating_sub(entries.len());
            entries.sort_by_cached_key(fs::DirEntry::file_name);
            for entry in entries {
                let name = entry.file_name().to_string_lossy().into_owned();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let is_hidden = name.starts_with('.') && name != ".libs";
                    // A conda environment's libraries are for its own programs. The active one is listed apart.
                    let is_environment = || entry.path().join("conda-meta").exists();
                    if depth > 0 && !is_hidden && name != "include" && !is_environment() {
                        folders.push_back((entry.path(), depth - 1));
                    }
                } else if is_new && (name.ends_with(".so") || name.contains(".so.")) {
                    self.found.push(entry.path());
                }
            }
        }
    }
}
