//! `/healthz`, `/readyz` and `/metrics`.

use std::{
    cell::Cell,
    collections::VecDeque,
    convert::Infallible,
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    rc::Rc,
    time::Duration,
};

use http::{Response, StatusCode, header::CONTENT_TYPE};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    net::{TcpListener, TcpSocket},
    task::{JoinHandle, spawn_local, yield_now},
    time,
};

const CONNECTION_DEADLINE: Duration = Duration::from_secs(10);
/// A request's line and headers, with room for a scraper's bearer token.
const HEAD_BYTES: usize = 16 << 10;
const MOST_CONNECTIONS: usize = 64;
const TEXT: &str = "text/plain; charset=utf-8";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// `[::]` stands for every address of both families, or of IPv4 alone on a node without IPv6.
pub async fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    listen_with(address, TcpSocket::new_v6).await
}

async fn listen_with(address: SocketAddr, ipv6: fn() -> io::Result<TcpSocket>) -> io::Result<TcpListener> {
    if address.ip() != Ipv6Addr::UNSPECIFIED {
        return TcpListener::bind(address).await;
    }
    let both = ipv6().and_then(|socket| {
        // The default is a setting of the node.
        socket2::SockRef::from(&socket).set_only_v6(false)?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(128)
    });
    match both {
        Err(error) if error.kind() != io::ErrorKind::AddrInUse => {
            TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).await
        }
        both => both,
    }
}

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

#[cfg(test)]
mod tests {
    use std::net::{IpAddr, TcpStream};

    use super::*;

    #[tokio::test]
    async fn every_address_means_each_family_that_the_node_has() {
        let everywhere = (Ipv6Addr::UNSPECIFIED, 0).into();
        let answers = |listener: &TcpListener| {
            [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()]
                .map(|ip| TcpStream::connect((ip, listener.local_addr().unwrap().port())).is_ok())
        };
        let has_ipv6 = std::net::TcpListener::bind("[::1]:0").is_ok();
        assert_eq!(answers(&listen(everywhere).await.unwrap()), [true, has_ipv6]);
        let without_ipv6 = listen_with(everywhere, || Err(io::ErrorKind::Unsupported.into())).await.unwrap();
        assert!(without_ipv6.local_addr().unwrap().is_ipv4());
        TcpStream::connect((Ipv4Addr::LOCALHOST, without_ipv6.local_addr().unwrap().port())).unwrap();
    }
}
