//! `HTTPS_PROXY` and `NO_PROXY`, for TcaplusDB and STS over TLS. Each proxy reaches only the test's simulator.

use std::{fs, net::TcpStream, process::Command};

use tcaplus_simulator::{EXCHANGE, Fate};
use tcaplus_testkit::proxy::{TlsFront, Tunnel};
use tcaplus_testkit::{Port, Process};

use super::{
    keyless::{keyless, spawn},
    *,
};

/// A simulator behind TLS.
struct Site {
    lab: Lab,
    cloud: Simulator,
    front: TlsFront,
    roots: String,
}

impl Site {
    fn new() -> Self {
        let (lab, cloud) = (Lab::shared(), Simulator::start());
        let front = TlsFront::start(cloud.addr());
        Self { roots: front.ca_pem.clone(), lab, cloud, front }
    }

    fn spawn(&self, variables: &[(&str, &str)]) -> Operator {
        let roots = self.lab.dir().join("roots.pem");
        fs::write(&roots, &self.roots).unwrap();
        let variables = [variables, &[("SSL_CERT_FILE", roots.to_str().unwrap())]].concat();
        spawn(&self.lab, Owned, &format!("https://{}", self.front.addr), "", &variables)
    }

    #[track_caller]
    fn await_unavailable(&self, part: &str) {
        let is_named =
            |(reason, message): (&str, &str)| reason == "CloudUnavailable" && message.contains(part);
        self.lab.await_status("t", |status| is_named(ready(status)));
    }

    #[track_caller]
    fn assert_no_password_is_shown(&self, operator: &Operator) {
        let shown =
            format!("{} {:?} {:?}", operator.log_text(), self.lab.list(Tcaplus), self.lab.list(Event));
        assert!(!shown.contains("hunter"), "the password is shown");
    }

    fn tinyproxy(&self, port: &Port) -> Process {
        let [config, hosts, log] =
            ["conf", "hosts", "log"].map(|end| self.lab.dir().join(format!("tinyproxy.{end}")));
        fs::write(&hosts, "^127\\.0\\.0\\.1$\n").unwrap();
        let settings = format!(
            "Listen 127.0.0.1\nPort {}\nAllow 127.0.0.1\nBasicAuth me hunter-2\nLogLevel Connect\n\
             ConnectPort {}\nFilter {hosts:?}\nFilterDefaultDeny Yes\n",
            port.addr().port(),
            self.front.addr.port()
        );
        fs::write(&config, settings).unwrap();
        let mut command = Command::new("tinyproxy");
        command.args(["-d", "-c"]).arg(config);
        let proxy = Process::spawn(command, &log).unwrap();
        proxy.wait_until(|| Ok(TcpStream::connect(port.addr())?)).unwrap();
        proxy
    }
}

#[test]
#[ignore = "needs tinyproxy on the path; .ci/run installs it"]
fn tinyproxy_carries_every_call_and_a_delete_that_it_missed_is_sent_later() {
    let (site, port) = (Site::new(), Port::reserve().unwrap());
    let (lab, cloud, proxy) = (&site.lab, &site.cloud, site.tinyproxy(&port));
    lab.add(Owned, "t", &version(1), keyless(GROUP));

    let operator = site.spawn(&[("HTTPS_PROXY", &format!("http://me:hunter-3@{}", port.addr()))]).ready();
    site.await_unavailable(&format!("STS: the proxy \"http://***@{}\" in HTTPS_PROXY", port.addr()));
    assert_eq!(cloud.call_count(), 0);
    site.assert_no_password_is_shown(&operator);
    operator.stop();

    let operator = site.spawn(&[("HTTPS_PROXY", &format!("http://me:hunter%2D2@{}", port.addr()))]).ready();
    lab.await_verdict("t", &version(1), Applied);
    cloud.intercept(|call| if call.action == "ModifyTables" { Fate::LoseReply } else { Fate::Serve });
    lab.submit("t", &version(2), Applied);
    lab.await_all_applied(1, &version(2));

    // The proxy goes after the delete is recorded, and before it is sent.
    operator.await_idle();
    let held = operator.proxy.inject(is_status_write, Fault::Hold, 1);
    lab.delete(Tcaplus, "t");
    until("the delete to be recorded", || held.hits() > 0);
    drop(proxy);
    held.release();
    site.await_unavailable("opened no tunnel: the connection was refused");
    assert_eq!(cloud.tables(GROUP).len(), 1);

    let _proxy = site.tinyproxy(&port);
    lab.await_gone(Tcaplus, "t");
    let changes = cloud.calls().into_iter().filter(|call| call.changes_tables()).map(|call| call.action);
    assert_eq!(Vec::from_iter(changes), ["CreateTables", "ModifyTables", "DeleteTables"]);
    site.assert_no_password_is_shown(&operator);
}

#[test]
fn a_proxy_is_used_unless_no_proxy_covers_the_endpoint() {
    let mut site = Site::new();
    let tunnel = Tunnel::start(site.front.addr);
    let over_tls = TlsFront::start(tunnel.addr);
    site.roots += &over_tls.ca_pem;
    site.lab.add(Owned, "t", &version(1), keyless(GROUP));
    let cases = [
        ("HTTPS_PROXY", format!("http://me:hunter2@{}", tunnel.addr), ".svc,", true),
        ("https_proxy", format!("https://{}", over_tls.addr), "", true),
        ("HTTPS_PROXY", format!("http://{}", tunnel.addr), ".svc, 127.0.0.0/8", false),
    ];
    for (step, (name, url, no_proxy, is_proxied)) in cases.into_iter().enumerate() {
        let before = site.cloud.call_count();
        let operator = site.spawn(&[(name, &url), ("NO_PROXY", no_proxy)]).ready();
        site.lab.submit("t", &version(step + 1), Applied);
        operator.stop();
        let calls = site.cloud.calls_after(before);
        let alone = calls.iter().filter(|call| call.is_write || call.action == EXCHANGE).count();
        let tunnels = tunnel.take_requests().len();
        assert!(if is_proxied { tunnels > alone } else { tunnels == 0 }, "{url}: {tunnels} tunnels");
        site.assert_no_password_is_shown(&operator);
    }
}

#[test]
fn a_proxy_that_is_wrong_or_down_never_leads_to_a_direct_call() {
    let (site, closed) = (Site::new(), Port::reserve().unwrap());
    site.lab.add_credentials();
    site.lab.add(Owned, "t", &version(1), spec(json!({})));
    let operator = site.spawn(&[("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:port"), ("RUST_LOG", "warn")]);
    assert_eq!((operator.exit().code(), operator.log_text().lines().count()), (Some(1), 1));
    assert_has!(operator.log_text(), "HTTPS_PROXY is", "***@127.0.0.1:***");
    site.assert_no_password_is_shown(&operator);

    let operator = site.spawn(&[("HTTPS_PROXY", &format!("me:hunter2@{}", closed.addr()))]).ready();
    site.await_unavailable("in HTTPS_PROXY opened no tunnel: the connection was refused");
    site.assert_no_password_is_shown(&operator);
    assert_eq!(site.cloud.call_count(), 0);
}
