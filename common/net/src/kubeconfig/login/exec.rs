//! A credential plugin: a program that prints an `ExecCredential`.

use std::{
    io::{ErrorKind, IsTerminal},
    process::Stdio,
    time::Duration,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Credential, Fetched};
use crate::kubeconfig::{Error, files::Entry, tls};

/// Time for a login in a browser. A plugin that hangs must not keep an operator logged out for good.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Plugin {
    api_version: String,
    command: String,
    args: Vec<String>,
    env: Vec<Variable>,
    install_hint: String,
    interactive_mode: String,
    provide_cluster_info: bool,
    #[serde(skip)]
    cluster: Value,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    #[serde(default)]
    value: String,
}

impl Plugin {
    pub fn new(user: &Entry, cluster: &Entry) -> Result<Self, Error> {
        let plugin = Self::deserialize(&user.fields["exec"]).ok().filter(|plugin| !plugin.command.is_empty());
        let mut plugin = plugin.ok_or_else(|| {
            Error::Invalid(format!(
                "exec of the user {:?} needs a command, with args and env as text",
                user.name
            ))
        })?;
        if plugin.provide_cluster_info {
            plugin.cluster = cluster_info(cluster)?;
        }
        Ok(plugin)
    }

    pub async fn run(&self) -> Result<Fetched, Error> {
        let origin = format!("the credential plugin {}", self.command);
        let failed = |problem: &str| Error::Login(format!("{origin} {}", problem.trim_end()));
        let interactive = self.interactive_mode != "Never" && std::io::stdin().is_terminal();
        if self.interactive_mode == "Always" && !interactive {
            return Err(failed("needs a terminal"));
        }
        let spec = json!({ "interactive": interactive, "cluster": self.cluster });
        let info = json!({ "kind": "ExecCredential", "apiVersion": self.api_version, "spec": spec });
        let child = Command::new(&self.command)
            .args(&self.args)
            .envs(self.env.iter().map(|variable| (&variable.name, &variable.value)))
            .env("KUBERNETES_EXEC_INFO", info.to_string())
            .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn();
        let output = match tokio::time::timeout(PATIENCE, async { child?.wait_with_output().await }).await {
            Ok(Ok(output)) if output.status.success() => output.stdout,
            Ok(Ok(output)) => return Err(failed(&format!("failed ({})", output.status))),
            Ok(Err(error)) if error.kind() == ErrorKind::NotFound => {
                let hint = Vec::from_iter(self.install_hint.split_whitespace()).join(" ");
                return Err(failed(&format!("is not installed. {hint}")));
            }
            Ok(Err(error)) => return Err(failed(&format!("cannot be run: {error}"))),
            Err(_) => return Err(failed("did not end within five minutes")),
        };

        // What it printed is secret, so no error quotes it.
        let printed =
            crate::kubeconfig::files::parse(&output).ok().and_then(|documents| documents.into_iter().next());
        let printed = printed.unwrap_or_default();
        let field = |name| printed["status"][name].as_str().filter(|text| !text.is_empty());
        let identity = field("clientCertificateData").zip(field("clientKeyData"));
        let mut credential = match (field("token"), identity) {
            (Some(token), _) => Credential::bearer(token, &origin)?,
            (None, Some(_)) => Credential::default(),
            (None, None) => {
                return Err(failed("printed no ExecCredential with a token, or a certificate and key"));
            }
        };
        credential.identity = identity.map(|(certificate, key)| (certificate.into(), key.into()));
        let expiry = field("expirationTimestamp").map(str::parse::<Timestamp>).transpose();
        // Go prints a time that was never set as the year 1.
        let expiry = expiry.map_err(|_| failed("printed an expirationTimestamp that is no time"))?;
        Ok((credential, expiry.filter(|time| *time > Timestamp::UNIX_EPOCH)))
    }
}

fn cluster_info(cluster: &Entry) -> Result<Value, Error> {
    let mut info = cluster.clone();
    info.unset(&["certificate-authority", "extensions"]);
    if let Some(authority) = tls::pem(cluster, "certificate-authority")? {
        info.set("certificate-authority-data", BASE64_STANDARD.encode(authority));
    }
    let mut extensions = cluster.fields["extensions"].as_array().into_iter().flatten();
    if let Some(ours) = extensions.find(|it| it["name"] == "client.authentication.k8s.io/exec") {
        info.set("config", ours["extension"].clone());
    }
    Ok(info.fields)
}
