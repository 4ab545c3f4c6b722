//! Measures `triage serve` on loopback: the time from delivery to comment when idle, then acknowledging under load.
//!
//!     cargo bench --bench app [-- DELIVERIES_A_SECOND SECONDS]
//!
//! Set TMPDIR to a folder on the disk that is to be measured. Linux only.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use triage_testkit::app::{App, MISSING_HEADER, TITLE};
use triage_testkit::fake_github::FakeGitHub;

const INSTALLATIONS: i64 = 50;
const IDLE_ISSUES: i64 = 20;

fn main() -> ExitCode {
    let mut numbers = std::env::args().filter_map(|arg| arg.parse::<u32>().ok());
    let (rate, seconds) = (numbers.next().unwrap_or(600), numbers.next().unwrap_or(20));
    let mut app = App::new(FakeGitHub::start(), &[("TRIAGE_WRITE_INTERVAL_MS", "1000")]);
    for repo in 1..=INSTALLATIONS {
        app.world()
            .add_repo(repo, &format!("owner{repo}/project"), Some(repo));
    }
    app.run();
    app.wait_until("all are synced", || {
        app.logged("synced").len() > INSTALLATIONS as usize
    });

    let mut waits: Vec<_> = (1..=IDLE_ISSUES)
        .map(|repo| time_to_comment(&app, repo))
        .collect();
    waits.sort();
    let slowest_comment = waits[waits.len() - 1];
    println!(
        "idle, delivery to comment: median {:.0?}, slowest of {IDLE_ISSUES} {slowest_comment:.0?}",
        waits[waits.len() / 2]
    );

    let (mut times, took) = flood(&app, rate, seconds);
    let (memory, posted) = (
        app.peak_memory(),
        app.logged("comment posted").len() - IDLE_ISSUES as usize,
    );
    app.kill();
    let queue = rusqlite::Connection::open(app.data_dir().join("queue.sqlite")).unwrap();
    let stored: i64 = queue
        .query_row("SELECT count(*) FROM deliveries", [], |row| row.get(0))
        .unwrap();
    let lost = times.len() as i64 + IDLE_ISSUES - stored;
    times.sort();
    let (achieved, p99) = (
        times.len() as f64 / took.as_secs_f64(),
        times[times.len() * 99 / 100],
    );
    println!(
        "load: {} deliveries acknowledged at {achieved:.0} a second, {lost} missing after kill -9",
        times.len()
    );
    println!(
        "acknowledgement: median {:.1?}, 99% {p99:.1?}, slowest {:.1?}",
        times[times.len() / 2],
        times[times.len() - 1]
    );
    println!(
        "meanwhile {:.1} comments a second; peak memory {memory} MB",
        posted as f64 / took.as_secs_f64()
    );

    let met = achieved >= 500.0
        && lost == 0
        && p99 <= Duration::from_millis(100)
        && memory < 200
        && slowest_comment < Duration::from_secs(1);
    println!(
        "targets (500 a second, 99% in 100 ms, 200 MB, a comment in 1 s): {}",
        if met { "met" } else { "MISSED" }
    );
    u8::from(!met).into()
}

fn time_to_comment(app: &App, repo: i64) -> Duration {
    let (key, event) = app.world().open(repo, TITLE, MISSING_HEADER);
    let sent = Instant::now();
    app.deliver(&event);
    app.comment(key);
    app.world()
        .requests
        .iter()
        .rfind(|request| request.writes())
        .unwrap()
        .at
        - sent
}

/// Sends new issues on a fixed schedule, however slow the answers, and times each from when it was due.
fn flood(app: &App, rate: u32, seconds: u32) -> (Vec<Duration>, Duration) {
    let request = |serial: u32| {
        let event = app
            .world()
            .open(1 + i64::from(serial) % INSTALLATIONS, TITLE, MISSING_HEADER)
            .1;
        event.request(&app.client, &app.webhook())
    };
    let requests: Vec<_> = (0..rate * seconds).map(request).collect();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async {
        let (started, mut answers) = (Instant::now(), tokio::task::JoinSet::new());
        for (serial, request) in (0..).zip(requests) {
            let due = started + Duration::from_secs(serial) / rate;
            tokio::time::sleep_until(due.into()).await;
            answers.spawn(async move {
                let answer = request.send().await.unwrap();
                assert_eq!(answer.status(), 202);
                answer.bytes().await.unwrap();
                due.elapsed()
            });
        }
        (answers.join_all().await, started.elapsed())
    })
}
