//! The command that failed, seen through `env`, `timeout` and `sh -c`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::elf::file_name;
use crate::search::Environment;
use triage_engine::template::Text;

const WRAPPERS: &[&str] = &[
    "env", "export", "exec", "nice", "nohup", "sudo", "time", "timeout", "xvfb-run",
];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh"];
/// What these start sees another machine's files.
#[rustfmt::skip]
const REMOTE: &[&str] = &[
    "docker", "docker-compose", "podman", "buildah", "nerdctl", "ssh", "kubectl", "apptainer", "singularity", "chroot", "vagrant",
    "cibuildwheel", "adb",
];

/// `$NAME` or `${NAME}`.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\$(?:(\w+)|\{(\w+)\})").expect("a valid pattern"));

#[derive(Default)]
pub struct Command {
    typed: Vec<String>,
    /// Each program with its arguments.
    pub parts: Vec<Vec<String>>,
    pub environment: Environment,
}

impl Command {
    pub fn new(typed: &[String]) -> Self {
        let mut command = Self {
            typed: typed.to_vec(),
            ..Self::default()
        };
        command.add(typed);
        // `sh -c 'cc main.c'` is that command.
        if let ([.., script], [part]) = (typed, &command.parts[..])
            && part.join(" ") == *script
            && !script.contains(['$', '`', '*', '?', '<', '>', '~', '&', '(', '{'])
        {
            command.typed = part.clone();
        }
        command
    }

    fn add(&mut self, mut words: &[String]) {
        let mut is_wrapped = false;
        while let [first, rest @ ..] = words {
            let is_option = first.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            if let Some((name, value)) = first.split_once('=').filter(|_| !is_option) {
                self.environment.set(name, self.expand(value));
            } else if WRAPPERS.contains(&&*program(words)) {
                is_wrapped = true;
            } else if !(is_wrapped && is_option) {
                break;
            }
            words = rest;
        }
        match words {
            [] => {}
            [_, option, script, ..]
                if SHELLS.contains(&&*program(words))
                    && option.starts_with('-')
                    && option.ends_with('c') =>
            {
                let script = part_commands(script);
                let words = shlex::split(&script).unwrap_or_default();
                let parts = words.split(|word| ["&&", "||", "|", ";"].contains(&&**word));
                parts.for_each(|part| self.add(part));
            }
            _ => self.parts.push(words.to_vec()),
        }
    }

    fn expand(&self, value: &str) -> String {
        let of_name = |found: &Captures<'_>| {
            let (_, [name]) = found.extract();
            self.variable(name).unwrap_or_default()
        };
        VARIABLE.replace_all(value, of_name).into_owned()
    }

    pub fn runs_elsewhere(&self) -> bool {
        let mut parts = self.parts.iter();
        parts.any(|part| REMOTE.contains(&&*program(part)))
    }

    /// Whether it starts an X server of its own.
    pub fn brings_display(&self) -> bool {
        let mut words = self.typed.iter();
        words.any(|word| word.to_lowercase().contains("xvfb"))
    }

    /// As the command saw it. None if it is empty.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.variable_if_set(name).filter(|value| !value.is_empty())
    }

    pub fn variable_if_set(&self, name: &str) -> Option<String> {
        self.environment.get(name)?.into_string().ok()
    }

    pub fn search_path(&self, name: &str) -> Vec<PathBuf> {
        self.environment.folders(name)
    }

    /// Those that it changes to.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.parts.iter().filter_map(|part| match &part[..] {
            [cd, folder] if cd == "cd" => Some(folder.into()),
            _ => None,
        })
    }

    /// The whole command, if it is one program with no wrapper, so that arguments can be added to it.
    pub fn plain(&self) -> Option<&[String]> {
        (self.parts.first() == Some(&self.typed)).then_some(&self.typed)
    }

    /// Quoted for a shell.
    pub fn text(&self) -> Option<Text> {
        text(&self.typed)
    }
}

/// Makes a word of each `;` and line break outside quotes.
fn part_commands(script: &str) -> String {
    let pieces = Regex::new(r#"('[^']*'|"[^"]*")|[;\n]"#).expect("a valid pattern");
    let spaced = |found: &Captures<'_>| {
        found
            .get(1)
            .map_or(" ; ", |quoted| quoted.as_str())
            .to_owned()
    };
    pieces.replace_all(script, spaced).into_owned()
}

/// The user's own words, quoted for a shell. None if they would not stand as one piece of code.
pub fn text(words: &[String]) -> Option<Text> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:=@,%".contains(c);
    let quote = |word: &String| match word.chars().all(is_plain) && !word.is_empty() {
        true => Some(word.clone()),
        false => Some(shlex::try_quote(word).ok()?.into_owned()),
    };
    let line = words
        .iter()
        .map(quote)
        .collect::<Option<Vec<_>>>()?
        .join(" ");
    (!line.is_empty() && !line.contains(['`', '\n'])).then(|| Text::written(&line))
}

/// The first word, with no folder.
pub fn program(words: &[String]) -> String {
    (words.first().map(|word| file_name(Path::new(word)))).unwrap_or_default()
}

pub fn is_compiler(words: &[String]) -> bool {
    let name = program(words);
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    let name = name.rsplit('-').next().unwrap_or_default();
    [
        "cc", "c++", "gcc", "g++", "clang", "clang++", "gfortran", "nvcc", "mpicc", "mpicxx",
    ]
    .contains(&name)
}

pub fn is_link(words: &[String]) -> bool {
    is_compiler(words) && !words.iter().any(|word| word == "-c")
}

/// The values of an option such as `-L`, joined to it or after it.
pub fn values_of<'w>(words: &'w [String], option: &'w str) -> impl Iterator<Item = &'w str> {
    words
        .iter()
        .enumerate()
        .filter_map(move |(at, word)| match word.strip_prefix(option)? {
            "" => words.get(at + 1).map(String::as_str),
            value => Some(value),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrappers_and_scripts_are_seen_through() {
        let typed = [
            "timeout",
            "5",
            "sh",
            "-ec",
            "cd 'a b'; PYTHONPATH=x env -i python app.py | tee log",
        ];
        let command = Command::new(&typed.map(str::to_owned));
        assert_eq!(
            command.parts,
            [["cd", "a b"], ["python", "app.py"], ["tee", "log"]]
        );
        assert_eq!(command.variable("PYTHONPATH").as_deref(), Some("x"));
        assert_eq!(command.plain(), None);
    }
}
