//! kubectl's connection flags, and how each bears on a kubeconfig.

use std::path::PathBuf;

use super::{
    Error,
    files::{Entry, Merged},
};

/// kubectl's connection flags. An empty value counts as none, as when a script's variable is unset.
#[derive(Clone, Default)]
#[allow(missing_docs, reason = "each field is the flag of that name")]
pub struct Overrides {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub namespace: Option<String>,
    pub server: Option<String>,
    pub tls_server_name: Option<String>,
    pub certificate_authority: Option<String>,
    pub insecure_skip_tls_verify: bool,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub token: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    /// `--as`.
    pub as_user: Option<String>,
    pub as_uid: Option<String>,
    /// `--as-group`.
    pub as_groups: Vec<String>,
    /// Each a key and one of its values.
    pub as_user_extra: Vec<(String, String)>,
}

/// What the files and the flags choose between them.
pub(crate) struct Chosen {
    pub cluster: Entry,
    pub user: Entry,
    pub namespace: Option<String>,
}

impl Overrides {
    pub(crate) fn choose(&self, files: &Merged) -> Result<Chosen, Error> {
        let context = given(&self.context).or(files.current_context.as_deref());
        let context = context.map(|name| files.find("context", name)).transpose()?.unwrap_or_default();
        let entry = |kind, flag| match (given(flag), context.text(kind)) {
            (Some(name), _) => files.find(kind, name),
            // A context may name a user that does not exist, or a cluster that `--server` stands in for.
            (None, Some(name)) if kind == "user" || given(&self.server).is_some() => {
                Ok(files.find(kind, name).unwrap_or_default())
            }
            (None, Some(name)) => files.find(kind, name),
            (None, None) => Ok(Entry::default()),
        };
        Ok(Chosen {
            cluster: self.on_cluster(entry("cluster", &self.cluster)?),
            user: self.on_user(entry("user", &self.user)?),
            namespace: given(&self.namespace).or(context.text("namespace")).map(Into::into),
        })
    }

    fn on_cluster(&self, mut cluster: Entry) -> Entry {
        if given(&self.server).is_some() {
            cluster.unset(&["tls-server-name"]);
        }
        if self.insecure_skip_tls_verify || given(&self.certificate_authority).is_some() {
            cluster.unset(&["certificate-authority", "certificate-authority-data"]);
            cluster.set("insecure-skip-tls-verify", self.insecure_skip_tls_verify);
        }
        set(&mut cluster, "server", &self.server, &[]);
        set(&mut cluster, "tls-server-name", &self.tls_server_name, &[]);
        set(&mut cluster, "certificate-authority", &self.certificate_authority, &[]);
        cluster
    }

    fn on_user(&self, mut user: Entry) -> Entry {
        set(&mut user, "client-certificate", &self.client_certificate, &["client-certificate-data"]);
        set(&mut user, "client-key", &self.client_key, &["client-key-data"]);
        set(&mut user, "token", &self.token, &["tokenFile", "auth-provider", "username", "password"]);
        set(&mut user, "username", &self.username, &[]);
        set(&mut user, "password", &self.password, &[]);
        set(&mut user, "as", &self.as_user, &[]);
        set(&mut user, "as-uid", &self.as_uid, &[]);
        if !self.as_groups.is_empty() {
            user.set("as-groups", self.as_groups.clone());
        }
        if !self.as_user_extra.is_empty() {
            let values_of = |key| self.as_user_extra.iter().filter(move |it| it.0 == key).map(|it| &*it.1);
            let extra =
                self.as_user_extra.iter().map(|(key, _)| (key, Vec::from_iter(values_of(key.clone()))));
            user.set("as-user-extra", serde_json::Value::from_iter(extra));
        }
        user
    }
}

fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|value| !value.is_empty())
}

fn set(entry: &mut Entry, field: &str, flag: &Option<String>, displaced: &[&str]) {
    if let Some(value) = given(flag) {
        entry.unset(displaced);
        entry.set(field, value);
    }
}
