//! A repository at every limit on its own files, and the costliest issues that it can send.

use std::io::Write;

use crate::app::{CONFIG, MISSING_HEADER, TITLE};
use crate::fake_github::{Event, IssueKey, World};

const FILES: usize = 500;
/// Brings each folder to nearly 4 MB.
const FILE_BYTES: usize = 8_300;
/// A slow pattern and these cheap ones in each file come close to both limits: 5,000 patterns, and 32 MB compiled.
const CHEAP_PATTERNS: usize = 9;
const MAX_BODY: usize = 65_536;
const MAX_REPLIES: usize = 20;

/// Error lines of several tools, so that many signatures have work to do.
const DENSE: &str = "undefined reference to `widget_init' ImportError: DLL load failed while importing _ssl \
    fatal error: widget.h: No such file or directory CMake Error at CMakeLists.txt:4 (find_package): \
    error while loading shared libraries: libwidget.so.1: cannot open shared object file widget failed ";

/// Gives the repository its files. `files` is how many signatures and resolutions, up to 500.
pub fn configure(world: &mut World, repo: i64, files: usize) {
    let all = &mut world.repo(repo).files;
    let redactions = [r"'.'", r"'([^z]{0,20}[^y]?){0,10}z'"].repeat(25);
    all.insert(
        CONFIG.into(),
        format!("redact = [{}]", redactions.join(", ")),
    );
    for number in 0..files.min(FILES) {
        let cheap =
            (0..CHEAP_PATTERNS).map(|other| format!(", 'widget failed .* z{number}x{other}'"));
        let cheap: String = cheap.collect();
        let signature = format!(
            "format = 1\nid = 's{number}'\ntitle = 'T'\n\
             patterns = ['widget failed (?<x>([^z]{{0,20}}[^y]?){{0,14}})z{number}'{cheap}]\n\
             [[causes]]\nid = 'c'\nsummary = 'S.'\nfix = ['F.']\n"
        );
        all.insert(
            format!(".github/triage/signatures/s{number}.toml"),
            padded(signature),
        );
        let phrases = (0..250).map(|other| format!("'widget failed {number} {other}', "));
        let phrases: String = phrases.collect();
        let resolution = format!(
            "format = 1\nurl = 'https://github.com/acme/heavy/issues/{}'\ntitle = 'T'\nsummary = 'S.'\n\
             phrases = [{phrases}]\n",
            number + 10_000
        );
        all.insert(
            format!(".github/triage/resolutions/r{number}.toml"),
            padded(resolution),
        );
    }
}

fn padded(text: String) -> String {
    format!(
        "{text}#{}",
        "x".repeat(FILE_BYTES.saturating_sub(text.len()))
    )
}

/// Links to four logs of this many MB: long dense lines, short ones, and each again ten times as large and gzipped.
pub fn attach_logs(world: &mut World, megabytes: usize) -> String {
    let long_line = DENSE.repeat((900 << 10) / DENSE.len());
    let mut links = String::new();
    for (name, line) in [("long", &*long_line), ("short", DENSE)] {
        let megabyte = format!("{line}\n").repeat((1 << 20) / (line.len() + 1));
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(megabyte.as_bytes()).unwrap();
        let gzipped = gzip.finish().unwrap().repeat(10 * megabytes);
        let plain = world.attach(&format!("{name}.log"), megabyte.repeat(megabytes));
        links += &format!(
            "{plain} {} ",
            world.attach(&format!("{name}.log.gz"), gzipped)
        );
    }
    links
}

/// Opens an issue whose body and replies are as long as can be, and keep the slow patterns busy.
pub fn open_issue(world: &mut World, repo: i64, links: &str) -> (IssueKey, Event) {
    let line = format!("{}z9\n", "widget failed ".repeat(450));
    let text = line.repeat((MAX_BODY - 1000) / line.len());
    let (key, event) = world.open(repo, TITLE, &format!("{MISSING_HEADER}{links}\n\n{text}"));
    for _ in 0..MAX_REPLIES {
        world.add_comment(key, "reporter", &text);
    }
    (key, event)
}
