//! A proxy on loopback that breaks an operator's connection to the API server, on a test's orders.
//!
//! It ends the client's TLS, so that it can see and answer each request, and speaks TLS to the server. Headers pass
//! unchanged: give the operator `https://{proxy.addr()}`, `insecure-skip-tls-verify` and its usual token. It takes
//! plain HTTP on the same port.
//! [`Responder`] and [`Tunnel`] play the other servers that stand around a control plane.

mod connection;
mod fault;
mod forward;
mod request;
mod responder;
mod tls_front;
mod tunnel;

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc,
    },
    thread::{self, JoinHandle},
};

use tokio::{
    runtime,
    sync::{Notify, watch},
};
use tokio_rustls::TlsAcceptor;

pub use fault::{Fault, Injection};
pub use request::Seen;
pub use responder::{Asked, Responder};
pub use tls_front::TlsFront;
pub use tunnel::Tunnel;

/// A running proxy. It stops, and closes every connection, when dropped.
pub struct Proxy {
    addr: SocketAddr,
    shared: Arc<Shared>,
    runtime: runtime::Handle,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    tls: TlsAcceptor,
    upstream: forward::Upstream,
    seen: Mutex<Vec<Seen>>,
    rules: fault::Rules,
    offline: AtomicBool,
    /// A connection subscribes when it opens, so these reach only those that are open when they are sent.
    cut: watch::Sender<()>,
    stall: watch::Sender<()>,
    stop: Notify,
}

impl Proxy {
    /// Starts a proxy to `upstream`, whose certificate must chain to one in `ca_pem`.
    ///
    /// # Panics
    ///
    /// If `upstream` is not on loopback, `ca_pem` holds no certificate, or no port is free.
    pub fn start(upstream: SocketAddr, ca_pem: &[u8]) -> Self {
        assert!(upstream.ip().is_loopback(), "the proxy forwards only to loopback, not to {upstream}");
        let shared = Arc::new(Shared {
            tls: responder::self_signed().0.into(),
            upstream: forward::Upstream::new(upstream, ca_pem),
            seen: Mutex::default(),
            rules: fault::Rules::default(),
            offline: false.into(),
            cut: watch::Sender::new(()),
            stall: watch::Sender::new(()),
            stop: Notify::new(),
        });
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port on loopback");
        let addr = listener.local_addr().expect("a bound socket has an address");
        let runtime = runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
        let handle = runtime.handle().clone();
        let serving = connection::accept(listener, Arc::clone(&shared));
        let thread = thread::spawn(move || runtime.block_on(serving));
        Self { addr, shared, runtime: handle, thread: Some(thread) }
    }

    /// Where it listens.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Seen> {
        self.shared.seen.lock().unwrap().clone()
    }

    /// Closes every open connection, stalled ones too.
    pub fn cut(&self) {
        self.signal(&self.shared.cut);
    }

    /// Silences every open connection without closing it, as a load balancer does. New connections work.
    pub fn stall(&self) {
        self.signal(&self.shared.stall);
    }

    /// While offline, it has cut every connection and closes each new one unread.
    pub fn set_offline(&self, offline: bool) {
        self.shared.offline.store(offline, SeqCst);
        if offline {
            self.cut();
        }
    }

    /// Applies `fault` to the next `times` requests that match. The oldest injection that matches wins.
    pub fn inject(
        &self,
        matcher: impl Fn(&Seen) -> bool + Send + Sync + 'static,
        fault: Fault,
        times: usize,
    ) -> Injection {
        self.shared.rules.add(Box::new(matcher), fault, times)
    }

    /// Removes every injection and releases what they hold. The record of requests stays.
    pub fn clear(&self) {
        self.shared.rules.clear();
    }

    /// Returns once no connection can forward another byte without first seeing the signal.
    fn signal(&self, signal: &watch::Sender<()>) {
        signal.send_replace(());
        // The runtime has one thread, so when this task has run, whatever was running has yielded.
        let (ran, has_run) = mpsc::channel();
        self.runtime.spawn(async move { ran.send(()) });
        has_run.recv().expect("the proxy is running");
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.stop.notify_one();
        if let Some(thread) = self.thread.take() {
            // A panic on that thread has already been printed.
            let _ = thread.join();
        }
    }
}
