//! Each fault, as the client and the server see it.

mod peers;

use std::time::Duration;

use peers::{Client, Server, eventually};
use serde_json::Value;
use tcaplus_testkit::proxy::{Fault, Proxy, Seen};

const WATCH: &str = "GET /things?&watch=true";

fn start() -> (Server, Proxy) {
    let server = Server::start();
    let proxy = Proxy::start(server.addr, server.ca_pem.as_bytes());
    (server, proxy)
}

fn ask(proxy: &Proxy, line: &str) -> Client {
    Client::ask(proxy.addr(), line)
}

fn assert_works(proxy: &Proxy) {
    assert!(ask(proxy, "GET /ok").reply().starts_with("HTTP/1.1 201"));
}

fn watch(proxy: &Proxy) -> Client {
    let mut client = ask(proxy, WATCH);
    assert!(client.reply().starts_with("HTTP/1.1 200"));
    client
}

fn json(reply: &str) -> Value {
    serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[test]
fn a_request_passes_whole_and_is_recorded() {
    let (_server, proxy) = start();
    let echo = ask(&proxy, "PATCH /things/a?force=true").reply();
    assert!(
        echo.contains("PATCH /things/a?force=true") && echo.contains("Bearer t") && echo.ends_with("body")
    );

    let [seen] = &proxy.requests()[..] else { panic!("expected one request") };
    assert_eq!((&*seen.path, &*seen.query, seen.status), ("/things/a", "force=true", Some(201)));
    assert!(seen.is_write() && !seen.is_watch());
}

#[test]
fn a_watch_streams_until_it_is_cut() {
    let (server, proxy) = start();
    let mut client = watch(&proxy);
    for event in ["event 1", "event 2"] {
        server.emit(event);
        assert_eq!(client.event(), event);
    }
    proxy.cut();
    server.emit("event 3");
    assert_eq!(client.rest().trim(), "");
    assert_works(&proxy);
}

#[test]
fn a_stall_silences_open_connections_and_spares_new_ones() {
    let (server, proxy) = start();
    let (mut stalled, mut idle) = (watch(&proxy), ask(&proxy, "GET /first"));
    idle.reply();
    proxy.stall();
    idle.send("GET /swallowed");

    let mut fresh = watch(&proxy);
    server.emit("event");
    assert_eq!(fresh.event(), "event");
    assert!(stalled.is_waiting() && idle.is_waiting());

    proxy.cut();
    assert_eq!(stalled.rest() + &idle.rest(), "");
    assert!(!server.paths().contains(&"/swallowed".to_owned()));
}

#[test]
fn offline_cuts_and_refuses_until_it_ends() {
    let (_server, proxy) = start();
    let open = watch(&proxy);
    proxy.set_offline(true);
    assert_eq!(open.rest() + &ask(&proxy, "GET /refused").rest(), "");
    proxy.set_offline(false);
    assert_works(&proxy);
}

#[test]
fn a_status_is_injected_so_many_times_into_matching_requests() {
    let (server, proxy) = start();
    let injection = proxy.inject(Seen::is_write, Fault::Status(429), 2);
    assert_works(&proxy);
    for _ in 0..2 {
        let reply = ask(&proxy, "POST /refused").reply();
        assert!(reply.starts_with("HTTP/1.1 429") && reply.contains("retry-after: 1"));
        assert_eq!(json(&reply)["reason"], "TooManyRequests");
    }
    ask(&proxy, "POST /third").reply();
    assert_eq!(injection.hits(), 2);
    assert_eq!(server.paths(), ["/ok", "/third"]);
}

#[test]
fn a_watch_can_expire_or_end_at_once() {
    let (_server, proxy) = start();
    proxy.inject(Seen::is_watch, Fault::GoneInStream, 1);
    proxy.inject(Seen::is_watch, Fault::EmptyStream, 1);
    let (gone, empty) = (ask(&proxy, WATCH).reply(), ask(&proxy, WATCH).reply());
    assert!(gone.starts_with("HTTP/1.1 200") && empty.starts_with("HTTP/1.1 200"));
    assert_eq!((&json(&gone)["type"], &json(&gone)["object"]["code"]), (&"ERROR".into(), &410.into()));
    assert!(empty.contains("content-length: 0"));
}

#[test]
fn a_lost_reply_reached_the_server_and_a_cut_request_did_not() {
    let (server, proxy) = start();
    proxy.inject(|seen| seen.path == "/cut", Fault::Cut, 1);
    proxy.inject(|seen| seen.path == "/lost", Fault::LoseReply, 1);
    assert_eq!(ask(&proxy, "PUT /cut").rest() + &ask(&proxy, "PUT /lost").rest(), "");
    assert_eq!(server.paths(), ["/lost"]);
    assert_eq!(proxy.requests().iter().map(|seen| seen.status).collect::<Vec<_>>(), [None, Some(201)]);
}

#[test]
fn a_held_request_goes_on_when_released() {
    let (server, proxy) = start();
    let hold = proxy.inject(Seen::is_write, Fault::Hold, 1);
    let mut held = ask(&proxy, "PUT /held");
    eventually(|| hold.hits() == 1);
    assert_works(&proxy);
    hold.release();
    held.reply();
    assert_eq!(server.paths(), ["/ok", "/held"]);
}

#[test]
fn a_held_stream_loses_nothing() {
    let (server, proxy) = start();
    proxy.inject(Seen::is_watch, Fault::HoldReply, 1);
    let mut held = ask(&proxy, WATCH);
    eventually(|| proxy.requests().iter().any(|seen| seen.status == Some(200)));
    server.emit("event");
    assert_works(&proxy);
    assert!(held.is_waiting());
    proxy.clear();
    assert_eq!(held.event(), "event");
}

#[test]
fn hung_and_delayed_requests_wait_while_others_pass() {
    for fault in [Fault::Hang, Fault::Delay(Duration::from_secs(3600))] {
        let (server, proxy) = start();
        let injection = proxy.inject(|_| true, fault, usize::MAX);
        let mut waiting = ask(&proxy, "GET /waiting");
        eventually(|| injection.hits() == 1);
        injection.remove();
        assert_works(&proxy);
        assert!(waiting.is_waiting());
        drop(proxy);
        assert_eq!(waiting.rest(), "");
        assert_eq!(server.paths(), ["/ok"]);
    }
}

#[test]
fn a_delayed_request_arrives() {
    let (_server, proxy) = start();
    let delay = proxy.inject(|_| true, Fault::Delay(Duration::from_millis(5)), 1);
    assert_works(&proxy);
    assert_eq!(delay.hits(), 1);
}

#[test]
fn a_server_with_another_certificate_gets_nothing() {
    let (server, stranger) = (Server::start(), Server::start());
    let proxy = Proxy::start(server.addr, stranger.ca_pem.as_bytes());
    assert_eq!(ask(&proxy, "GET /secret").rest(), "");
    assert!(server.paths().is_empty());
}
