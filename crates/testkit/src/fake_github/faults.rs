//! The ways in which GitHub fails.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use super::{Request, Response, World};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Answers with this status and does nothing.
    Status(u16),
    /// Answers with this status and message, and does nothing.
    Refusal(u16, &'static str),
    /// Does the work, then answers with this status.
    StatusAfterWork(u16),
    /// Does the work at once and answers late.
    SlowAnswer(Duration),
    /// Does the work late, even if the sender has gone by then.
    SlowWork(Duration),
    /// A secondary limit, with `retry-after` in seconds.
    SecondaryLimit(u64),
    /// The primary limit, which resets after this many seconds.
    PrimaryLimit(i64),
}

pub type FaultRule = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

impl World {
    /// Fails the next `times` requests with this method whose path contains `part`.
    pub fn fail(&mut self, method: &'static str, part: &str, mut times: usize, fault: Fault) {
        let part = part.to_owned();
        self.faults.push(Box::new(move |request| {
            let hit = times > 0 && request.method == method && request.path.contains(&part);
            times -= usize::from(hit);
            hit.then_some(fault)
        }));
    }
}

pub async fn answer(world: Arc<Mutex<World>>, request: Request) -> Response {
    let fault = {
        let mut world = world.lock().unwrap();
        world.requests.push(request.clone());
        world.faults.iter_mut().find_map(|rule| rule(&request))
    };
    let work = || super::api::answer(&mut world.lock().unwrap(), &request);
    match fault {
        None => work(),
        Some(Fault::Status(status)) => Response::error(status, "Injected fault"),
        Some(Fault::Refusal(status, message)) => Response::error(status, message),
        Some(Fault::StatusAfterWork(status)) => {
            work();
            Response::error(status, "Server Error")
        }
        Some(Fault::SlowAnswer(delay)) => Response { delay, ..work() },
        Some(Fault::SlowWork(delay)) => {
            tokio::time::sleep(delay).await;
            work()
        }
        Some(Fault::SecondaryLimit(seconds)) => secondary_limit(seconds),
        Some(Fault::PrimaryLimit(seconds)) => {
            primary_limit(&request, chrono::Utc::now().timestamp() + seconds)
        }
    }
}

pub fn secondary_limit(seconds: u64) -> Response {
    Response::error(403, "You have exceeded a secondary rate limit.").with("retry-after", seconds)
}

/// GraphQL reports its primary limit with 200.
pub fn primary_limit(request: &Request, reset: i64) -> Response {
    let message = "API rate limit exceeded for installation.";
    let response = if request.path.ends_with("/graphql") {
        Response::json(
            200,
            json!({"errors": [{"type": "RATE_LIMITED", "message": message}]}),
        )
    } else {
        Response::error(403, message)
    };
    response
        .with("x-ratelimit-limit", 5000)
        .with("x-ratelimit-remaining", 0)
        .with("x-ratelimit-reset", reset)
}
