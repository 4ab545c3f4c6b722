//! The pseudo-terminal that the command writes to in place of the user's terminal.
//!
//! The command keeps the real terminal as its standard input and controlling terminal, so job
//! control, password prompts and keys typed ahead need nothing from us. But some programs reach the
//! terminal through their output: curses sets its modes there, and `more` and `less` also read keys
//! there. So modes are copied to the real terminal, and keys are passed to a program that reads them.

use std::fs::File;
use std::io;
use std::ops::{BitAnd, BitXor};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags, open};
use rustix::io::{Errno, FdFlags, fcntl_setfd, read, write};
use rustix::process::{Signal, getpgrp, kill_current_process_group};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{
    LocalModes, OptionalActions, OutputModes, QueueSelector, SpecialCodeIndex, Termios, tcflush,
    tcgetattr, tcgetpgrp, tcgetwinsize, tcsetattr, tcsetwinsize, ttyname,
};

use super::poll::{TICK, has_input};

const OPEN_FLAGS: OFlags = OFlags::RDWR.union(OFlags::NOCTTY).union(OFlags::CLOEXEC);
/// A key that nobody has read for this long may be meant for the pseudo-terminal.
const PROBE_DELAY: Duration = Duration::from_millis(200);
/// How often a waiting key is looked at in raw mode. Readers of the real terminal get this head start.
const KEY_TICK: Duration = Duration::from_millis(10);

pub struct Terminal {
    real: OwnedFd,
    master: OwnedFd,
    /// The pseudo-terminal's modes when they were last copied.
    modes: Termios,
    /// The command has set the pseudo-terminal to take single keys, with no echo.
    is_raw: bool,
    keys: Keys,
    /// When a key was first seen waiting on the real terminal, if one still is.
    pending_since: Option<Instant>,
}

/// Where the command reads its keys.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keys {
    /// On the real terminal, except while a process is blocked in a read of the pseudo-terminal.
    Real,
    /// A NUL waits on the pseudo-terminal, to see whether it is read.
    Probing,
    /// The NUL was read, so keys are passed on until the modes change.
    Pseudo,
}

impl Terminal {
    /// Opens a pseudo-terminal like `real`, and also gives its master and slave. Fails if `real` is no terminal.
    pub fn open(real: &File) -> io::Result<(Self, OwnedFd, OwnedFd)> {
        let mut modes = tcgetattr(real)?;
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let slave = open(ptsname(&master, [])?, OPEN_FLAGS, Mode::empty())?;
        // The real terminal processes the output, so this one must not.
        modes.output_modes -= OutputModes::OPOST;
        tcsetattr(&slave, OptionalActions::Now, &modes)?;
        tcsetwinsize(&slave, tcgetwinsize(real)?)?;
        // Opened anew, it can be read without blocking. After `su` that may not be allowed.
        let reopened = ttyname(real, [])
            .and_then(|name| open(name, OPEN_FLAGS | OFlags::NONBLOCK, Mode::empty()));
        let terminal = Self {
            real: reopened.or_else(|_| real.as_fd().try_clone_to_owned())?,
            master: master.try_clone()?,
            modes: tcgetattr(&slave)?,
            is_raw: false,
            keys: Keys::Real,
            pending_since: None,
        };
        Ok((terminal, master, slave))
    }

    /// The file to watch for a key. None while one is waiting, since `poll` would not sleep.
    pub fn keyboard(&self) -> Option<BorrowedFd<'_>> {
        self.pending_since.is_none().then(|| self.real.as_fd())
    }

    /// How soon `sync` should be called again.
    pub fn tick(&self) -> Duration {
        if self.is_raw && self.pending_since.is_some() {
            KEY_TICK
        } else {
            TICK
        }
    }

    /// Brings the two terminals into step. What fails, as after a hangup, is left undone.
    pub fn sync(&mut self) {
        self.copy_modes();
        let _ = self.copy_window_size();
        let _ = self.forward_keys();
    }

    /// Makes on the real terminal the changes that the command has made on the pseudo-terminal.
    pub fn copy_modes(&mut self) {
        let Ok(new) = tcgetattr(&self.master) else {
            return;
        };
        // A background job must leave the terminal alone, so its changes wait.
        if has_same_modes(&self.modes, &new) || !self.is_in_foreground() {
            return;
        }
        let old = std::mem::replace(&mut self.modes, new.clone());
        self.is_raw = !new
            .local_modes
            .intersects(LocalModes::ICANON | LocalModes::ECHO);
        if self.keys == Keys::Pseudo {
            self.keys = Keys::Real;
        }
        if let Ok(mut real) = tcgetattr(&self.real) {
            let [old_output, new_output] =
                [&old, &new].map(|modes| modes.output_modes - OutputModes::OPOST);
            real.output_modes = with_changes(real.output_modes, old_output, new_output);
            real.input_modes = with_changes(real.input_modes, old.input_modes, new.input_modes);
            real.local_modes = with_changes(real.local_modes, old.local_modes, new.local_modes);
            real.special_codes = new.special_codes;
            let _ = tcsetattr(&self.real, OptionalActions::Now, &real);
        }
    }

    fn copy_window_size(&self) -> rustix::io::Result<()> {
        let size = tcgetwinsize(&self.real)?;
        if tcgetwinsize(&self.master)? != size {
            tcsetwinsize(&self.master, size)?;
            // The kernel's signal came while the command could still see the old size.
            kill_current_process_group(Signal::WINCH)?;
        }
        Ok(())
    }

    /// A key cannot be put back, so it is taken only for a program that is known to read it here.
    fn forward_keys(&mut self) -> rustix::io::Result<()> {
        let is_pending = has_input(&self.real);
        self.pending_since = is_pending.then(|| self.pending_since.unwrap_or_else(Instant::now));
        let waited = self
            .pending_since
            .filter(|_| self.is_in_foreground())
            .map(|since| since.elapsed());
        if waited.is_none() && self.keys != Keys::Probing {
            return Ok(());
        }
        // Held open, the slave would hide the end of the command's output.
        let slave = open(
            ptsname(&self.master, [])?,
            OPEN_FLAGS | OFlags::NONBLOCK,
            Mode::empty(),
        )?;
        let Some(waited) = waited else {
            // The key was read on the real terminal after all.
            self.keys = Keys::Real;
            return tcflush(&slave, QueueSelector::IFlush);
        };
        if has_input(&slave) {
            return Ok(());
        }
        if self.keys == Keys::Probing {
            self.keys = Keys::Pseudo;
        }
        if has_blocked_reader(&slave) || self.keys == Keys::Pseudo && waited >= KEY_TICK {
            self.pending_since = None;
            let mut keys = [0; 256];
            match read(&self.real, &mut keys)? {
                0 => write(
                    &self.master,
                    &[self.modes.special_codes[SpecialCodeIndex::VEOF]],
                )?,
                count => write(&self.master, &keys[..count])?,
            };
        } else if self.keys == Keys::Real && self.is_raw && waited > PROBE_DELAY {
            // A program that waits in `poll` shows only by taking a byte. At worst this one rings the bell.
            self.keys = Keys::Probing;
            write(&self.master, b"\0")?;
        }
        Ok(())
    }

    /// Also true if it is not our controlling terminal, where no job control applies.
    fn is_in_foreground(&self) -> bool {
        tcgetpgrp(&self.real).map_or(true, |group| group == getpgrp())
    }
}

/// Linux lets one process read a terminal at a time, and refuses even an empty read meanwhile.
fn has_blocked_reader(slave: &OwnedFd) -> bool {
    read(slave, &mut [0_u8; 0]) == Err(Errno::AGAIN)
}

fn has_same_modes(a: &Termios, b: &Termios) -> bool {
    use SpecialCodeIndex as Code;
    let codes = [
        Code::VMIN,
        Code::VTIME,
        Code::VINTR,
        Code::VQUIT,
        Code::VSUSP,
        Code::VERASE,
    ];
    (a.input_modes, a.output_modes, a.local_modes) == (b.input_modes, b.output_modes, b.local_modes)
        && codes
            .into_iter()
            .all(|code| a.special_codes[code] == b.special_codes[code])
}

/// `flags`, with the bits that differ between `old` and `new` set as in `new`.
fn with_changes<F: Copy + BitXor<Output = F> + BitAnd<Output = F>>(flags: F, old: F, new: F) -> F {
    flags ^ ((flags ^ new) & (old ^ new))
}
