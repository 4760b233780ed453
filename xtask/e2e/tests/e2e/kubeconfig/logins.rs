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
        let config = self.save(&self.config(user, json!({ "server": format!("http://{}", proxy.addr()) })));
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
