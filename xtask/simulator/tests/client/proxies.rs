//! Calls through a proxy. Each proxy here leads to the test's own simulator, or nowhere.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use tcaplus_simulator::Fate;
use tcaplus_tencent::{Error, Proxy};
use tcaplus_testkit::proxy::Tunnel;

use super::*;

fn through(simulator: &Simulator, proxy: &str) -> Settings {
    let direct = settings(simulator);
    Settings { endpoint: direct.endpoint.with_proxy(Proxy::parse("HTTPS_PROXY", proxy).unwrap()), ..direct }
}

fn group(settings: Settings) -> Group {
    client(settings).group(credentials(), location("1"))
}

/// Hands the first connection to `serve`, and returns the address.
fn serve_once(serve: impl FnOnce(TcpStream) -> io::Result<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let addr = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        let (client, _) = listener.accept()?;
        drop(listener);
        serve(client)
    });
    addr
}

#[tokio::test]
async fn a_write_has_a_tunnel_of_its_own_and_is_sent_once() {
    let simulator = Simulator::start();
    let tunnel = Tunnel::start(simulator.addr());
    let group = group(through(&simulator, &format!("http://me:p%2Fa@ss@{}", tunnel.addr)));
    task(create(&group, "players").await);
    let tables = group.list_live(usize::MAX).await.unwrap();
    tunnel.take_requests();

    simulator.intercept(|_| Fate::LoseReply);
    assert!(group.submit(Request::Recycle(&[&tables[0]])).await.unwrap_err().may_have_happened());
    let [head] = &tunnel.take_requests()[..] else { panic!("expected one tunnel") };
    assert!(head.starts_with(&format!("CONNECT {} ", simulator.addr())), "{head}");
    assert!(head.contains(&BASE64_STANDARD.encode("me:p/a@ss")), "{head}");
    assert_eq!((simulator.recycled("1").len(), simulator.erased("1").len()), (1, 0));
}

#[tokio::test]
async fn a_tunnel_that_never_opened_has_sent_nothing() {
    let simulator = Simulator::start();
    for (answer, problem) in [
        (Some("HTTP/1.1 407 -\r\n\r\n"), "it wants another user or password"),
        (Some("HTTP/1.1 502 -\r\n\r\n"), "it refused the login or the destination, or cannot reach that"),
        (Some("HTTP/1.1 2"), "the network failed"),
        (None, "it timed out"),
    ] {
        let addr = serve_once(move |mut client| {
            let lines = BufReader::new(client.try_clone()?).lines().map_while(Result::ok);
            // The silent one reads until the client gives up.
            lines.take_while(|line| answer.is_none() || !line.is_empty()).for_each(drop);
            client.write_all(answer.unwrap_or_default().as_bytes())
        });
        let mut settings = through(&simulator, &format!("me:hunter2@{addr}"));
        if answer.is_none() {
            settings.timeout = Duration::from_millis(100);
        }
        let tencent = Tencent::new(settings, Arc::new(|| true));
        let error =
            tencent.group(credentials(), location("1")).verify(&file(&proto("t", ""))).await.unwrap_err();
        let expected = format!("the proxy \"http://***@{addr}\" in HTTPS_PROXY opened no tunnel: {problem}");
        assert_eq!(error, Error::NoTunnel(expected));
        assert!(error.is_transient() && !error.may_have_happened());
    }
    assert_eq!(simulator.call_count(), 0);
}

#[tokio::test]
async fn the_fence_is_asked_once_the_tunnel_is_open() {
    let simulator = Simulator::start();
    let tunnel = Tunnel::start(simulator.addr());
    let settings = through(&simulator, &tunnel.addr.to_string());
    let fenced = Tencent::new(settings, Arc::new(move || tunnel.take_requests().is_empty()));
    let sent = fenced.group(credentials(), location("1")).verify(&file(&proto("t", ""))).await;
    assert_eq!((sent.unwrap_err(), simulator.call_count()), (Error::Fenced, 0));
}

#[tokio::test]
async fn a_socks5_proxy_serves_too() {
    let simulator = Simulator::start();
    let upstream = simulator.addr();
    let addr = serve_once(move |mut client| {
        client.read_exact(&mut [0; 3])?;
        client.write_all(&[5, 0])?;
        let mut request = [0; 10];
        client.read_exact(&mut request)?;
        assert_eq!(request[..], [&[5, 1, 0, 1, 127, 0, 0, 1][..], &upstream.port().to_be_bytes()].concat());
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        let mut server = TcpStream::connect(upstream)?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut server, &mut client).map(drop)
    });
    let (group, file) = (group(through(&simulator, &format!("socks5://{addr}"))), file(&proto("t", "")));
    group.verify(&file).await.unwrap();
    // It served one connection and has gone.
    assert!(matches!(group.verify(&file).await, Err(Error::NoTunnel(_))));
    assert_eq!(simulator.call_count(), 1);
}
