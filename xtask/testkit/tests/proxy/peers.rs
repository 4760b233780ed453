//! The two ends of a test: a small TLS server, and a client that shows exactly what arrives.

use std::{
    io::{self, BufRead, BufReader, ErrorKind, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivateKeyDer};

const PATIENCE: Duration = Duration::from_secs(60);

pub fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never held");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Echoes each request as its reply's body, except that a watch gets whatever is emitted.
pub struct Server {
    pub addr: SocketAddr,
    pub ca_pem: String,
    state: Arc<Mutex<Journal>>,
}

#[derive(Default)]
struct Journal {
    paths: Vec<String>,
    watches: Vec<mpsc::Sender<String>>,
}

impl Server {
    pub fn start() -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        #[allow(deprecated, reason = "the project uses ring")]
        let tls = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![identity.cert.der().clone()], key).unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { addr: listener.local_addr().unwrap(), ca_pem: identity.cert.pem(), state: Arc::default() };
        let state = Arc::clone(&server.state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let stream = StreamOwned::new(ServerConnection::new(Arc::clone(&tls)).unwrap(), stream);
                let state = Arc::clone(&state);
                thread::spawn(move || serve(BufReader::new(stream), &state));
            }
        });
        server
    }

    pub fn paths(&self) -> Vec<String> {
        self.state.lock().unwrap().paths.clone()
    }

    pub fn emit(&self, event: &str) {
        self.state.lock().unwrap().watches.retain(|watch| watch.send(event.to_owned()).is_ok());
    }
}

fn serve(mut stream: BufReader<impl Read + Write>, state: &Mutex<Journal>) -> io::Result<()> {
    loop {
        let request = read_message(&mut stream)?;
        let path = request.split(' ').nth(1).unwrap();
        state.lock().unwrap().paths.push(path.to_owned());
        let stream = stream.get_mut();
        if path.contains("watch=true") {
            let (watch, events) = mpsc::channel();
            state.lock().unwrap().watches.push(watch);
            stream.write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")?;
            return events
                .iter()
                .try_for_each(|event| write!(stream, "{:x}\r\n{event}\n\r\n", event.len() + 1));
        }
        write!(stream, "HTTP/1.1 201 Created\r\ncontent-length: {}\r\n\r\n{request}", request.len())?;
    }
}

/// A message's head, and its body if that has a length.
fn read_message(stream: &mut impl BufRead) -> io::Result<String> {
    let mut message = String::new();
    while !message.ends_with("\r\n\r\n") {
        if stream.read_line(&mut message)? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
    }
    let length = message.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.take(length.unwrap_or(0)).read_to_string(&mut message)?;
    Ok(message)
}

pub struct Client(BufReader<TcpStream>);

impl Client {
    /// Opens a connection and sends a request on it.
    pub fn ask(addr: SocketAddr, line: &str) -> Self {
        let stream = TcpStream::connect(addr).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut client = Self(BufReader::new(stream));
        client.send(line);
        client
    }

    pub fn send(&mut self, line: &str) {
        let request = format!("{line} HTTP/1.1\r\nauthorization: Bearer t\r\ncontent-length: 4\r\n\r\nbody");
        // If the proxy has closed the connection, the next read says so.
        let _ = self.0.get_mut().write_all(request.as_bytes());
    }

    pub fn reply(&mut self) -> String {
        read_message(&mut self.0).unwrap()
    }

    /// The next chunk of a stream, skipping the lines that frame it.
    pub fn event(&mut self) -> String {
        (&mut self.0).lines().map(Result::unwrap).find(|line| line.starts_with("event")).unwrap()
    }

    /// Waits for the connection to close, and returns what was left to read.
    pub fn rest(mut self) -> String {
        let mut rest = String::new();
        if let Err(error) = self.0.read_to_string(&mut rest) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset);
        }
        rest
    }

    /// Whether it is open, with nothing to read.
    pub fn is_waiting(&mut self) -> bool {
        self.0.get_ref().set_nonblocking(true).unwrap();
        let waiting = self.0.fill_buf().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        self.0.get_ref().set_nonblocking(false).unwrap();
        waiting
    }
}
