use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;

use anyhow::{Context, Result};

/// Below the range from which the kernel hands out ports, so no connection takes one by chance.
const CANDIDATES: Range<u16> = 20_000..30_000;

/// A loopback TCP port for a child to listen on, which no other `Port` in any process has.
#[derive(Debug)]
pub struct Port {
    addr: SocketAddr,
    /// The UDP port of the same number is the lock: it leaves the TCP port free, and ends with its process.
    _lock: UdpSocket,
}

impl Port {
    /// Reserves a free port until the value is dropped.
    pub fn reserve() -> Result<Self> {
        let attempts = std::iter::repeat_with(|| Self::try_reserve(fastrand::u16(CANDIDATES)));
        attempts
            .take(1000)
            .flatten()
            .next()
            .with_context(|| format!("no free loopback port in {CANDIDATES:?}"))
    }

    fn try_reserve(number: u16) -> Option<Self> {
        let addr = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
        let lock = UdpSocket::bind(addr).ok()?;
        TcpListener::bind(addr).ok()?;
        Some(Self { addr, _lock: lock })
    }

    /// The address to listen on.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_port_is_not_given_out_again() {
        let port = Port::reserve().unwrap();
        assert!(Port::try_reserve(port.addr().port()).is_none());
    }

    #[test]
    fn a_port_in_use_is_passed_over() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        assert!(Port::try_reserve(listener.local_addr().unwrap().port()).is_none());
    }
}
