//! Runs the App beside a fake GitHub.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::command;
use crate::fake_github::{
    APP_ID, Event, FakeGitHub, IssueKey, REPO, WEBHOOK_SECRET, World, private_key_pem,
};

pub const TITLE: &str = "The build fails";
pub const MISSING_HEADER: &str =
    "It stops here:\n\n```\nsrc/pack.c:4:10: fatal error: zlib.h: No such file or directory\n```\n";
pub const MISSING_LIBRARY: &str =
    "It stops here:\n\n```\n/usr/bin/ld: cannot find -lssl: No such file or directory\n```\n";
pub const NO_ERROR: &str = "Nothing comes of it. See the screenshot.";
pub const CONFIG: &str = ".github/triage.toml";

pub struct App {
    pub github: FakeGitHub,
    pub client: reqwest::Client,
    pub folder: tempfile::TempDir,
    /// Such as `http://127.0.0.1:4000`. It changes with each start.
    pub url: String,
    settings: Vec<(&'static str, String)>,
    process: Option<Child>,
    log: Arc<Mutex<Vec<Value>>>,
}

/// Generous, since it only matters when a test is about to fail.
const PATIENCE: Duration = Duration::from_secs(120);

impl App {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(settings: &[(&'static str, &str)]) -> Self {
        let mut app = Self::new(FakeGitHub::start(), settings);
        app.run();
        app
    }

    /// Not started yet.
    pub fn new(github: FakeGitHub, settings: &[(&'static str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("key.pem"), private_key_pem()).unwrap();
        Self {
            github,
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
            folder,
            url: String::new(),
            settings: settings
                .iter()
                .map(|(name, value)| (*name, (*value).into()))
                .collect(),
            process: None,
            log: Arc::default(),
        }
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = command::triage();
        for proxy in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"] {
            command.env_remove(proxy).env_remove(proxy.to_lowercase());
        }
        command
            .args(args)
            .current_dir(self.folder.path())
            .env("TRIAGE_APP_ID", APP_ID.to_string())
            .env("TRIAGE_PRIVATE_KEY_PATH", "key.pem")
            .env("TRIAGE_WEBHOOK_SECRET", WEBHOOK_SECRET)
            .env("TRIAGE_GITHUB_API_URL", &self.github.api_url)
            .env("TRIAGE_DATA_DIR", self.data_dir())
            .env("TRIAGE_LISTEN", "127.0.0.1:0")
            .env("TRIAGE_WRITE_INTERVAL_MS", "0")
            .envs(self.settings.iter().cloned());
        command
    }

    pub fn triage(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// Starts the server, and waits until it has caught up.
    pub fn run(&mut self) {
        self.spawn(self.command(&["serve"]));
        self.wait_until("it has caught up", || {
            self.get("/metrics").1.contains("triage_catch_ups_total")
        });
        self.settle();
    }

    pub fn spawn(&mut self, mut command: Command) {
        let earlier = self.logged("listening").len();
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let (lines, log) = (
            BufReader::new(process.stderr.take().unwrap()).lines(),
            self.log.clone(),
        );
        let parse = |line: String| serde_json::from_str(&line).unwrap_or(Value::String(line));
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .map(parse)
                .for_each(|line| log.lock().unwrap().push(line))
        });
        self.process = Some(process);
        self.wait_until("it listens", || self.logged("listening").len() > earlier);
        self.url = format!(
            "http://{}",
            self.logged("listening")[earlier]["address"]
                .as_str()
                .unwrap()
        );
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    /// `kill -9`
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    /// Sends SIGTERM, and returns whether it ended well.
    pub fn terminate(&mut self) -> bool {
        self.end_with(libc::SIGTERM)
    }

    /// Ends it as a failed allocation would.
    pub fn crash(&mut self) {
        #[cfg(target_os = "linux")]
        let no_core = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the id is that of our own child, and the pointers are valid or null.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::prlimit(
                self.pid().cast_signed(),
                libc::RLIMIT_CORE,
                &no_core,
                std::ptr::null_mut(),
            )
        };
        assert!(!self.end_with(libc::SIGABRT));
    }

    fn end_with(&mut self, signal: i32) -> bool {
        // SAFETY: the id is that of our own child, which has not been waited for.
        unsafe { libc::kill(self.pid().cast_signed(), signal) };
        self.process.take().unwrap().wait().unwrap().success()
    }

    pub fn restart(&mut self) {
        self.kill();
        self.run();
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.github.world()
    }

    pub fn webhook(&self) -> String {
        format!("{}/webhook", self.url)
    }

    /// The status and the text of the answer.
    pub fn send(&self, request: reqwest::RequestBuilder) -> (u16, String) {
        self.github.runtime.block_on(async {
            let response = request.send().await.unwrap();
            (response.status().as_u16(), response.text().await.unwrap())
        })
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.send(self.client.get(format!("{}{path}", self.url)))
    }

    pub fn offer(&self, event: &Event) -> u16 {
        self.send(event.request(&self.client, &self.webhook())).0
    }

    /// Delivers an event, and waits until it is dealt with.
    pub fn deliver(&self, event: &Event) {
        assert_eq!(self.offer(event), 202);
        self.settle();
    }

    /// Changes the world, and delivers the event that tells of it.
    pub fn happen(&self, change: impl FnOnce(&mut World) -> Event) {
        let event = change(&mut self.world());
        self.deliver(&event);
    }

    pub fn open(&self, body: &str) -> IssueKey {
        self.open_in(REPO, TITLE, body)
    }

    pub fn open_in(&self, repo: i64, title: &str, body: &str) -> IssueKey {
        let (key, event) = self.world().open(repo, title, body);
        self.deliver(&event);
        key
    }

    pub fn say(&self, key: IssueKey, author: &str, body: &str) -> i64 {
        let (id, event) = self.world().say(key, author, body);
        self.deliver(&event);
        id
    }

    pub fn settle(&self) {
        self.wait_until("the queue is empty", || {
            self.get("/metrics")
                .1
                .contains("triage_queue{state=\"waiting\"} 0\n")
        });
    }

    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds() {
            assert!(Instant::now() < deadline, "gave up waiting until {what}");
            std::thread::sleep(Duration::from_millis(15));
        }
    }

    /// The text of our one comment.
    #[track_caller]
    pub fn comment(&self, key: IssueKey) -> String {
        let comments = self.world().bot_comments(key);
        assert_eq!(comments.len(), 1, "{comments:#?}");
        comments[0].body.clone()
    }

    /// Checks that there is no comment, and that the log gives this reason.
    #[track_caller]
    pub fn assert_silent(&self, key: IssueKey, reason: &str) {
        let comments = self.world().bot_comments(key);
        assert!(comments.is_empty(), "{comments:#?}");
        let subject = format!("{}#{}", self.world().repos[&key.0].name, key.1);
        let gives_reason =
            |line: &Value| line["reason"] == reason && line["span"]["subject"] == *subject;
        self.wait_until(&format!("{subject} is silent for {reason}"), || {
            self.log().iter().any(gives_reason)
        });
    }

    pub fn log(&self) -> Vec<Value> {
        self.log.lock().unwrap().clone()
    }

    pub fn logged(&self, message: &str) -> Vec<Value> {
        self.log
            .lock()
            .unwrap()
            .iter()
            .filter(|line| line["message"] == message)
            .cloned()
            .collect()
    }

    /// The most memory that the server has held, in MB. Linux only.
    pub fn peak_memory(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap();
        peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            log[log.len().saturating_sub(15)..]
                .iter()
                .for_each(|line| eprintln!("{line}"));
        }
    }
}

/// Opens an issue whose delivery is lost. It is dated a second ahead, to be clear of the second of installing.
pub fn open_unheard(world: &mut World, body: &str) -> IssueKey {
    let key = world.open(REPO, TITLE, body).0;
    let issue = world.issue(key);
    issue.created_at += chrono::TimeDelta::seconds(1);
    issue.updated_at = issue.created_at;
    key
}
