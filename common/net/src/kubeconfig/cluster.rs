//! From a kubeconfig, or a pod's environment, to a configuration for kube.

use std::{env, path::Path, sync::Arc};

use http::{HeaderValue, Uri, header::USER_AGENT};
use kube::{Config, config::AuthInfo};

use super::{
    Error, Overrides,
    files::{Entry, Merged},
    login::Login,
    overrides::Chosen,
    proxy, tls,
};

/// The fields of a user that prove who it is.
const CREDENTIALS: [&str; 10] = [
    "token",
    "tokenFile",
    "exec",
    "auth-provider",
    "username",
    "password",
    "client-certificate",
    "client-certificate-data",
    "client-key",
    "client-key-data",
];

/// Where a cluster is, and how to log in to it. All its connections share one login.
#[derive(Clone)]
pub struct Cluster {
    /// Without the credentials that `login` fetches.
    pub(crate) config: Config,
    pub(crate) login: Arc<Login>,
    withholds_credentials: bool,
}

impl Cluster {
    /// Reads the configuration, and sends nothing. `program` is for the User-Agent.
    pub fn load(overrides: &Overrides, program: &str) -> Result<Self, Error> {
        let files = Merged::read(overrides.kubeconfig.as_deref().filter(|it| !it.is_empty()).map(Path::new))?;
        let Chosen { cluster, mut user, namespace } = overrides.choose(&files)?;
        let mut config = match cluster.text("server") {
            Some(server) => configured(server, &cluster, &user)?,
            None if !cluster.name.is_empty() => {
                return Err(Error::Invalid(format!("cluster {:?} has no server", cluster.name)));
            }
            None => in_pod(&files, &mut user)?,
        };
        let withholds_credentials = config.cluster_url.scheme_str() != Some("https")
            && CREDENTIALS.iter().any(|field| user.text(field).is_some() || user.fields[field].is_object());
        if withholds_credentials {
            user.unset(&CREDENTIALS);
        }
        config.auth_info = fixed_credentials(&user)?;
        if let Some(namespace) = namespace {
            config.default_namespace = namespace;
        }
        let agent =
            format!("{program}/{} ({}/{})", env!("CARGO_PKG_VERSION"), env::consts::OS, env::consts::ARCH);
        config.headers.extend(HeaderValue::try_from(agent).map(|agent| (USER_AGENT, agent)));
        Ok(Self { config, login: Arc::new(Login::new(&user, &cluster)?), withholds_credentials })
    }

    /// What the user should hear before the first request is refused.
    pub fn warning(&self) -> Option<&'static str> {
        self.withholds_credentials.then_some("the server's URL is http://, so no credentials are sent to it")
    }

    /// The API server's address.
    pub fn url(&self) -> &Uri {
        &self.config.cluster_url
    }

    /// The namespace of the flags, the context or the pod.
    pub fn namespace(&self) -> &str {
        &self.config.default_namespace
    }
}

fn configured(server: &str, cluster: &Entry, user: &Entry) -> Result<Config, Error> {
    let authority = tls::pem(cluster, "certificate-authority")?;
    let insecure = cluster.fields["insecure-skip-tls-verify"] == true;
    // kubectl takes a bare `host:port` for plain HTTP, and then sends no credentials.
    let is_anonymous = user.fields.as_object().is_none_or(|fields| fields.is_empty());
    let scheme = match server.contains("://") {
        true => "",
        false if is_anonymous => "http://",
        false => "https://",
    };
    let url = format!("{scheme}{server}").parse::<Uri>().ok();
    let url = url.filter(|url| matches!(url.scheme_str(), Some("http" | "https"))).ok_or_else(|| {
        Error::Invalid(format!("the server {} is not a URL such as https://host:6443", proxy::shown(server)))
    })?;
    let mut config = Config::new(url);
    config.root_cert = authority.as_deref().map(tls::certificates).transpose()?;
    config.accept_invalid_certs = insecure;
    config.tls_server_name = cluster.text("tls-server-name").map(Into::into);
    config.proxy_url = proxy::choose(&config.cluster_url, cluster.text("proxy-url"))?;
    Ok(config)
}

/// A pod reaches its own API server directly, whatever proxy it is given for the world outside.
fn in_pod(files: &Merged, user: &mut Entry) -> Result<Config, Error> {
    let config = Config::incluster().map_err(|error| {
        let searched = Vec::from_iter(files.searched.iter().map(|path| path.display().to_string()));
        Error::NotConfigured(if !files.is_empty() {
            "the kubeconfig has no current context with a cluster".into()
        } else if env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            format!("the pod has no ServiceAccount token: {error}")
        } else {
            format!("nothing is in {}", searched.join(" or "))
        })
    })?;
    if user.text("token").is_none() {
        user.set("tokenFile", config.auth_info.token_file.clone());
    }
    Ok(config)
}

/// What kube can use as it is: a client certificate, a password, and whom to impersonate.
fn fixed_credentials(user: &Entry) -> Result<AuthInfo, Error> {
    let mut fixed = user.clone();
    fixed.unset(&["token", "tokenFile", "exec", "auth-provider", "extensions"]);
    for field in ["client-certificate-data", "client-key-data"] {
        if let Some(data) = user.text(field) {
            fixed.set(field, tls::unwrapped(data));
        }
    }
    let auth: Option<AuthInfo> = serde_json::from_value(fixed.fields).map_err(|_| {
        // The error would quote the value.
        Error::Invalid(format!("a field of the user {:?} has the wrong type", user.name))
    })?;
    let auth = auth.unwrap_or_default();
    let has_groups = auth.impersonate_groups.as_ref().is_some_and(|groups| !groups.is_empty());
    let has_extra = auth.impersonate_user_extra.as_ref().is_some_and(|extra| !extra.is_empty());
    if auth.impersonate.is_none() && (auth.impersonate_uid.is_some() || has_groups || has_extra) {
        return Err(Error::Invalid("--as-group, --as-uid and --as-user-extra need a user; add --as".into()));
    }
    Ok(auth)
}
