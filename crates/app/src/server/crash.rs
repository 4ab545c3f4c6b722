//! Tells a crash, which a delivery may have caused, from being killed or stopped from outside.
//!
//! A crash leaves a mark in a file for the next start. A fatal signal writes it. The kernel gives no warning before it
//! kills for memory, so the mark is also set for as long as the server is far larger than it should be.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};

const FILE: &str = "serve.crash";

/// Whether the last server on this data directory crashed.
pub fn is_marked(data_dir: &Path) -> bool {
    std::fs::read(data_dir.join(FILE)).is_ok_and(|marks| marks.contains(&1))
}

/// Clears the mark, and sets it if this process crashes. Call it once.
pub fn watch(data_dir: &Path) -> Result<()> {
    let path = data_dir.join(FILE);
    let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    #[cfg(target_os = "linux")]
    {
        let file = file.try_clone()?;
        std::thread::spawn(move || memory::watch(&file));
    }
    #[cfg(unix)]
    signals::watch(file);
    Ok(())
}

/// The file's first byte.
#[cfg(unix)]
mod signals {
    use std::fs::File;
    use std::os::fd::IntoRawFd;
    use std::sync::atomic::{AtomicI32, Ordering};

    /// Rust aborts when an allocation fails.
    const FATAL: [i32; 4] = [libc::SIGABRT, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL];

    static MARKS: AtomicI32 = AtomicI32::new(-1);

    pub fn watch(file: File) {
        MARKS.store(file.into_raw_fd(), Ordering::Relaxed);
        // SAFETY: all zeros is a valid `sigaction`, and the handler is async-signal-safe.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = mark_and_die as *const () as usize;
            // On the spare stack, since the fault may be a stack overflow.
            action.sa_flags = libc::SA_RESETHAND | libc::SA_ONSTACK;
            for signal in FATAL {
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }

    extern "C" fn mark_and_die(signal: i32) {
        // SAFETY: both calls are async-signal-safe, and the file is never closed.
        unsafe {
            libc::pwrite(MARKS.load(Ordering::Relaxed), [1u8].as_ptr().cast(), 1, 0);
            libc::raise(signal);
        }
    }
}

/// The file's second byte.
#[cfg(target_os = "linux")]
mod memory {
    use std::fs::File;
    use std::os::unix::fs::FileExt;
    use std::time::Duration;

    const MAX_BYTES: u64 = 400 << 20;
    const INTERVAL: Duration = Duration::from_millis(50);

    pub fn watch(file: &File) {
        let mut marked = false;
        loop {
            marked = update(file, marked, MAX_BYTES);
            std::thread::sleep(INTERVAL);
        }
    }

    /// Returns whether the mark is set now.
    pub fn update(file: &File, marked: bool, max_bytes: u64) -> bool {
        let too_large = allocated_bytes() > Some(max_bytes);
        marked ^ (too_large != marked && file.write_all_at(&[too_large.into()], 1).is_ok())
    }

    fn allocated_bytes() -> Option<u64> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let (_, rest) = status.split_once("RssAnon:")?;
        Some(rest.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_mark_is_set_only_while_the_process_is_too_large() {
        let data = tempfile::tempdir().unwrap();
        let file = File::create(data.path().join(FILE)).unwrap();
        assert!(!is_marked(data.path()));
        assert!(memory::update(&file, false, 1024) && is_marked(data.path()));
        assert!(!memory::update(&file, true, u64::MAX) && !is_marked(data.path()));
    }
}
