use tcaplus_testkit::proxy::Tunnel;

use super::*;

#[test]
fn https_proxy_and_no_proxy_are_honoured() {
    let desk = Desk::new();
    let (server, user) = (desk.lab.bed.cluster.addr(), json!({ "token": desk.token }));
    let tunnel = Tunnel::start(server);
    let url = format!("http://me:p%40ss@{}", tunnel.addr);
    let proxied = || {
        let requests = tunnel.take_requests();
        assert!(!requests.is_empty());
        requests
            .iter()
            .for_each(|head| assert_has!(head, "CONNECT 0.0.0.0:", BASE64_STANDARD.encode("me:p@ss")));
    };
    let direct = || assert_eq!(tunnel.take_requests(), [""; 0]);

    // Loopback is never proxied. This address is not loopback, and still leads to this machine.
    let mut remote =
        json!({ "server": format!("https://0.0.0.0:{}", server.port()), "tls-server-name": "localhost" });
    let kubeconfig = desk.save(&desk.config(user.clone(), remote.clone()));
    desk.works_with(&kubeconfig, &[("HTTPS_PROXY", &url), ("NO_PROXY", ".svc,")], proxied);
    desk.works_with(&kubeconfig, &[("https_proxy", &url), ("no_proxy", ".svc, 0.0.0.0/8")], direct);
    desk.fails(&kubeconfig, &[("HTTPS_PROXY", "ftp://me:hunter2@127.0.0.1")], "HTTPS_PROXY");
    let closed = tcaplus_testkit::Port::reserve().unwrap();
    desk.fails(
        &kubeconfig,
        &[("HTTPS_PROXY", &format!("me:hunter2@{}", closed.addr()))],
        "through the proxy",
    );

    desk.works_with(&desk.save(&desk.plain()), &[("HTTPS_PROXY", &url)], direct);
    remote["proxy-url"] = url.as_str().into();
    desk.works_with(&desk.save(&desk.config(user, remote)), &[("NO_PROXY", "*")], proxied);
}
