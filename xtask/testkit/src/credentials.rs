use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use ring::rand::{self, SystemRandom};
use serde_json::{Value, json};

/// The keys of one cluster, made afresh and written where the API server reads them.
pub struct Credentials {
    pub ca_pem: String,
    pub admin_token: String,
    pub client_identity: (String, String),
    /// Each of the API server's flags that names a key file, with that file.
    pub server_flags: Vec<(&'static str, PathBuf)>,
}

impl Credentials {
    pub fn generate(dir: &Path) -> Result<Self> {
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(DnType::CommonName, "test-cluster CA");
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate()?)?;

        let serving_key = KeyPair::generate()?;
        let serving = CertificateParams::new(["127.0.0.1", "localhost"].map(String::from))?;
        let serving = serving.signed_by(&serving_key, &ca)?;
        let (mut client, client_key) = (CertificateParams::default(), KeyPair::generate()?);
        client.distinguished_name.push(DnType::OrganizationName, "system:masters");
        let client_identity = (client.signed_by(&client_key, &ca)?.pem(), client_key.serialize_pem());
        let signing_key = KeyPair::generate()?;
        let secret =
            rand::generate::<[u8; 16]>(&SystemRandom::new()).map_err(|_| anyhow!("no randomness"))?;
        let admin_token = hex::encode(secret.expose());

        let files = [
            ("--client-ca-file", "ca.crt", ca.pem()),
            ("--tls-cert-file", "serving.crt", serving.pem()),
            ("--tls-private-key-file", "serving.key", serving_key.serialize_pem()),
            ("--service-account-key-file", "signing.pub", signing_key.public_key_pem()),
            ("--service-account-signing-key-file", "signing.key", signing_key.serialize_pem()),
            ("--token-auth-file", "tokens.csv", format!("{admin_token},admin,admin,system:masters\n")),
        ];
        let mut server_flags = Vec::new();
        for (flag, name, content) in files {
            fs::write(dir.join(name), content)?;
            server_flags.push((flag, dir.join(name)));
        }
        Ok(Self { ca_pem: ca.pem(), admin_token, client_identity, server_flags })
    }

    /// A kubeconfig's entry for the API server.
    pub fn cluster(&self, server: &str) -> Value {
        json!({ "server": server, "certificate-authority-data": BASE64_STANDARD.encode(&self.ca_pem) })
    }
}

pub fn write_kubeconfig(path: &Path, cluster: &Value, token: &str, namespace: &str) -> Result<()> {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{ "name": "test", "cluster": cluster }],
        "users": [{ "name": "test", "user": { "token": token } }],
        "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test", "namespace": namespace } }],
    });
    fs::write(path, format!("{config:#}\n")).with_context(|| format!("cannot write {}", path.display()))
}
