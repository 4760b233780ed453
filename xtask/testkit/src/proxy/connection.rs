//! The client's side: accepting connections, and cutting or stalling them.

use std::sync::{Arc, atomic::Ordering::SeqCst};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io,
    net::{TcpListener, TcpStream},
};

use super::{Shared, forward};

/// The first byte that a TLS client sends.
const HANDSHAKE: u8 = 0x16;

pub(crate) async fn accept(listener: std::net::TcpListener, shared: Arc<Shared>) {
    listener.set_nonblocking(true).expect("a socket can be made non-blocking");
    let listener = TcpListener::from_std(listener).expect("the runtime takes the socket");
    loop {
        let accepted = tokio::select! {
            () = shared.stop.notified() => return,
            accepted = listener.accept() => accepted,
        };
        match accepted {
            Ok((stream, _)) => drop(tokio::spawn(serve(stream, Arc::clone(&shared)))),
            Err(error) => eprintln!("fault-proxy: cannot accept a connection: {error}"),
        }
    }
}

fn serve(mut stream: TcpStream, shared: Arc<Shared>) -> impl Future<Output = ()> {
    // Before the task first runs, so that no signal falls between accepting and subscribing.
    let (mut cut, mut stall) = (shared.cut.subscribe(), shared.stall.subscribe());
    async move {
        if shared.offline.load(SeqCst) || stream.set_nodelay(true).is_err() {
            return;
        }
        tokio::select! {
            biased;
            _ = cut.changed() => return,
            _ = stall.changed() => {}
            _ = converse(&mut stream, &shared) => return,
        }
        // Stalled: swallow whatever the client sends, until it gives up.
        let mut sink = io::sink();
        tokio::select! {
            _ = cut.changed() => {}
            _ = io::copy(&mut stream, &mut sink) => {}
        }
    }
}

async fn converse(stream: &mut TcpStream, shared: &Arc<Shared>) -> io::Result<()> {
    let service = service_fn(|request| forward::answer(Arc::clone(shared), request));
    let (http, mut first) = (http1::Builder::new(), [0]);
    stream.peek(&mut first).await?;
    match first {
        [HANDSHAKE] => http.serve_connection(TokioIo::new(shared.tls.accept(stream).await?), service).await,
        _ => http.serve_connection(TokioIo::new(stream), service).await,
    }
    .map_err(io::Error::other)
}
