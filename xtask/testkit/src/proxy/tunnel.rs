//! A proxy as `HTTPS_PROXY` names one.

use std::{
    io::{self, BufReader, Write},
    net::{Shutdown, SocketAddr, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use super::responder::{listen, read_head};

/// Joins every `CONNECT` to one server, whichever host it names.
pub struct Tunnel {
    /// Where it listens.
    pub addr: SocketAddr,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Tunnel {
    /// Starts one on a free port.
    ///
    /// # Panics
    ///
    /// If `upstream` is not on loopback.
    pub fn start(upstream: SocketAddr) -> Self {
        assert!(upstream.ip().is_loopback(), "the tunnel leads only to loopback, not to {upstream}");
        let heads = Arc::new(Mutex::new(Vec::new()));
        let seen = heads.clone();
        let addr = listen(move |mut client| {
            let mut from_client = BufReader::new(client.try_clone()?);
            let head = read_head(&mut from_client)?;
            seen.lock().unwrap().push(head);
            let mut server = TcpStream::connect(upstream)?;
            let mut to_server = server.try_clone()?;
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            thread::spawn(move || {
                io::copy(&mut from_client, &mut to_server).and(to_server.shutdown(Shutdown::Both))
            });
            io::copy(&mut server, &mut client).and(client.shutdown(Shutdown::Both))
        });
        Self { addr, heads }
    }

    /// The line and headers of every request since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.heads.lock().unwrap())
    }
}
