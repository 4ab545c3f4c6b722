//! Finds commands that install a package which anybody could have published.

use std::sync::LazyLock;

use regex::Regex;

use super::tokens::Repo;
use crate::word_list::is_listed;

/// Tools that install only what a distribution has reviewed, or what is already on the machine.
const REVIEWED: &str = "apt apt-get aptitude dnf yum microdnf zypper apk pkg port brew pacman \
    emerge make gmake ninja cmake meson setup.py dkms rustup component target toolchain git remote \
    submodule ip route";
/// Clients of open registries, which are recognised outside code too.
const OPEN: &str = "pip pipx pipenv uv poetry pdm conda mamba micromamba npm pnpm yarn bun deno \
    cargo gem composer snap flatpak choco winget scoop nuget helm luarocks";
/// Options whose value is a file or a folder.
const PATH_OPTIONS: &str = "-r --requirement --path --prefix --target --root";

static INSTALL: LazyLock<Regex> = LazyLock::new(|| {
    let tool = r"(?<tool>[a-z][a-z0-9_.-]*)(?: -[^ `]+| global| tool)*";
    let verb = "(?<verb>b?install|reinstall|i|add|get|require|inject)";
    Regex::new(&format!("{tool} {verb} ")).expect("a valid pattern")
});

/// Whether a normalized text installs a package other than the project itself.
pub fn names_outside_package(text: &str, repo: &Repo) -> bool {
    let text = text.replace("```", "`");
    let mut pieces = text.split('`').zip([false, true].into_iter().cycle());
    pieces.any(|(piece, is_code)| {
        let mut start = 0;
        while let Some(found) = INSTALL.captures_at(piece, start) {
            let tool = found["tool"].trim_end_matches(".exe");
            let tool = tool.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            let before = piece[..found.get_match().start()].trim_end();
            let starts_command = is_code
                && (before.is_empty()
                    || before.ends_with("sudo")
                    || piece[before.len()..found.get_match().start()].contains('\n')
                    || before.ends_with(['$', '&', ';']));
            let is_installer = is_listed(OPEN, tool)
                || starts_command && &found["verb"] != "i" && !is_listed(REVIEWED, tool);
            if is_installer && has_outside_package(&piece[found.get_match().end()..], repo) {
                return true;
            }
            // The arguments may hold another command.
            start = found.name("verb").map_or(piece.len(), |verb| verb.start());
        }
        false
    })
}

fn has_outside_package(rest: &str, repo: &Repo) -> bool {
    let arguments = rest
        .split(['\n', ';', '&', '|', '#'])
        .next()
        .unwrap_or(rest);
    let mut words = arguments.split_whitespace();
    while let Some(word) = words.next() {
        let word = word.trim_matches(['"', '\'', ',']);
        let name = word.split(['=', '<', '>', '~', '[']).next().unwrap_or(word);
        if is_listed(PATH_OPTIONS, word) {
            words.next();
        } else if !(word.starts_with('-') || name == "." || repo.is_project(name)) {
            return true;
        }
    }
    false
}
