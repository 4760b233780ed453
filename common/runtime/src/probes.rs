//! `/healthz`, `/readyz` and `/metrics`.

use std::{cell::Cell, collections::VecDeque, convert::Infallible, rc::Rc, time::Duration};

use http::{Response, StatusCode, header::CONTENT_TYPE};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    net::TcpListener,
    task::{JoinHandle, spawn_local, yield_now},
    time,
};

const CONNECTION_DEADLINE: Duration = Duration::from_secs(10);
/// A request's line and headers, with room for a scraper's bearer token.
const HEAD_BYTES: usize = 16 << 10;
const MOST_CONNECTIONS: usize = 64;
const TEXT: &str = "text/plain; charset=utf-8";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Runs on the thread that reconciles, so an answer from `/healthz` shows that the thread is not stuck.
pub async fn serve(
    listener: TcpListener,
    metrics: impl Fn() -> String + Clone + 'static,
    ready: Rc<Cell<bool>>,
) {
    let mut open = VecDeque::<JoinHandle<_>>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely out of file descriptors, which spinning would not cure.
            time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (metrics, ready) = (metrics.clone(), ready.clone());
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), &metrics, ready.get())))
        });
        let connection = http1::Builder::new()
            .keep_alive(false)
            .max_buf_size(HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        // The oldest makes room. Were the newest refused, idle clients could fail the kubelet's probes.
        open.retain(|connection| !connection.is_finished());
        if open.len() == MOST_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
        }
        open.push_back(spawn_local(time::timeout(CONNECTION_DEADLINE, connection)));
        // Lets it be answered before a flood of later ones pushes it out.
        yield_now().await;
    }
}

fn answer(path: &str, metrics: impl Fn() -> String, ready: bool) -> Response<String> {
    let (status, content_type, body) = match path {
        "/metrics" => (StatusCode::OK, OPEN_METRICS, metrics()),
        "/readyz" if !ready => (StatusCode::SERVICE_UNAVAILABLE, TEXT, "starting or stopping\n".into()),
        "/healthz" | "/readyz" => (StatusCode::OK, TEXT, "ok\n".into()),
        _ => (StatusCode::NOT_FOUND, TEXT, "try /metrics, /healthz or /readyz\n".into()),
    };
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, content_type)
        .body(body)
        .expect("the headers are constants")
}
