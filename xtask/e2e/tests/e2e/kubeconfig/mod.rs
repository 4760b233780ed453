//! Kubeconfigs and proxies. The measure is kubectl, so each case that should work is put to it as well.

mod files;
mod flags;
mod logins;
mod proxies;

use std::{path::PathBuf, process::Command};

use base64::prelude::{BASE64_STANDARD, Engine};
use tcaplus_testkit::proxy::Proxy;

use crate::prelude::*;

type Variables<'a> = &'a [(&'a str, &'a str)];

/// The fields of a cluster that is reached through a fault proxy.
fn behind(proxy: &Proxy) -> Value {
    let server = format!("https://{}", proxy.addr());
    json!({ "server": server, "insecure-skip-tls-verify": true, "certificate-authority-data": null })
}

/// A namespace with a resource `t`, and a kubeconfig to bend.
struct Desk {
    lab: Lab,
    token: String,
}

impl Desk {
    fn new() -> Self {
        let lab = Lab::shared();
        lab.add(Owned, "t", &version(1), json!({}));
        Self { token: lab.bed.token(Owned).into(), lab }
    }

    /// A kubeconfig for this user, with these further fields in its cluster.
    fn config(&self, user: Value, more: Value) -> Value {
        let mut cluster = json!({
            "server": format!("https://{}", self.lab.bed.cluster.addr()),
            "certificate-authority-data": BASE64_STANDARD.encode(self.lab.bed.cluster.ca_pem()),
        });
        cluster.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "x",
            "clusters": [{ "name": "c", "cluster": cluster }],
            "users": [{ "name": "u", "user": user }],
            "contexts": [{ "name": "x", "context": { "cluster": "c", "user": "u", "namespace": self.lab.namespace } }],
        })
    }

    fn plain(&self) -> Value {
        self.config(json!({ "token": self.token }), json!({}))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.lab.dir().join(name)
    }

    /// Returns the file's path.
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name).display().to_string()
    }

    fn save(&self, config: &Value) -> String {
        self.write("config", config.to_string())
    }

    fn operator(&self, kubeconfig: &str, flags: &str, variables: Variables<'_>) -> Operator {
        let (flags, variables) = (
            format!("-n {} {flags}", self.lab.namespace),
            [&[("KUBECONFIG", kubeconfig)], variables].concat(),
        );
        self.lab.spawn_with(&binary("owned-operator"), self.lab.proxy(), Owned, &flags, &variables)
    }

    /// The standard output, or else the standard error.
    fn run(
        &self,
        mut program: Command,
        line: &str,
        kubeconfig: &str,
        variables: Variables<'_>,
    ) -> Result<String, String> {
        program
            .env_clear()
            .env("HOME", self.lab.dir())
            .env("KUBECONFIG", kubeconfig)
            .envs(variables.iter().copied());
        let output = program.args(line.split_whitespace()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn kubectl(&self, flags: &str, kubeconfig: &str, variables: Variables<'_>) -> Result<String, String> {
        self.run(self.lab.bed.cluster.kubectl(), &format!("get tcaplus t {flags}"), kubeconfig, variables)
    }

    fn plugin(&self, line: &str, kubeconfig: &str, variables: Variables<'_>) -> Result<String, String> {
        self.run(Command::new(binary("kubectl-tcaplus")), line, kubeconfig, variables)
    }

    /// Runs each program in turn, with `after` after each.
    #[track_caller]
    fn works_with(&self, kubeconfig: &str, variables: Variables<'_>, after: impl Fn()) {
        self.kubectl("", kubeconfig, variables).expect("kubectl takes it");
        after();
        self.plugin("status t", kubeconfig, variables).expect("the plugin takes it");
        after();
        let operator = self.operator(kubeconfig, "", variables).ready();
        self.lab.await_reason("t", Accepted);
        operator.stop();
        after();
    }

    #[track_caller]
    fn works(&self, config: &Value) {
        self.works_with(&self.save(config), &[], || ());
    }

    /// Fails with one message, which has `cause` and no secret.
    #[track_caller]
    fn fails(&self, kubeconfig: &str, variables: Variables<'_>, cause: &str) {
        let operator = self.operator(kubeconfig, "--log-format text", variables);
        assert_eq!(operator.exit().code(), Some(1));
        let (log, complaint) =
            (operator.log_text(), self.plugin("status t", kubeconfig, variables).unwrap_err());
        for message in [log.split_once('\n').unwrap().1, &complaint] {
            assert_has!(message, cause);
            assert!(message.lines().count() == 1 && !message.contains("hunter2"), "{message}");
        }
    }
}
