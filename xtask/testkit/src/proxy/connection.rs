//! The client's side: accepting connections, and cutting or stalling them.

use std::sync::{Arc, atomic::Ordering::SeqCst};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io,
    net::{TcpListener, TcpStream},
};

use super::{Shared, forward};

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
        let service = service_fn(|request| forward::answer(Arc::clone(&shared), request));
        tokio::select! {
            biased;
            _ = cut.changed() => return,
            _ = stall.changed() => {}
            _ = http1::Builder::new().serve_connection(TokioIo::new(&mut stream), service) => return,
        }
        // Stalled: swallow whatever the client sends, until it gives up.
        let mut sink = io::sink();
        tokio::select! {
            _ = cut.changed() => {}
            _ = io::copy(&mut stream, &mut sink) => {}
        }
    }
}
