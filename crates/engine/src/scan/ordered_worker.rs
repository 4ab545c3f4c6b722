//! Shares jobs between the calling thread and one more, and gives their results in order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::thread;

/// So few jobs are not worth a thread.
const JOBS_DONE_ALONE: usize = 2;
const JOBS_QUEUED: usize = 6;
/// Bounds the memory that results hold while an earlier job is slow.
const RESULTS_WAITING: usize = 48;

type Job = Box<dyn FnOnce() + Send>;

pub struct OrderedWorker<T> {
    /// The other thread ends when this is dropped.
    worker: Option<SyncSender<Job>>,
    results: VecDeque<Receiver<T>>,
    started: usize,
}

impl<T: Send + 'static> OrderedWorker<T> {
    pub fn new() -> Self {
        Self {
            worker: None,
            results: VecDeque::new(),
            started: 0,
        }
    }

    /// Does the job here if the other thread is behind, or could not be started.
    pub fn start(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        if self.started == JOBS_DONE_ALONE {
            let (worker, jobs) = sync_channel::<Job>(JOBS_QUEUED);
            let spawned = thread::Builder::new().spawn(move || jobs.iter().for_each(|job| job()));
            self.worker = spawned.is_ok().then_some(worker);
        }
        self.started += 1;
        let (sender, result) = sync_channel(1);
        self.results.push_back(result);
        let job: Job = Box::new(move || drop(sender.send(job())));
        let Some(worker) = &self.worker else {
            return job();
        };
        if let Err(TrySendError::Full(job) | TrySendError::Disconnected(job)) = worker.try_send(job)
        {
            job();
        }
    }

    /// The next result, if it is there. Waits only if too many others are.
    pub fn ready(&mut self) -> Option<T> {
        if self.results.len() > RESULTS_WAITING {
            return self.wait();
        }
        let result = self.results.front()?.try_recv().ok()?;
        self.results.pop_front();
        Some(result)
    }

    /// The next result. None if every one has been given.
    pub fn wait(&mut self) -> Option<T> {
        Some(
            self.results
                .pop_front()?
                .recv()
                .expect("the job does not panic"),
        )
    }
}
