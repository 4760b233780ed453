//! TLS in front of a server that has none.

use std::net::SocketAddr;

use tokio::{io::copy_bidirectional, net::TcpStream, runtime};
use tokio_rustls::TlsAcceptor;

use super::responder::{listen, self_signed};

/// Ends TLS and passes the bytes on, until the process ends.
pub struct TlsFront {
    /// Where it listens.
    pub addr: SocketAddr,
    /// Its certificate, which is its own authority.
    pub ca_pem: String,
}

impl TlsFront {
    /// Starts one on a free port.
    ///
    /// # Panics
    ///
    /// If `upstream` is not on loopback.
    pub fn start(upstream: SocketAddr) -> Self {
        assert!(upstream.ip().is_loopback(), "the front leads only to loopback, not to {upstream}");
        let (tls, ca_pem) = self_signed();
        let addr = listen(move |client| {
            client.set_nonblocking(true)?;
            runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
                let mut client = TlsAcceptor::from(tls.clone()).accept(TcpStream::from_std(client)?).await?;
                copy_bidirectional(&mut client, &mut TcpStream::connect(upstream).await?).await.map(drop)
            })
        });
        Self { addr, ca_pem }
    }
}
