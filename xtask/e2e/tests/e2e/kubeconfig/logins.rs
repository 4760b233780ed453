use std::sync::{Arc, Mutex};

use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use tcaplus_testkit::proxy::Responder;

use super::*;

const EXEC: &str = "client.authentication.k8s.io/v1";

impl Desk {
    /// A user whose plugin counts its runs, waits while the file `stuck` exists, and prints the file `credential`.
    fn exec_user(&self) -> Value {
        let script = r#"cd "$DIR"; echo "$KUBERNETES_EXEC_INFO" >>runs; while [ -e stuck ]; do sleep 0.1; done; cat credential"#;
        let env =
            json!([{ "name": "DIR", "value": self.lab.dir() }, { "name": "PATH", "value": "/usr/bin:/bin" }]);
        json!({ "exec": {
            "apiVersion": EXEC, "command": "/bin/sh", "args": ["-c", script], "env": env,
            "interactiveMode": "IfAvailable", "provideClusterInfo": true,
        } })
    }

    fn issue(&self, status: Value) {
        self.write(
            "credential",
            json!({ "apiVersion": EXEC, "kind": "ExecCredential", "status": status }).to_string(),
        );
    }

    fn take_runs(&self) -> Vec<Value> {
        let runs = std::fs::read_to_string(self.path("runs")).unwrap_or_default();
        self.write("runs", "");
        serde_json::Deserializer::from_str(&runs).into_iter().map(Result::unwrap).collect()
    }

    /// An operator with this user, behind its fault proxy.
    fn proxied(&self, user: Value, flags: &str) -> Operator {
        let proxy = self.lab.proxy();
        let config = self.save(&self.config(user, behind(&proxy)));
        let flags = format!("-n {} {flags}", self.lab.namespace);
        self.lab
            .spawn_with(&binary("owned-operator"), proxy, Owned, &flags, &[("KUBECONFIG", &config)])
            .ready()
    }
}

#[test]
fn a_credential_plugin_runs_once_for_a_token_or_a_certificate() {
    let desk = Desk::new();
    let (certificate, key) = desk.lab.bed.cluster.client_identity();
    for status in [
        json!({ "token": desk.token }),
        json!({ "clientCertificateData": certificate, "clientKeyData": key }),
    ] {
        desk.issue(status);
        desk.works_with(&desk.save(&desk.config(desk.exec_user(), json!({}))), &[], || {
            let runs = desk.take_runs();
            assert_eq!((runs.len(), &runs[0]["spec"]["interactive"]), (1, &json!(false)));
            assert_has!(runs[0]["spec"]["cluster"], "https://127.0.0.1", "certificate-authority-data");
        });
    }
}

#[test]
fn a_plugin_runs_again_after_a_401_but_not_after_a_reconnect_and_blocks_nothing() {
    let desk = Desk::new();
    desk.issue(json!({ "token": desk.token }));
    let operator = desk.proxied(desk.exec_user(), "--request-timeout 2s");
    desk.lab.await_reason("t", Accepted);
    operator.proxy.inject(is_status_write, Fault::Hang, 1);
    desk.lab.submit("t", &version(2), Accepted);
    assert_eq!(desk.take_runs().len(), 1);

    desk.write("stuck", "");
    operator.proxy.inject(is_status_write, Fault::Status(401), 1);
    desk.lab.edit("t", &version(3));
    until("a request to give up on the plugin", || {
        operator.log_text().matches("no answer within 2s").count() >= 2
    });
    assert_eq!(operator.http("/healthz").unwrap().0, 200);
    std::fs::remove_file(desk.path("stuck")).unwrap();
    desk.lab.await_verdict("t", &version(3), Accepted);
    assert_eq!(desk.take_runs().len(), 1);
}

#[test]
fn wait_logs_in_again_each_time_a_login_without_an_expiry_is_refused() {
    let desk = Desk::new();
    let proxy = desk.lab.proxy();
    desk.issue(json!({ "token": desk.token }));
    let kubeconfig = desk.save(&desk.config(desk.exec_user(), behind(&proxy)));
    let answered = || proxy.requests().iter().filter(|seen| seen.status == Some(200)).count();
    std::thread::scope(|scope| {
        let wait = scope.spawn(|| desk.plugin("wait t --timeout 1m", &kubeconfig, &[]));
        until("a first look", || answered() > 0);
        for _ in 0..2 {
            let refusal = proxy.inject(|_| true, Fault::Status(401), 1);
            until("the refusal", || refusal.hits() == 1);
            let before = answered();
            until("another look", || answered() > before);
        }
        let _operator = desk.lab.start(Owned, "");
        assert_has!(wait.join().unwrap().unwrap(), "1 resource applied");
    });
    assert_eq!(desk.take_runs().len(), 3);

    desk.issue(json!({ "token": "hunter2" }));
    assert_has!(desk.plugin("wait t", &kubeconfig, &[]).unwrap_err(), "Unauthorized");
    assert_eq!(desk.take_runs().len(), 2);
}

#[test]
fn no_credentials_are_fetched_for_an_http_server_or_sent_to_it() {
    let desk = Desk::new();
    let proxy = desk.lab.proxy();
    let server = format!("http://{}", proxy.addr());
    desk.issue(json!({ "token": desk.token }));
    for (user, flags) in [
        (json!({ "token": desk.token }), ""),
        (json!({ "tokenFile": desk.write("token", &desk.token) }), ""),
        (json!({ "username": "me", "password": "hunter2" }), ""),
        (desk.exec_user(), ""),
        (json!({}), "--token hunter2"),
    ] {
        let kubeconfig = desk.save(&desk.config(user, json!({ "server": server })));
        desk.kubectl(flags, &kubeconfig, &[]).unwrap_err();
        let complaint = desk.plugin(&format!("status t {flags}"), &kubeconfig, &[]).unwrap_err();
        assert_has!(complaint, "no credentials are sent");
    }
    let kubeconfig = desk.save(&desk.config(json!({ "token": desk.token }), json!({ "server": server })));
    let operator = desk.operator(&kubeconfig, "", &[]);
    until("the operator to ask", || {
        proxy.requests().iter().any(|seen| seen.user_agent.starts_with("owned-"))
    });
    assert_has!(operator.log_text(), "no credentials are sent");
    assert!(proxy.requests().iter().all(|seen| !seen.has_credentials));
    assert!(desk.take_runs().is_empty());
}

#[test]
fn a_plugin_runs_again_when_its_credential_expires() {
    let desk = Desk::new();
    desk.issue(json!({ "token": desk.token, "expirationTimestamp": "2020-01-01T00:00:00Z" }));
    let _operator = desk.proxied(desk.exec_user(), "--watch-timeout 1s");
    until("a second run", || std::fs::read_to_string(desk.path("runs")).unwrap().lines().count() > 1);
    desk.lab.submit("t", &version(2), Accepted);
}

#[test]
fn a_token_file_is_read_again_after_a_401() {
    let desk = Desk::new();
    let operator = desk.proxied(json!({ "tokenFile": desk.write("token", &desk.token) }), "");
    desk.lab.await_reason("t", Accepted);
    desk.write("token", "revoked");
    operator.proxy.inject(is_status_write, Fault::Status(401), 1);
    desk.lab.edit("t", &version(2));
    until("the server to refuse the new token", || operator.log_text().contains("Unauthorized (401)"));
    desk.write("token", &desk.token);
    desk.lab.await_verdict("t", &version(2), Accepted);
}

#[test]
fn an_expired_oidc_token_is_refreshed_and_the_rotated_refresh_token_is_saved() {
    let desk = Desk::new();
    // It takes each refresh token once, and a public client only in the form. A ServiceAccount's token is a JWT.
    let (serial, token) = (Arc::new(Mutex::new(0)), desk.token.clone());
    let next = serial.clone();
    let issuer = Responder::start(move |asked| {
        let next = &mut *next.lock().unwrap();
        let has = |pair: &str| asked.body.split('&').any(|it| it == pair);
        if asked.head.starts_with("GET /.well-known/openid-configuration ") {
            (200, json!({ "token_endpoint": format!("{}/token", asked.url) }))
        } else if has(&format!("refresh_token=hunter2-{next}")) && has("client_id=kube") {
            *next += 1;
            (
                200,
                json!({ "access_token": "-", "id_token": token, "refresh_token": format!("hunter2-{next}") }),
            )
        } else {
            (400, json!({ "error": "invalid_grant" }))
        }
    });
    let expired = |serial: u32| {
        let config = json!({
            "idp-issuer-url": issuer.url, "idp-certificate-authority-data": BASE64_STANDARD.encode(&issuer.ca_pem),
            "client-id": "kube", "refresh-token": format!("hunter2-{serial}"),
            "id-token": format!("e30.{}.x", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":1600000000}"#)),
        });
        desk.save(&desk.config(json!({ "auth-provider": { "name": "oidc", "config": config } }), json!({})))
    };
    let kubeconfig = expired(0);
    desk.works_with(&kubeconfig, &[], || {
        let now = *serial.lock().unwrap();
        assert_has!(std::fs::read_to_string(&kubeconfig).unwrap(), format!("hunter2-{now}"), desk.token);
        desk.kubectl("", &kubeconfig, &[]).expect("kubectl is still logged in");
        expired(now);
    });
    desk.fails(&expired(0), &[], "invalid_grant");
}
