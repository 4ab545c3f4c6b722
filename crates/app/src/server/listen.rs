//! Accepts connections, with the bounds that `axum::serve` lacks: how many, and how slow.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};

const MAX_CONNECTIONS: u32 = 512;
const HEADER_TIME: Duration = Duration::from_secs(10);
/// While all places are taken, a connection that has brought no good signature in this time gives up its own.
const CROWDED_TIME: Duration = Duration::from_secs(3);
const READ_BUFFER: usize = 32 << 10;

/// Set once a connection has brought a good signature. Every request carries its connection's.
#[derive(Clone, Default)]
pub struct Signed(pub Arc<OnceLock<()>>);

/// Returns once `stop` is set and the requests under way are answered.
pub async fn listen(listener: TcpListener, router: axum::Router, mut stop: watch::Receiver<bool>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    loop {
        let accept = async {
            (
                places.clone().acquire_owned().await,
                listener.accept().await,
            )
        };
        let (place, accepted) = tokio::select! {
            accepted = accept => accepted,
            _ = stop.wait_for(|stop| *stop) => break,
        };
        match accepted {
            Ok((stream, _)) => {
                let connection = converse(stream, router.clone(), places.clone(), stop.clone());
                tokio::spawn(connection.map(|()| drop(place)));
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    drop(places.acquire_many(MAX_CONNECTIONS).await);
}

async fn converse(
    stream: TcpStream,
    router: axum::Router,
    places: Arc<Semaphore>,
    mut stop: watch::Receiver<bool>,
) {
    stream.set_nodelay(true).ok();
    let signed = Signed::default();
    let (router, mark) = (TowerToHyperService::new(router), signed.clone());
    let service = service_fn(move |mut request: http::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(mark.clone());
        router.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIME)
        .max_buf_size(READ_BUFFER)
        // Idle connections must not hold the places that new ones need.
        .keep_alive(places.available_permits() > MAX_CONNECTIONS as usize / 2)
        .serve_connection(TokioIo::new(stream), service);
    let crowded_out = async {
        loop {
            tokio::time::sleep(CROWDED_TIME).await;
            if places.available_permits() == 0 && signed.0.get().is_none() {
                break;
            }
        }
    };
    tokio::pin!(connection);
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        () = crowded_out => return,
        _ = stop.wait_for(|stop| *stop) => connection.as_mut().graceful_shutdown(),
    }
    connection.await.ok();
}
