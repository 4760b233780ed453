//! A small HTTPS server on loopback, to play an admission webhook or an OIDC issuer.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivateKeyDer};
use serde_json::Value;

/// A request to a [`Responder`].
pub struct Asked {
    /// The responder's own URL.
    pub url: String,
    /// The request line and the headers.
    pub head: String,
    /// The body.
    pub body: String,
}

/// Answers each request with a status code and JSON, until the process ends.
pub struct Responder {
    /// `https://127.0.0.1:PORT`.
    pub url: String,
    /// Its certificate, which is its own authority.
    pub ca_pem: String,
}

impl Responder {
    /// Starts one on a free port.
    pub fn start(answer: impl Fn(&Asked) -> (u16, Value) + Send + Sync + 'static) -> Self {
        let (tls, ca_pem) = self_signed();
        let addr = listen(move |stream| {
            let url = format!("https://{}", stream.local_addr()?);
            let session = ServerConnection::new(tls.clone()).map_err(io::Error::other)?;
            let mut stream = BufReader::new(StreamOwned::new(session, stream));
            let head = read_head(&mut stream)?;
            let length =
                head.to_lowercase().lines().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
            let mut body = String::new();
            stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut body)?;

            let (code, reply) = answer(&Asked { url, head, body });
            let reply = reply.to_string();
            let headers = format!("content-type: application/json\r\ncontent-length: {}", reply.len());
            write!(stream.get_mut(), "HTTP/1.1 {code} -\r\nconnection: close\r\n{headers}\r\n\r\n{reply}")?;
            stream.get_mut().flush()
        });
        Self { url: format!("https://{addr}"), ca_pem }
    }
}

/// The TLS of a server on 127.0.0.1, and its certificate.
pub(crate) fn self_signed() -> (Arc<ServerConfig>, String) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).expect("a certificate");
    let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "the project uses ring")]
    let tls = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().expect("ring supports them").with_no_client_auth();
    let tls = Arc::new(tls.with_single_cert(vec![identity.cert.der().clone()], key).expect("they match"));
    (tls, identity.cert.pem())
}

/// Serves each connection to a free port on a thread of its own.
pub(crate) fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> SocketAddr {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port on loopback");
    let (addr, serve) = (listener.local_addr().expect("a bound socket has an address"), Arc::new(serve));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            thread::spawn(move || serve(stream));
        }
    });
    addr
}

pub(crate) fn read_head(stream: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}
