//! kubectl's connection flags. `-h` shows the common ones, and `--help` all.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use clap::{ArgAction, ValueHint::FilePath};
use tcaplus_net::kubeconfig::Overrides;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster options")]
pub struct Connection {
    /// The namespace of the resource, and of manifests that name none [default: the context's]
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    /// The kubeconfig context to use
    #[arg(long, global = true)]
    context: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE", value_hint = FilePath)]
    kubeconfig: Option<OsString>,
    /// How long to wait for one request, such as 5s or 1m; 0 for ever
    #[arg(long, global = true, hide_short_help = true, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    pub request_timeout: Duration,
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
    // Nothing is cached or compressed, but a wrapper may pass these to every kubectl command.
    #[arg(long, global = true, hide = true)]
    cache_dir: Option<String>,
    #[arg(long, global = true, hide = true, action = ArgAction::Set)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    disable_compression: Option<bool>,
}

impl Connection {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            kubeconfig: self.kubeconfig.as_ref().map(PathBuf::from),
            context: self.context.clone(),
            cluster: self.cluster.clone(),
            user: self.user.clone(),
            namespace: self.namespace.clone(),
            server: self.server.clone(),
            tls_server_name: self.tls_server_name.clone(),
            certificate_authority: self.certificate_authority.clone(),
            insecure_skip_tls_verify: self.insecure_skip_tls_verify == Some(true),
            client_certificate: self.client_certificate.clone(),
            client_key: self.client_key.clone(),
            token: self.token.clone(),
            username: self.username.clone(),
            password: self.password.clone(),
            as_user: self.as_user.clone(),
            as_uid: self.as_uid.clone(),
            as_groups: self.as_group.clone(),
            as_user_extra: self.as_user_extra.clone(),
        }
    }
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.into(), value.into()))
}
