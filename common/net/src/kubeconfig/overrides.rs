//! kubectl's connection flags, and how each bears on a kubeconfig.

use std::ffi::OsString;

use clap::{ArgAction, ValueHint::FilePath};

use super::{
    Error,
    files::{Entry, Merged},
};

/// kubectl's connection flags. An empty value counts as none, as when a script's variable is unset.
#[derive(Clone, Default, clap::Args)]
pub struct Overrides {
    /// The namespace of the resource, and of manifests that name none [default: the context's]
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    /// The kubeconfig context to use
    #[arg(long, global = true)]
    context: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE", value_hint = FilePath)]
    pub(crate) kubeconfig: Option<OsString>,
    /// The kubeconfig cluster to use
    #[arg(long, global = true, hide_short_help = true)]
    cluster: Option<String>,
    /// The kubeconfig user to use
    #[arg(long, global = true, hide_short_help = true)]
    user: Option<String>,
    /// The API server's address
    #[arg(short, long, global = true, hide_short_help = true, value_name = "URL")]
    server: Option<String>,
    /// The name to expect in the server's certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    tls_server_name: Option<String>,
    /// The CA that signed the server's certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = FilePath)]
    certificate_authority: Option<String>,
    /// Do not check the server's certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "BOOL", action = ArgAction::Set)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    insecure_skip_tls_verify: Option<bool>,
    /// A client certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = FilePath)]
    client_certificate: Option<String>,
    /// Its key
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = FilePath)]
    client_key: Option<String>,
    /// A bearer token
    #[arg(long, global = true, hide_short_help = true, allow_hyphen_values = true)]
    token: Option<String>,
    /// The user name for basic authentication
    #[arg(long, global = true, hide_short_help = true)]
    username: Option<String>,
    /// Its password
    #[arg(long, global = true, hide_short_help = true, allow_hyphen_values = true)]
    password: Option<String>,
    /// A user or ServiceAccount to impersonate
    #[arg(long = "as", global = true, hide_short_help = true, value_name = "USER")]
    as_user: Option<String>,
    /// A UID to impersonate
    #[arg(long, global = true, hide_short_help = true, value_name = "UID")]
    as_uid: Option<String>,
    /// A group to impersonate; repeatable
    #[arg(long, global = true, hide_short_help = true, value_name = "GROUP")]
    as_group: Vec<String>,
    /// An extra to impersonate; repeatable
    #[arg(long, global = true, hide_short_help = true, value_name = "KEY=VALUE", value_parser = pair)]
    as_user_extra: Vec<(String, String)>,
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
        let is_insecure = self.insecure_skip_tls_verify == Some(true);
        if is_insecure || given(&self.certificate_authority).is_some() {
            cluster.unset(&["certificate-authority", "certificate-authority-data"]);
            cluster.set("insecure-skip-tls-verify", is_insecure);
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
        if !self.as_group.is_empty() {
            user.set("as-groups", self.as_group.clone());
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

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.into(), value.into()))
}
