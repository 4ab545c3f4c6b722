//! Which Python a command runs, and where it looks for packages. None is started.

use std::path::{Path, PathBuf};

use crate::elf::file_name;
use crate::machine::command::{Command, program};
use crate::machine::{entries, field, text_of};
use crate::search::find_program;

#[derive(Clone, PartialEq)]
pub struct Interpreter {
    pub program: PathBuf,
    /// The virtual environment, or else the installation.
    pub prefix: PathBuf,
    /// As `3.12`.
    pub version: String,
    /// The text of `pyvenv.cfg`.
    pub venv: Option<String>,
}

impl Interpreter {
    /// For `python`, or a script that it runs, such as `pip`.
    pub fn of_program(path: &Path, command: &Command) -> Option<Self> {
        let path = if path.parent()?.ends_with("shims") {
            behind_shim(path, command)?
        } else {
            path.to_owned()
        };
        if file_name(&path).starts_with("python") {
            return Self::of_python(&path);
        }
        let is_small = path.metadata().is_ok_and(|file| file.len() < 1 << 20);
        let script = text_of(Some(&path).filter(|_| is_small)?)?;
        let python = script
            .lines()
            .next()?
            .strip_prefix("#!")?
            .split(' ')
            .find(|word| file_name(word.as_ref()).starts_with("python"))?;
        Self::of_program(
            &find_program(python.as_ref()).unwrap_or(python.into()),
            command,
        )
    }

    fn of_python(path: &Path) -> Option<Self> {
        let program = std::path::absolute(path).ok()?;
        let real = program.canonicalize().ok()?;
        let venv = text_of(program.parent()?.with_file_name("pyvenv.cfg"));
        let prefix = if venv.is_some() { &program } else { &real }
            .ancestors()
            .nth(2)?;
        let of_name = |path: &Path| {
            Some(
                file_name(path)
                    .strip_prefix("python")
                    .filter(|rest| rest.contains('.'))?
                    .to_owned(),
            )
        };
        let version = of_name(&real).or_else(|| {
            entries(prefix.join("lib"))
                .iter()
                .find_map(|folder| of_name(folder))
        })?;
        Some(Self {
            prefix: prefix.to_owned(),
            program: program.clone(),
            version,
            venv,
        })
    }

    pub fn of_prefix(prefix: &Path) -> Option<Self> {
        ["bin/python", "bin/python3"]
            .iter()
            .find_map(|name| Self::of_python(&prefix.join(name)))
    }

    /// The one that a file in `PREFIX/lib/pythonX.Y/site-packages` belongs to.
    pub fn of_package_file(file: &Path) -> Option<Self> {
        let packages = file.ancestors().find(|folder| {
            folder.ends_with("site-packages") || folder.ends_with("dist-packages")
        })?;
        let name = file_name(packages.parent()?);
        let prefix = packages.ancestors().nth(3)?;
        let usr = packages
            .ends_with("dist-packages")
            .then_some(Path::new("/usr"));
        Self::of_python(&usr.unwrap_or(prefix).join("bin").join(name))
    }

    /// The last one that the command names, activates or has `uv run` start.
    pub fn of_command(command: &Command) -> Option<Self> {
        let mut active: Option<PathBuf> = None;
        let pythons = command.parts.iter().filter_map(|part| {
            if let [_, script] = &part[..]
                && script.ends_with("bin/activate")
            {
                active = Path::new(script).parent().map(Path::to_owned);
                return None;
            }
            if program(part) == "uv" {
                let is_pip = part.get(1).is_some_and(|word| word == "pip");
                let prefix = command.variable("VIRTUAL_ENV").filter(|_| is_pip);
                return Self::of_prefix(prefix.unwrap_or(".venv".into()).as_ref());
            }
            // These run their command in an environment that only they know.
            if part.get(1).is_some_and(|word| word == "run")
                && ["poetry", "pipenv", "pdm", "hatch", "conda", "pipx"].contains(&&*program(part))
            {
                return None;
            }
            let name = Path::new(&part[0]);
            let activated = active
                .iter()
                .map(|bin| bin.join(name))
                .find(|path| path.is_file());
            Self::of_program(
                &activated
                    .or_else(|| find_program(name))
                    .unwrap_or(name.into()),
                command,
            )
        });
        pythons.collect::<Vec<_>>().pop()
    }

    /// The ones on `PATH` and those of pyenv and uv, newest first.
    pub fn all(command: &Command) -> Vec<Self> {
        let home = std::env::home_dir().unwrap_or_default();
        let managed = [
            pyenv_root(command).join("versions"),
            home.join(".local/share/uv/python"),
        ];
        let managed = managed
            .into_iter()
            .flat_map(entries)
            .filter_map(|prefix| Self::of_prefix(&prefix));
        let on_path = command
            .search_path("PATH")
            .into_iter()
            .filter(|folder| !folder.ends_with("shims"))
            .flat_map(entries);
        let is_python = |path: &PathBuf| {
            file_name(path)
                .strip_prefix("python3.")
                .is_some_and(|minor| minor.parse::<u8>().is_ok())
        };
        let on_path = on_path
            .filter(is_python)
            .filter_map(|path| Self::of_python(&path));
        let mut all = Vec::from_iter(managed.chain(on_path).filter(|one| one.venv.is_none()));
        all.sort_by_key(|one| std::cmp::Reverse(triage_engine::version::parse(&one.version)));
        all
    }

    /// In the order of `sys.path`.
    pub fn package_folders(&self) -> Vec<PathBuf> {
        let lib = format!("lib/python{}", self.version);
        let mut folders = vec![self.prefix.join(&lib).join("site-packages")];
        let base = match &self.venv {
            None => Some(&*self.prefix),
            Some(venv) if field(venv, "include-system-site-packages =") == Some("true") => {
                field(venv, "home =").and_then(|home| Path::new(home).parent())
            }
            Some(_) => None,
        };
        if let Some(base) = base {
            folders.truncate(usize::from(self.venv.is_some()));
            folders.extend(
                std::env::home_dir()
                    .map(|home| home.join(".local").join(&lib).join("site-packages")),
            );
            let own = [
                "local/{}/dist-packages",
                "local/{}/site-packages",
                "lib/python3/dist-packages",
                "{}/site-packages",
            ];
            folders.extend(own.map(|folder| base.join(folder.replace("{}", &lib))));
            folders.push(
                base.join(lib.replace("lib/", "lib64/"))
                    .join("site-packages"),
            );
        }
        folders.retain(|folder| folder.is_dir());
        folders
    }

    pub fn has_standard_module(&self, name: &str) -> bool {
        let module = self.standard_library().join(name);
        module.is_dir() || module.with_extension("py").is_file()
    }

    /// Whether it was built with this optional extension, such as `_bz2`.
    pub fn has_standard_extension(&self, name: &str) -> bool {
        let files = entries(self.standard_library().join("lib-dynload"));
        files
            .iter()
            .any(|file| file_name(file).split('.').next() == Some(name))
    }

    fn standard_library(&self) -> PathBuf {
        let real = self.program.canonicalize().unwrap_or_default();
        let base = real.ancestors().nth(2).unwrap_or(&self.prefix);
        base.join(format!("lib/python{}", self.version))
    }

    /// Whether it belongs to the system, so that pip refuses to install into it.
    pub fn is_externally_managed(&self) -> bool {
        let marker = format!("lib/python{}/EXTERNALLY-MANAGED", self.version);
        self.venv.is_none() && self.prefix.join(marker).exists()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.version == other.version
            && self.prefix.canonicalize().ok() == other.prefix.canonicalize().ok()
    }
}

fn pyenv_root(command: &Command) -> PathBuf {
    let usual = || std::env::home_dir().unwrap_or_default().join(".pyenv");
    command
        .variable("PYENV_ROOT")
        .map_or_else(usual, PathBuf::from)
}

/// The program that a pyenv shim starts.
fn behind_shim(shim: &Path, command: &Command) -> Option<PathBuf> {
    let root = shim.ancestors().nth(2)?;
    let here = std::env::current_dir().ok()?;
    let local = || {
        here.ancestors()
            .find_map(|folder| text_of(folder.join(".python-version")))
    };
    let chosen = command
        .variable("PYENV_VERSION")
        .or_else(local)
        .or_else(|| text_of(root.join("version")))?;
    let mut programs = chosen.split([':', '\n', ' ']).map(|version| {
        root.join("versions")
            .join(version)
            .join("bin")
            .join(file_name(shim))
    });
    programs.find(|path| path.is_file())
}
