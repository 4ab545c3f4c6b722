//! `triage run` under an interactive shell on a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::lab::Lab;

const PROMPT: &str = "shell> ";
const PATIENCE: Duration = Duration::from_secs(60);

/// Takes single keys until `q`. Its arguments are the descriptor on which it sets the modes, the one
/// that it reads, and how it waits: `read`, `poll`, or `busy` for a second first. It restores the
/// terminal on Ctrl-Z, as curses does.
const KEYS: &str = r#"
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
struct termios cooked, raw;
int modes;
void enter(void) { tcsetattr(modes, TCSADRAIN, &raw); dprintf(1, "[enter]"); }
void leave(void) { tcsetattr(modes, TCSADRAIN, &cooked); dprintf(1, "[leave]"); }
void suspend(int unused) { leave(); raise(SIGSTOP); enter(); }
void resize(int unused) { struct winsize size; ioctl(1, TIOCGWINSZ, &size); dprintf(1, "[%d columns]", size.ws_col); }
int main(int count, char **arguments) {
    struct pollfd keys = { atoi(arguments[2]), POLLIN };
    modes = atoi(arguments[1]);
    tcgetattr(modes, &cooked);
    raw = cooked;
    raw.c_lflag &= ~(ICANON | ECHO);
    signal(SIGTSTP, suspend);
    signal(SIGWINCH, resize);
    enter();
    if (*arguments[3] == 'b') sleep(1);
    for (char key = 0; key != 'q';) {
        if (*arguments[3] == 'p') poll(&keys, 1, -1);
        if (read(keys.fd, &key, 1) != 1) return 1;
        if (key || *arguments[3] != 'p') dprintf(1, "[key %c]", key);
    }
    leave();
}"#;

struct Session {
    master: File,
    shell: Child,
    unread: String,
}

impl Session {
    /// A shell without line editing leaves the terminal's modes alone, so a test sees them as the command left them.
    fn start(lab: &Lab) -> Self {
        let (master, slave) = open_terminal();
        let mut shell = lab.triage_by("sh");
        shell
            .arg("-i")
            .envs([("PS1", PROMPT), ("TERM", "xterm"), ("ENV", "")]);
        shell
            .stdin(slave.try_clone().unwrap())
            .stdout(slave.try_clone().unwrap())
            .stderr(slave);
        // SAFETY: the closure makes only system calls.
        unsafe {
            shell.pre_exec(|| {
                // Tests that a script starts in the background inherit an ignored Ctrl-C.
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(std::io::stdin())?)
            })
        };
        let mut session = Self {
            master,
            shell: shell.spawn().unwrap(),
            unread: String::new(),
        };
        session.expect(PROMPT);
        session
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for `text`, and gives what came before it.
    #[track_caller]
    fn expect(&mut self, text: &str) -> String {
        let start = Instant::now();
        loop {
            if let Some((before, after)) = self.unread.clone().split_once(text) {
                self.unread = after.to_owned();
                return before.to_owned();
            }
            let left = Timespec::try_from(PATIENCE.saturating_sub(start.elapsed())).unwrap();
            let ready = poll(&mut [PollFd::new(&self.master, PollFlags::IN)], Some(&left));
            assert!(ready != Ok(0), "{text:?} is not in {:?}", self.unread);
            let mut buffer = [0; 4096];
            let count = self.master.read(&mut buffer).unwrap();
            self.unread += &String::from_utf8_lossy(&buffer[..count]);
        }
    }

    fn is_cooked(&self) -> bool {
        let modes = tcgetattr(&self.master).unwrap().local_modes;
        modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}

fn size(rows: u16, columns: u16) -> Winsize {
    Winsize {
        ws_row: rows,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    }
}

/// The master and the slave of a terminal with 31 rows and 97 columns.
pub fn open_terminal() -> (File, OwnedFd) {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&master).and(unlockpt(&master)).unwrap();
    tcsetwinsize(&master, size(31, 97)).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(ptsname(&master, []).unwrap(), flags, Mode::empty());
    (master.into(), slave.unwrap())
}

#[test]
fn keys_arrive_wherever_a_program_sets_its_modes_and_reads() {
    let lab = Lab::new();
    lab.c("keys", KEYS, "");
    let mut session = Session::start(&lab);
    // As vim, curses, a busy curses program, less and a pager that polls do.
    for way in [
        "0 0 read",
        "1 0 read",
        "1 0 busy",
        "2 2 read",
        "2 2 poll",
        "2 2 read </dev/null",
        "1 0 read 2>log",
    ] {
        session
            .press(&format!("\"$TRIAGE\" run -- ./keys {way}\n"))
            .expect("[enter]");
        for key in ["a", "b", "q"] {
            assert_eq!(
                session.press(key).expect(&format!("[key {key}]")),
                "",
                "{way}"
            );
        }
        assert_eq!(session.expect(PROMPT), "[leave]", "{way}");
        assert!(session.is_cooked(), "{way}");
    }
}

#[test]
fn more_turns_pages_and_quits() {
    let lab = Lab::new();
    lab.write(
        "text",
        (1..200).map(|n| format!("line {n}.\n")).collect::<String>(),
    );
    let mut session = Session::start(&lab);
    for command in [
        "\"$TRIAGE\" run -- more text\n",
        "cat text | \"$TRIAGE\" run -- more\n",
    ] {
        session.press(command).expect("--More--");
        for line in ["line 45.", "line 75.", "line 105."] {
            assert!(session.press(" ").expect("--More--").contains(line));
        }
        assert!(!session.press("q").expect(PROMPT).contains("line 199."));
        assert!(session.is_cooked());
    }
}

#[test]
fn a_line_is_read_from_any_descriptor_of_the_terminal() {
    let lab = Lab::new();
    let mut session = Session::start(&lab);
    for source in ["", "</dev/tty", "<&2"] {
        let script = format!("printf %s: name; read name {source}; echo \"[$name]\"");
        session
            .press(&format!("\"$TRIAGE\" run -- sh -c '{script}'\n"))
            .expect("name:");
        session.press("widget\n").expect("[widget]");
        session.expect(PROMPT);
    }
}

#[test]
fn what_is_typed_ahead_is_left_for_the_shell() {
    let lab = Lab::new();
    let mut session = Session::start(&lab);
    session
        .press("\"$TRIAGE\" run -- sh -c 'printf %s: busy; sleep 1'\n")
        .expect("busy:");
    session.press("echo $((6 * 7)).\n").expect("42.");
}

#[test]
fn ctrl_z_restores_the_terminal_and_fg_resumes() {
    let lab = Lab::new();
    lab.c("keys", KEYS, "");
    let mut session = Session::start(&lab);
    session
        .press("\"$TRIAGE\" run -- ./keys 1 0 read\n")
        .expect("[enter]");
    for _ in 0..2 {
        let shown = session.press("\x1a").expect(PROMPT);
        assert!(
            shown.contains("[leave]") && shown.contains("Stopped"),
            "{shown}"
        );
        assert!(session.is_cooked());
        session.press("fg\n").expect("[enter]");
        session.press("a").expect("[key a]");
    }
    session.press("\x03").expect(PROMPT);
    session.press("echo status $?\n").expect("status 130");
}

#[test]
fn a_new_window_size_reaches_the_command() {
    let lab = Lab::new();
    lab.c("keys", KEYS, "");
    let mut session = Session::start(&lab);
    session
        .press("\"$TRIAGE\" run -- ./keys 1 0 read\n")
        .expect("[enter]");
    tcsetwinsize(&session.master, size(40, 123)).unwrap();
    session.expect("[123 columns]");
    session.press("q").expect(PROMPT);
}

#[test]
fn a_background_process_still_writes_to_the_terminal_afterwards() {
    let lab = Lab::new();
    let mut session = Session::start(&lab);
    session
        .press("mkfifo go; \"$TRIAGE\" run -- sh -c '(read n <go; echo late $n) &'\n")
        .expect(PROMPT);
    session.press("echo 5 >go\n").expect("late 5\r\n");
}
