//! The data directory, and who can read our files.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Report;

const TOPIC: &str = "data";
/// Less room than this is as good as none.
const PROBE_BYTES: usize = 1 << 20;

pub fn check_data_dir(dir: &Path, report: &mut Report) {
    let dir = std::path::absolute(dir).unwrap_or_else(|_| dir.into());
    let (shown, nearest) = (
        dir.display(),
        dir.ancestors().find(|path| path.exists()).unwrap_or(&dir),
    );
    let fix =
        "Set TRIAGE_DATA_DIR to a directory that the server's user owns, on a disk with room.";
    if !nearest.is_dir() {
        return report.fault(
            TOPIC,
            format!("{} is not a directory", nearest.display()),
            fix,
        );
    }
    if let Err(error) = probe(nearest) {
        return report.fault(
            TOPIC,
            format!("cannot write to {}: {error}", nearest.display()),
            fix,
        );
    }
    if nearest != dir {
        return report.good(TOPIC, format!("{shown} can be created"));
    }
    match first_unwritable(&dir) {
        Some(file) => report.fault(
            TOPIC,
            format!("cannot write to {}", file.display()),
            format!("Give all of {shown} to the user that runs the server, with chown -R."),
        ),
        None => report.good(TOPIC, format!("{shown} is writable")),
    }
    check_private(TOPIC, &dir, "700", report);
}

#[cfg(unix)]
pub fn check_private(topic: &'static str, path: &Path, mode: &str, report: &mut Report) {
    use std::os::unix::fs::MetadataExt;
    if path.metadata().is_ok_and(|file| file.mode() & 0o004 != 0) {
        let path = path.display();
        report.warning(
            topic,
            format!("every user may read {path}"),
            format!("chmod {mode} {path}"),
        );
    }
}

#[cfg(not(unix))]
pub fn check_private(_: &'static str, _: &Path, _: &str, _: &mut Report) {}

fn probe(dir: &Path) -> std::io::Result<()> {
    let mut file = tempfile::tempfile_in(dir)?;
    file.write_all(&vec![1; PROBE_BYTES])?;
    file.sync_all()
}

/// A command that was run as root leaves such files behind.
fn first_unwritable(dir: &Path) -> Option<PathBuf> {
    let is_denied = |error: std::io::Error| error.kind() == std::io::ErrorKind::PermissionDenied;
    dir.read_dir().ok()?.flatten().find_map(|entry| {
        let path = entry.path();
        match entry.file_type().ok()? {
            _ if entry.file_name() == "lost+found" => None,
            kind if kind.is_dir() && tempfile::tempfile_in(&path).is_err_and(is_denied) => {
                Some(path)
            }
            kind if kind.is_dir() => first_unwritable(&path),
            kind if kind.is_file() => OpenOptions::new()
                .write(true)
                .open(&path)
                .is_err_and(is_denied)
                .then_some(path),
            _ => None,
        }
    })
}
